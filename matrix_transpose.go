package fca

// blockDensity is the most cells for each cross at which transposing bits beats transposing lists.
var blockDensity int64 = 64

// transpose returns, for each index below width, the numbers of the sets that hold it.
func (m matrix) transpose(r *run, width int) matrix {
	if int64(len(m))*int64(width) <= blockDensity*m.crosses() {
		return m.transposeBits(r, width)
	}
	return m.transposeLists(r, width)
}

func (m matrix) transposeBits(r *run, width int) matrix {
	stride := wordsFor(len(m))
	r.reserve(8 * int64(stride) * int64(width))
	out := make([]uint64, stride*width)
	// A band is 64 sets, and gives one word of each result. Eight bands fill a cache line.
	r.each("", stride, 8, func() func(int) {
		r.reserve(8 * int64(width))
		blocks := make([][64]uint64, wordsFor(width))
		return func(band int) {
			clear(blocks)
			for i := band * 64; i < min(band*64+64, len(m)); i++ {
				for w, x := range m[i].words() {
					blocks[w][i&63] = x
				}
				for _, j := range m[i].list() {
					blocks[j/64][i&63] |= bit(j)
				}
			}
			for w := range blocks {
				transposeBlock(&blocks[w])
				at := w*64*stride + band
				for _, x := range blocks[w][:min(64, width-w*64)] {
					out[at] = x
					at += stride
				}
			}
		}
	})
	return buildMatrix(r, width, func(a *arena, j int) Set { return a.ofWords(out[j*stride:][:stride]) })
}

func (m matrix) transposeLists(r *run, width int) matrix {
	var buffer []int32
	holders := invert(r, len(m), width, func(i int) []int32 { return m[i].membersIn(&buffer) })
	return buildMatrix(r, width, func(a *arena, j int) Set { return a.ofList(holders.at(j)) })
}

// buildMatrix makes n sets in parallel.
func buildMatrix(r *run, n int, set func(a *arena, i int) Set) matrix {
	m := newMatrix(r, n)
	r.each("", n, 256, func() func(int) {
		a := r.arena()
		return func(i int) { m[i] = set(a, i) }
	})
	return m
}

// pickColumns returns the sets over new indexes: index j stands for the old index columns[j].
// The old ones are below width.
func (m matrix) pickColumns(r *run, width int, columns []int32) matrix {
	return m.transpose(r, width).pick(r, columns).transpose(r, len(m))
}
