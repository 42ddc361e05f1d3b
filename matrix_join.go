package fca

// A joiner is one worker's scratch space for unions of the sets of a matrix.
type joiner struct {
	sets      matrix
	arena     *arena
	words     []uint64
	list, buf []int32
}

// newJoiner takes sets whose members are below width.
func newJoiner(r *run, sets matrix, width int) *joiner {
	return &joiner{sets: sets, arena: r.arena(), words: resize(r, []uint64(nil), wordsFor(width))}
}

// join returns the union of the chosen sets.
func (j *joiner) join(chosen Set) Set {
	if chosen.Len() == 1 {
		return j.sets[chosen.first()]
	}
	if 8*j.crosses(chosen) < int64(len(j.words)) {
		j.list = j.list[:0]
		for i := range chosen.All() {
			j.list = append(j.list, j.sets[i].membersIn(&j.buf)...)
		}
		return j.arena.copyList(sortUnique(j.list))
	}
	clear(j.words)
	for i := range chosen.All() {
		j.sets[i].addTo(j.words)
	}
	return j.arena.copyWords(j.words)
}

// crosses returns the sum of the sizes of the chosen sets.
func (j *joiner) crosses(chosen Set) (n int64) {
	for i := range chosen.All() {
		n += int64(j.sets[i].size)
	}
	return n
}
