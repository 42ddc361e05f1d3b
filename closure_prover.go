package fca

// A prover is a closer for a series of sets in which each is much like the one before.
// It takes back and adds only the attributes in which they differ.
type prover struct {
	*closer
	known int // rules in the index, when the stack was begun
	stack []provedStep
	again []int32
}

type provedStep struct {
	attribute int32
	before    closerMark
}

// proves reports whether the rules lead from a set to the goal.
func (p *prover) proves(attributes Set, goal int32) bool {
	if p.known != len(p.rules) {
		p.close(Set{})
		p.known, p.stack = len(p.rules), p.stack[:0]
	}
	// What was added last changes soonest, so the attributes that stay are added again first.
	keep := 0
	for keep < len(p.stack) && attributes.has(p.stack[keep].attribute) {
		keep++
	}
	p.again, p.fired, p.used = p.again[:0], p.fired[:0], p.used[:0]
	if keep < len(p.stack) {
		for _, step := range p.stack[keep+1:] {
			if attributes.has(step.attribute) {
				p.again = append(p.again, step.attribute)
			}
		}
		p.undo(p.stack[keep].before)
		p.stack = p.stack[:keep]
	}
	p.again = attributes.appendTo(p.again)
	for _, m := range p.again {
		if hasBit(p.set, m) {
			continue
		}
		before := closerMark{len(p.members), len(p.waits)}
		if p.includeOne(m); p.propagate(goal) {
			p.undo(before)
			return true
		}
		p.stack = append(p.stack, provedStep{m, before})
	}
	return p.has(goal)
}
