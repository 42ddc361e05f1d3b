package fca

import (
	"iter"
	"slices"
)

// Rules yields the implications of the named context that lead from one of the premises to some of
// the conclusions, by falling support. [Step.From] makes such sets of attributes.
//
// Unlike [Poset.Rules], it leaves out each conclusion that follows from the premise or from another
// conclusion by the order of their targets alone: whoever is linked to a mayfly is linked to an
// insect. With the same relation and quantifier, an attribute implies those of all targets above its
// own for [Exists] and [ForAll], and of all below that have an object for Contains(100).
// A premise that is left with no conclusion has no rule.
//
// Rules panics if there is no such context.
func (s *Step) Rules(name string, premises, conclusions Set) iter.Seq[Rule] {
	i := s.mustMember(name)
	l := s.layers[i]
	premises.mustIndex(l.crosses.width(), "attribute")
	conclusions.mustIndex(l.crosses.width(), "attribute")
	return s.posets[i].rules(premises, func(premise, intent Set) Set {
		// The premise takes part, so that what follows from it goes too.
		said := intent.Intersection(conclusions).Union(premise)
		rest := slices.Clone(said.members())
		kept := rest[:0]
		for len(rest) > 0 {
			b, _ := l.blockOf(int(rest[0]))
			if b == nil {
				kept, rest = append(kept, rest[0]), rest[1:]
				continue
			}
			next := seek(rest, int32(b.end()))
			kept, rest = append(kept, b.strongest(rest[:len(rest)-len(next)])...), next
		}
		return new(arena).copyList(kept).Difference(premise)
	})
}

// strongest drops from an ascending list of the block's attributes those that follow from another.
func (b *block) strongest(attributes []int32) []int32 {
	if len(attributes) < 2 || !b.quantifier.rises() && !b.quantifier.falls() {
		return attributes
	}
	// above counts the targets from the last, so that they rise in size.
	above, last := b.targets.above(), int32(b.end()-1)
	marked := make([]uint64, wordsFor(len(above)))
	if b.quantifier.rises() {
		for at, m := range slices.Backward(attributes) {
			if hasBit(marked, last-m) {
				attributes[at] = -1
			} else {
				above[last-m].addTo(marked)
			}
		}
	} else {
		for at, m := range attributes {
			if b.targets.extents[int(m)-b.first].Len() > 0 && above[last-m].meets(marked) {
				attributes[at] = -1
			}
			setBit(marked, last-m)
		}
	}
	return slices.DeleteFunc(attributes, func(m int32) bool { return m < 0 })
}
