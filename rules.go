package fca

import (
	"iter"
	"slices"
)

// A Rule says that objects with all the attributes of its premise also have those of its conclusion.
type Rule struct {
	Premise, Conclusion Set     // disjoint sets of attributes
	Support             int     // the number of objects that have both
	Confidence          float64 // their share of the objects that have the premise; 1 for an implication
}

// Rules yields the implications with one premise, by falling support: each attribute that a concept
// of p introduces implies the rest of that concept's intent. An attribute that implies nothing has no
// rule. One that no object has implies all others, with support 0.
func (p *Poset) Rules() iter.Seq[Rule] {
	return p.rules(span(0, p.source.attributes.n), func(premise, intent Set) Set { return intent.Difference(premise) })
}

// rules yields the implications from each of the premises to a part of its closure.
func (p *Poset) rules(premises Set, conclude func(premise, intent Set) Set) iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		introduced := p.order.attributes().items // in the order of their concepts
		for at, m := range introduced {
			if !premises.has(m) {
				continue
			}
			c := p.Concept(int(p.order.ofAttribute()[m]))
			premise := setOfList(introduced[at : at+1])
			if conclusion := conclude(premise, c.Intent()); conclusion.Len() > 0 && !yield(Rule{premise, conclusion, c.Support(), 1}) {
				return
			}
		}
	}
}

// bytes returns the memory of a rule.
func (rule Rule) bytes() int64 { return rule.Premise.bytes() + rule.Conclusion.bytes() + 16 }

// sortRules returns rules by falling support, then by premise, then by conclusion. Attributes are below width.
func sortRules(r *run, rules []Rule, width int) []Rule {
	r.admit(int64(len(rules)), "rules")
	premises, support := newMatrix(r, len(rules)), make([]int32, len(rules))
	for i, rule := range rules {
		r.tick(i)
		premises[i], support[i] = rule.Premise, int32(rule.Support)
	}
	rules = gather(r, rules, premises.sortBy(r, support, width))
	for lo, hi := 0, 0; lo < len(rules); lo = hi {
		r.tick(lo)
		for hi < len(rules) && rules[hi].Premise == rules[lo].Premise && rules[hi].Support == rules[lo].Support {
			hi++
		}
		slices.SortFunc(rules[lo:hi], func(a, b Rule) int { return a.Conclusion.compare(b.Conclusion) })
	}
	return rules
}
