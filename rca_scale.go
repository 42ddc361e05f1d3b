package fca

import "slices"

// A quantifying is one worker's scratch space for making relational attributes of a relation.
// The joiner's sets are, for each target object, the source objects that are linked to it.
type quantifying struct {
	*joiner
	r     *run
	links incidence
	hits  []int32 // for each source object, its links into the extent
}

func newQuantifying(r *run, links incidence) *quantifying {
	return &quantifying{joiner: newJoiner(r, links.columns(r), links.height()), r: r, links: links}
}

// column returns the source objects that have the attribute made of q and a target extent.
func (s *quantifying) column(q Quantifier, extent Set) Set {
	if q.kind == existsKind || extent.Len() == 0 {
		return s.join(extent)
	}
	degree := s.links.rows(s.r)
	switch {
	case q == Contains(100):
		return s.charged(s.sets.meet(extent, s.links.height(), 0))
	case q == Equals():
		all := s.sets.meet(extent, s.links.height(), 0)
		return s.where(all, func(g int32) bool { return degree[g].Len() == extent.Len() })
	case q == ForAll(100) && int64(len(s.sets))*int64(len(s.words)) < s.crosses(extent):
		outside := span(0, len(s.sets)).Difference(extent)
		return s.charged(s.join(extent).Difference(s.join(outside)))
	}
	if s.hits == nil {
		s.hits = resize(s.r, s.hits, s.links.height())
	}
	for t := range extent.All() {
		s.r.tick(t)
		for _, g := range s.sets[t].membersIn(&s.buf) {
			s.hits[g]++
		}
	}
	hit := s.join(extent)
	return s.where(hit, func(g int32) bool {
		hits := s.hits[g]
		s.hits[g] = 0
		if q.kind == forAllKind {
			return q.reaches(hits, degree[g].Len())
		}
		return q.reaches(hits, extent.Len())
	})
}

// where returns those of some source objects that pass a test.
func (s *quantifying) where(objects Set, test func(g int32) bool) Set {
	s.list = append(s.list[:0], objects.membersIn(&s.buf)...)
	return s.arena.copyList(slices.DeleteFunc(s.list, func(g int32) bool { return !test(g) }))
}

func (s *quantifying) charged(column Set) Set {
	s.r.reserve(column.bytes() - setBytes)
	return column
}
