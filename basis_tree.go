package fca

// basisByTree returns the rules of the canonical basis that have at least minSupport objects, which is
// at least 1, in a context too wide for vectors. It reasons as basis_narrow.go does, on the recorded tree
// of the concept search and with one index of all rules.
func basisByTree(r *run, k incidence, minSupport int) (rules []Rule) {
	var t *searchTree
	r.withoutLimit(func() {
		t, _ = newSearchTree(&conceptSearch{search: newSearch(r, k, minSupport, true), wanted: minSupport})
	})
	t.resolveSteps()

	c := newRuleIndex(r, k.columns(r).sizes()).newCloser()
	// complete makes the rules lead from a set to the intent of a node, unless they lead to a later rank.
	complete := func(set Set, id, rank int32, from Set) {
		intent, support := t.concept(id)
		if set == intent {
			return
		}
		if set = c.closure(set); set == intent {
			return
		}
		for _, m := range c.members {
			if t.ranks[m] > rank && !from.has(m) {
				return
			}
		}
		rule := Rule{set, intent.Difference(set), int(support), 1}
		r.reserve(2 * rule.bytes())
		rules = append(rules, rule)
		r.admit(int64(len(rules)), "rules")
		c.add(rule.Premise, rule.Conclusion)
	}
	var walk func(n *treeNode)
	walk = func(n *treeNode) {
		intent, _ := t.concept(n.id)
		for _, step := range n.allSteps() {
			r.check()
			complete(c.arena.extend(intent, []int32{t.ranked[step.rank]}), step.target, step.rank, intent)
			if child := t.node(step.target); child.core == step.rank && t.parent(child.id) == n.id {
				walk(child)
			}
		}
	}
	complete(Set{}, 0, 0, Set{})
	walk(t.node(0))
	return rules
}
