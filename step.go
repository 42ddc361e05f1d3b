package fca

import (
	"fmt"
	"slices"
	"sort"
	"sync"
)

// A Step is the state of a relational analysis after one round: for each context of the family, a
// [Poset] over its own attributes and the relational ones. It is immutable and safe for concurrent use.
//
// A context's own attributes keep their numbers. The relational ones follow, by relation, then by
// quantifier, then by the falling support of their targets. They have names like "∃contains.(taxa#12)",
// for concept 12 of the context "taxa".
type Step struct {
	family        *RCF
	index, period int
	layers        []*layer
	homes         [][]home // for each member, the homes of the targets that this step's attributes are made of
	posets        []*Poset
	definitions   sync.Map // from a targetKey to its definition
}

func newStep(family *RCF, index int, layers []*layer, homes [][]home) *Step {
	s := &Step{family: family, index: index, layers: layers, homes: homes}
	for i := range layers {
		s.posets = append(s.posets, s.poset(i, 0))
	}
	return s
}

// poset returns the concepts of member i, with its relational attributes named by their explanations.
func (s *Step) poset(i, depth int) *Poset {
	l := s.layers[i]
	source := l.context
	if len(l.blocks) > 0 {
		source = &Context{l.context.objects, deferredNames(l.crosses.width(), func() []string {
			names := l.context.attributes.all()
			for m := len(names); m < l.crosses.width(); m++ {
				names = append(names, s.explain(i, m, depth))
			}
			return names
		}), l.crosses}
	}
	return &Poset{source, l.structure, l.order}
}

// Index returns the number of the step. Step 0 has no relational attributes.
func (s *Step) Index() int { return s.index }

// Period returns the number of steps after which the analysis repeats itself, if this is the last
// step of one that oscillates, and otherwise 0.
func (s *Step) Period() int { return s.period }

// Poset returns the concepts of the named context, or nil if there is no such context.
func (s *Step) Poset(name string) *Poset { return s.Explained(name, 0) }

// Explained is [Step.Poset] with each relational attribute named as [Step.Explain] describes it.
// Use it to draw the concepts, and to write rules with [Context.WriteRules].
func (s *Step) Explained(name string, depth int) *Poset {
	switch i, err := s.family.member(name); {
	case err != nil:
		return nil
	case depth > 0:
		return s.poset(i, depth)
	default:
		return s.posets[i]
	}
}

// From returns the attributes of the named context that are made of the given relations,
// or the context's own attributes if no relation is given.
func (s *Step) From(name string, relations ...string) (Set, error) {
	i, err := s.family.member(name)
	if err != nil {
		return Set{}, prefixed(err)
	}
	l := s.layers[i]
	if len(relations) == 0 {
		return span(0, l.context.attributes.n), nil
	}
	known := s.family.Relations(name)
	for _, relation := range relations {
		if !slices.Contains(known, relation) {
			return Set{}, fmt.Errorf("fca: unknown relation %q: those that leave %q are %q", relation, name, known)
		}
	}
	var attributes Set
	for _, b := range l.blocks {
		if slices.Contains(relations, b.relation.name) {
			attributes = attributes.Union(span(b.first, b.end()))
		}
	}
	return attributes, nil
}

// A Target is what a relational attribute is made of: a relation, a quantifier and a concept.
type Target struct {
	Relation   string
	Quantifier Quantifier
	Context    string // the context that the relation leads to
	Extent     Set    // the concept's objects

	// Concept is the concept's number in step Step, the latest that had it. That is the attribute's
	// own step unless the concept has vanished, which it never has in the last step of an analysis
	// that settled without Cumulative. The attribute's name then ends as in "taxa#12@3", for step 3.
	Concept, Step int
}

// Target returns what an attribute of the named context is made of.
// It returns false for one of the context's own attributes, and if there is no such context.
func (s *Step) Target(name string, attribute int) (Target, bool) {
	i, err := s.family.member(name)
	if err != nil {
		return Target{}, false
	}
	b, t := s.layers[i].blockOf(attribute)
	if b == nil {
		return Target{}, false
	}
	h := s.homes[b.relation.to][t]
	return Target{b.relation.name, b.quantifier, s.layers[b.relation.to].name, b.targets.extents[t], int(h.concept), int(h.step)}, true
}

// blockOf returns the block of an attribute and its place among the block's targets, or nil for an own attribute.
func (l *layer) blockOf(attribute int) (*block, int) {
	if attribute < 0 || attribute >= l.crosses.width() {
		panic(fmt.Sprintf("fca: attribute %d out of range: there are %d", attribute, l.crosses.width()))
	}
	if attribute < l.context.attributes.n {
		return nil, 0
	}
	b := &l.blocks[sort.Search(len(l.blocks), func(at int) bool { return l.blocks[at].end() > attribute })]
	return b, attribute - b.first
}

// mustMember returns the index of the named context, for a method that has no way to report an error.
func (s *Step) mustMember(name string) int {
	i, err := s.family.member(name)
	if err != nil {
		panic("fca: " + err.Error())
	}
	return i
}
