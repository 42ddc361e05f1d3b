package fca

import (
	"crypto/sha256"
	"slices"
)

// A block is the attributes made of one relation and one quantifier: one for each of the targets.
type block struct {
	relation   *relation
	quantifier Quantifier
	targets    *targets
	first      int // the number of its first attribute
}

func (b block) end() int { return b.first + len(b.targets.extents) }

func (b block) sameAttributes(o block) bool { return b.targets == o.targets }

// A layer is a member with its relational attributes and its concepts. Steps share it until it changes.
type layer struct {
	member
	blocks  []block
	crosses incidence
	order   *order
	bytes   int64

	// The analysis works these out when it needs them. Steps do not read them.
	extents  matrix  // in the order of sortBy
	concepts []int32 // the concept of each extent
	sum      []byte
}

func newLayer(r *run, m member, blocks []block) *layer {
	l := &layer{member: m, blocks: blocks, crosses: m.context.crosses}
	if len(blocks) > 0 {
		columns := newMatrix(r, blocks[len(blocks)-1].end())
		copy(columns, l.crosses.columns(r))
		for _, b := range blocks {
			r.each("scaling "+b.relation.name, len(b.targets.extents), 16, func() func(int) {
				s := newQuantifying(r, b.relation.links)
				return func(t int) { columns[b.first+t] = s.column(b.quantifier, b.targets.extents[t]) }
			})
		}
		l.crosses = incidenceOfColumns(columns, l.crosses.height())
		l.bytes = columns.bytes()
	}
	l.order = m.structure.build(r, l.crosses)
	l.bytes += l.order.size
	return l
}

// sortedExtents returns the extents in an order that does not depend on the attributes.
func (l *layer) sortedExtents(r *run) matrix {
	if l.extents == nil {
		l.crosses.columns(r)
		extents := newMatrix(r, l.order.len())
		r.each("", len(extents), 64, func() func(int) {
			return func(c int) {
				extents[c] = l.order.extent(l.crosses, c)
				r.reserve(extents[c].bytes())
			}
		})
		l.concepts = extents.sortBy(r, l.order.support, l.crosses.height())
		l.extents = extents.pick(r, l.concepts)
		l.bytes += extents.bytes()
	}
	return l.extents
}

func (l *layer) sameExtents(r *run, o *layer) bool {
	return l == o || slices.Equal(l.order.support, o.order.support) && slices.Equal(l.sortedExtents(r), o.sortedExtents(r))
}

func (l *layer) digest(r *run) []byte {
	if l.sum == nil {
		h := sha256.New()
		var data []byte
		for i, extent := range l.sortedExtents(r) {
			r.tick(i)
			data = extent.appendForm(data[:0])
			h.Write(data)
		}
		l.sum = h.Sum(nil)
	}
	return l.sum
}
