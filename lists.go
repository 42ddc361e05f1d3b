package fca

// lists holds many lists of indexes in two flat arrays.
type lists struct {
	start []int // list i is items[start[i]:start[i+1]]
	items []int32
}

func (l *lists) len() int { return len(l.start) - 1 }

func (l *lists) at(i int) []int32 { return l.items[l.start[i]:l.start[i+1]] }

func (l *lists) bytes() int64 { return 8*int64(len(l.start)) + 4*int64(len(l.items)) }

// invert returns, for each index below width, the ascending numbers of those of n lists that hold it.
func invert(r *run, n, width int, list func(i int) []int32) lists {
	r.reserve(8 * int64(width))
	next := make([]int, width+2)
	for i := range n {
		r.tick(i)
		for _, j := range list(i) {
			next[j+2]++
		}
	}
	items := allot(r, next)
	for i := range n {
		r.tick(i)
		for _, j := range list(i) {
			items[next[j+1]] = int32(i)
			next[j+1]++
		}
	}
	return lists{next[:width+1], items}
}

// group returns, for each key below width, the ascending indexes that have it. A key of -1 is no key.
func group(r *run, keys []int32, width int) lists {
	return invert(r, len(keys), width, func(i int) []int32 { return keys[i : i+oneIf(keys[i] >= 0)] })
}

// allot turns counts into running totals, and returns room for as many items as there are in all.
func allot(r *run, counts []int) []int32 {
	total := int64(0)
	for j, n := range counts {
		total += int64(n)
		counts[j] = int(total)
	}
	r.reserve(4 * total)
	return make([]int32, total)
}
