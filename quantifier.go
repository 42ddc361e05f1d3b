package fca

import (
	"fmt"
	"slices"
)

// A Quantifier turns a relation and a concept of its target into an attribute of its source.
// Whatever the quantifier, an object that has the attribute is linked to at least one object of
// the concept. The zero value is [Exists].
type Quantifier struct {
	kind    quantifierKind
	percent int
	strict  bool // more than the percentage is needed, as in some RCAExplore files
}

type quantifierKind uint8

const (
	existsKind quantifierKind = iota
	forAllKind
	containsKind
	equalsKind
)

// Exists holds if the object is linked to some object of the concept. It is written ∃.
func Exists() Quantifier { return Quantifier{} }

// ForAll holds if at least percent, from 0 to 100, of the object's links lead into the concept.
// It is written ∀ for 100, and otherwise like ∀≥60%.
func ForAll(percent int) Quantifier { return Quantifier{kind: forAllKind, percent: percent} }

// Contains holds if the object is linked to at least percent, from 0 to 100, of the concept's
// objects. It is written ⊇ for 100, and otherwise like ⊇≥60%.
func Contains(percent int) Quantifier { return Quantifier{kind: containsKind, percent: percent} }

// Equals holds if the object is linked to exactly the concept's objects. It is written ≡.
func Equals() Quantifier { return Quantifier{kind: equalsKind} }

// String returns the quantifier as it is written in the names of attributes.
func (q Quantifier) String() string {
	symbol := [...]string{"∃", "∀", "⊇", "≡"}[q.kind]
	switch {
	case !q.partial():
		return symbol
	case q.strict:
		return fmt.Sprintf("%s>%d%%", symbol, q.percent)
	default:
		return fmt.Sprintf("%s≥%d%%", symbol, q.percent)
	}
}

// partial reports whether the quantifier asks for a percentage other than 100.
func (q Quantifier) partial() bool {
	return (q.kind == forAllKind || q.kind == containsKind) && q.percent != 100
}

// rises reports whether q r(C) implies q r(D) for each D above C.
func (q Quantifier) rises() bool { return q.kind == existsKind || q.kind == forAllKind }

// falls reports whether q r(C) implies q r(D) for each D below C that has an object.
func (q Quantifier) falls() bool { return q == Contains(100) }

// reaches reports whether part of a whole is enough.
func (q Quantifier) reaches(part int32, whole int) bool {
	return 100*int64(part) >= int64(q.percent)*int64(whole)+int64(oneIf(q.strict))
}

// A quantifying is one worker's scratch space for making relational attributes of a relation.
type quantifying struct {
	links     incidence
	linked    matrix // for each target object, the source objects that are linked to it
	arena     *arena
	r         *run
	words     []uint64
	hits      []int32 // for each source object, its links into the extent
	list, buf []int32
}

func newQuantifying(r *run, links incidence) *quantifying {
	r.reserve(9 * int64(links.height()))
	return &quantifying{links: links, linked: links.columns(r), arena: r.arena(), r: r,
		words: make([]uint64, wordsFor(links.height()))}
}

// column returns the source objects that have the attribute made of q and a target extent.
func (s *quantifying) column(q Quantifier, extent Set) Set {
	if q.kind == existsKind || extent.Len() == 0 {
		return s.linkedTo(extent)
	}
	degree := s.links.rows(s.r)
	switch {
	case q == Contains(100):
		return s.charged(s.linked.meet(extent, s.links.height(), 0))
	case q == Equals():
		all := s.linked.meet(extent, s.links.height(), 0)
		return s.where(all, func(g int32) bool { return degree[g].Len() == extent.Len() })
	case q == ForAll(100) && int64(len(s.linked))*int64(len(s.words)) < s.crosses(extent):
		outside := span(0, len(s.linked)).Difference(extent)
		return s.charged(s.linkedTo(extent).Difference(s.linkedTo(outside)))
	}
	if s.hits == nil {
		s.hits = make([]int32, s.links.height())
	}
	for t := range extent.All() {
		s.r.tick(t)
		for _, g := range s.linked[t].membersIn(&s.buf) {
			s.hits[g]++
		}
	}
	hit := s.linkedTo(extent)
	return s.where(hit, func(g int32) bool {
		hits := s.hits[g]
		s.hits[g] = 0
		if q.kind == forAllKind {
			return q.reaches(hits, degree[g].Len())
		}
		return q.reaches(hits, extent.Len())
	})
}

// linkedTo returns the source objects that are linked to some of the targets.
func (s *quantifying) linkedTo(targets Set) Set {
	if targets.Len() == 1 {
		return s.linked[targets.first()]
	}
	if 8*s.crosses(targets) < int64(len(s.words)) {
		s.list = s.list[:0]
		for t := range targets.All() {
			s.list = append(s.list, s.linked[t].membersIn(&s.buf)...)
		}
		return s.arena.copyList(sortUnique(s.list))
	}
	clear(s.words)
	for t := range targets.All() {
		s.linked[t].addTo(s.words)
	}
	return s.arena.copyWords(s.words)
}

// crosses returns the number of links to the targets.
func (s *quantifying) crosses(targets Set) (n int64) {
	for t := range targets.All() {
		n += int64(s.linked[t].Len())
	}
	return n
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
