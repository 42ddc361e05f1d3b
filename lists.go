package fca

// lists holds many lists of indexes in two flat arrays.
type lists struct {
	start []int // list i is items[start[i]:start[i+1]]
	items []int32
}

func (l *lists) len() int { return len(l.start) - 1 }

func (l *lists) at(i int) []int32 { return l.items[l.start[i]:l.start[i+1]] }

func (l *lists) bytes() int64 { return bytesOf(l.start) + bytesOf(l.items) }

// invert returns, for each index below width, the ascending numbers of those of n lists that hold it.
func invert(r *run, n, width int, list func(i int) []int32) (l lists) {
	l.invert(r, n, width, list)
	return l
}

// invert is the function of that name, in memory that l may have already.
func (l *lists) invert(r *run, n, width int, list func(i int) []int32) {
	next := resize(r, l.start, width+2)
	clear(next)
	for i := range n {
		r.tick(i + 1)
		for _, j := range list(i) {
			next[j+2]++
		}
	}
	for j := range width {
		next[j+2] += next[j+1]
	}
	items := resize(r, l.items, next[width+1])
	for i := range n {
		r.tick(i + 1)
		for _, j := range list(i) {
			items[next[j+1]] = int32(i)
			next[j+1]++
		}
	}
	l.start, l.items = next[:width+1], items
}

// group returns, for each key below width, the ascending indexes that have it. A key of -1 is no key.
func group(r *run, keys []int32, width int) lists {
	return invert(r, len(keys), width, func(i int) []int32 { return keys[i : i+oneIf(keys[i] >= 0)] })
}
