package fca

// Reduce returns the smallest context whose concept lattice has the same shape. It clarifies, then
// drops each object whose attributes are just those that some other objects share, and likewise
// each attribute.
func (k *Context) Reduce() *Context {
	return k.reduceObjects().Transpose().reduceObjects().Transpose()
}

func (k *Context) reduceObjects() *Context {
	r := unbounded()
	rows, class := k.crosses.rows(r).distinctBySize(r)
	order := newInclusion(r, rows, k.attributes.n)
	order.findCovers("", nil)
	var kept []int32
	seen := make([]bool, len(rows))
	for g, i := range class {
		if seen[i] {
			continue
		}
		seen[i] = true
		shared := k.attributes.n // by the larger rows
		if len(order.covers[i]) > 0 {
			shared = rows.meet(setOfList(order.covers[i]), k.attributes.n, rows[i].Len()).Len()
		}
		if shared > rows[i].Len() {
			kept = append(kept, int32(g))
		}
	}
	return k.pickObjects(kept)
}
