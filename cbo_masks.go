package fca

import "math/bits"

// This file is the search of cbo.go for a subtree whose root has at most 64 rows and 64 open attributes. Nearly all concepts
// lie in such subtrees, and have so few rows that setting up a node would cost more than searching it.
// So the rows stay where they are, and a node is just a mask of them.
//
//  1. Compare the root's rows. Only an attribute that two of them have, or a heavy one, can be frequent.
//  2. Number the open ones of these attributes below 64, and find the rows that have each.
//  3. Fold the blocked ones of each row into two words, which mostly settle whether an extension is refused.
//  4. Search. The rows of an extension are one AND of two masks, and its closure is one pass over these rows.

// extendByMasks is extend for a few rows of a node that has them as bits too. It reports false, and does
// nothing, if the subtree is too large for masks.
func (n *listNode) extendByMasks(s *searcher, rows []int32, j int32) bool {
	m, words, total := &s.masks, wordsFor(len(n.attributes)), int32(0)
	s.spend(len(rows) * words)
	for at, g := range rows {
		m.bits[at], m.rows[at].weight = n.bits[int(g)*words:][:words], n.weights[g]
		total += n.weights[g]
	}
	m.compareRows(s, len(rows))
	added := appendBits(s.added[:0], m.common)
	if last := added[len(added)-1]; last > j {
		n.refuse(s, j, last)
		return true
	}
	before := m.once[:j/wordBits+1]
	for w := range before {
		before[w] = ^uint64(0)
	}
	before[j/wordBits] = bit(j) - 1
	if !m.load(n.attributes, m.common, before) {
		return false
	}
	m.search(s, n.accept(s, j, added, total))
	return true
}

// searchByMasks is search for a node with few rows. It reports false, and does nothing, if the subtree is too large.
func (n *vectorNode[V]) searchByMasks(s *searcher, self *vectorChild[V]) bool {
	m := &s.masks
	for g := range n.rows {
		m.bits[g], m.rows[g].weight = vectorSlice(&n.rows[g].bits), n.rows[g].weight
	}
	m.compareRows(s, len(n.rows))
	if !m.load(n.attributes, vectorSlice(&self.intent), vectorSlice(&self.open)) {
		return false
	}
	m.search(s, self.handle)
	return true
}

// A maskSearch is what a worker needs to search with masks.
type maskSearch struct {
	// The rows as they came, and sets of their attributes.
	height       int
	bits         [wordBits][]uint64
	attributes   []int32  // the context's number of each
	common, once []uint64 // those that all rows have, and those that some row has
	open         []uint64 // like blocked, only those that may be frequent
	blocked      []uint64

	// The rows again, with the open attributes in one word.
	rows           [wordBits]maskRow
	heavy          uint64           // the rows that have minSupport by themselves
	rootOpen       uint64           // all open attributes
	holders        [wordBits]uint64 // for each of them, the rows that have it
	openAttributes []int32          // and its number in the context
	renumbered     []int32          // memory for that

	stack   []maskNode
	handles []conceptHandle // of the nodes on the stack, if there is a visitor

	// The state of extend. As locals, these would push its loop over the rows out of the registers.
	node       maskNode
	length     int // of the stack
	minSupport int32
	candidates uint64
	retry      [wordBits]uint64 // as in extension; zero between uses
	complete   uint64           // all ones if the search is
	folded     bool             // the rows have more words than a maskRow
	visited    bool             // the extensions are kept for a visitor
	extensions []maskExtension
	found      int64
}

// A maskRow has its blocked attributes folded into two words: rows that share no bit there share no blocked attribute.
// The converse holds too if the rows came in two words.
type maskRow struct {
	open    uint64
	blocked [2]uint64
	weight  int32
}

// A maskNode is a concept that has been reported, and has open attributes.
type maskNode struct{ rows, intent, open uint64 }

// A maskExtension is the result of adding an open attribute j to a maskNode, which has minSupport.
type maskExtension struct {
	maskNode
	j, support int32
	blocked    bool // it adds a blocked attribute
}

// compareRows takes the first so many rows (step 1). All attributes that may be frequent count as blocked for now.
func (m *maskSearch) compareRows(s *searcher, height int) {
	if words := len(m.bits[0]); words != len(m.common) {
		for _, vector := range []*[]uint64{&m.common, &m.once, &m.open, &m.blocked} {
			*vector = resize(s.r, *vector, words)
		}
	}
	for w, x := range m.bits[0] {
		m.common[w], m.once[w], m.blocked[w] = x, 0, 0
	}
	m.height, m.heavy = height, 0
	for g := range height {
		isHeavy := uint64(oneIf(m.rows[g].weight >= s.minSupport))
		m.heavy |= isHeavy << (g % wordBits)
		m.compareRow(m.bits[g], -isHeavy)
	}
}

// compareRow is not inlined, as its loop would then not fit the registers. Nor is openColumn.
//
//go:noinline
func (m *maskSearch) compareRow(row []uint64, allIfHeavy uint64) {
	common, once, twice := m.common[:len(row)], m.once[:len(row)], m.blocked[:len(row)]
	for w, x := range row {
		common[w] &= x
		twice[w] |= (once[w] | allIfHeavy) & x
		once[w] |= x
	}
}

// load takes the root's intent and open attributes (step 2), and reports whether the subtree is to be searched with masks.
// It is never shared among workers, so it must be small, as it is if the open attributes have few crosses.
func (m *maskSearch) load(attributes []int32, intent, open []uint64) bool {
	for w, x := range intent {
		m.blocked[w] &^= x
	}
	m.attributes, m.open = attributes, m.open[:len(open)]
	for w, x := range open {
		m.open[w], m.blocked[w] = m.blocked[w]&x, m.blocked[w]&^x
	}
	m.open = trimWords(m.open)

	const leastBlockRows = 8 // worth the transposition of a whole block
	crosses := 0
	if len(m.open) == 1 && m.height >= leastBlockRows { // the attributes can keep their numbers
		m.rootOpen, m.openAttributes = m.open[0], attributes
		clear(m.holders[:])
		for g := range min(m.height, wordBits) {
			m.rows[g].open = m.bits[g][0] & m.rootOpen
			m.holders[g] = m.rows[g].open
		}
		crosses = countBits(m.holders[:m.height])
		long.transposeBlock(&m.holders)
		return crosses <= maskCrossLimit
	}

	m.renumbered = appendBits(m.renumbered[:0], m.open)
	if len(m.renumbered) > wordBits {
		return false
	}
	for g := range m.height {
		m.rows[g].open = 0
	}
	for j, attribute := range m.renumbered {
		m.holders[j] = m.openColumn(attribute, bit(j))
		crosses += bits.OnesCount64(m.holders[j])
	}
	m.rootOpen, m.openAttributes = 1<<len(m.renumbered)-1, translate(m.renumbered, attributes)
	return crosses <= maskCrossLimit
}

// openColumn gives the rows that have an attribute its new bit, and returns them.
//
//go:noinline
func (m *maskSearch) openColumn(attribute int32, newBit uint64) (holders uint64) {
	w, oldBit := uint32(attribute)/wordBits, bit(attribute)
	for g := min(m.height, wordBits) - 1; g >= 0; g-- {
		has := uint64(oneIf(m.bits[g][w]&oldBit != 0))
		holders = 2*holders + has
		m.rows[g].open |= newBit & -has
	}
	return holders
}

// search finds all concepts below the root (steps 3 and 4).
func (m *maskSearch) search(s *searcher, root conceptHandle) {
	if m.rootOpen == 0 || root.isLeaf() {
		return
	}
	for g := range m.height {
		var even, odd uint64
		for w, x := range m.bits[g][:len(m.blocked)] {
			even, odd = odd, even|x&m.blocked[w]
		}
		m.rows[g].blocked = [2]uint64{even, odd}
	}
	m.minSupport, m.complete = s.minSupport, -uint64(oneIf(s.complete))
	m.visited, m.folded = s.visitor != nil, len(m.blocked) > len(maskRow{}.blocked)

	// Each node on a path has fewer open attributes than the one before, and so many children at most.
	open := bits.OnesCount64(m.rootOpen)
	mostNodes := 1 + open*(open+1)/2
	m.stack = resize(s.r, m.stack, mostNodes)
	m.stack[0] = maskNode{rows: 1<<m.height - 1, open: m.rootOpen}
	if m.visited {
		m.handles = resize(s.r, m.handles, mostNodes)
		m.handles[0] = root
	}
	const maskNodeWork = 32
	for m.length = 1; m.length > 0; {
		m.length--
		top := m.length
		m.node, m.candidates, m.found = m.stack[top], 0, 0
		m.extend()
		if m.visited {
			m.report(s, top)
		} else {
			s.count += m.found
		}
		s.spend(maskNodeWork)
		s.pauseIfDue()
	}
}

// extend puts the children of the present node on the stack. It goes as vectorNode.search does, but with hardly a
// branch, as the processor could not predict them: a condition is a word that is zero or not.
func (m *maskSearch) extend() {
	for ; m.node.open != 0; m.node.open &= m.node.open - 1 {
		rows := m.node.rows & m.holders[lowBit(0, m.node.open)%wordBits]
		closure, even, odd := ^uint64(0), ^uint64(0), ^uint64(0)
		var once, twice uint64 // the open attributes that one row has, and two
		var support int32
		for rest := rows; rest != 0; rest &= rest - 1 {
			row := &m.rows[bits.TrailingZeros64(rest)]
			even &= row.blocked[0]
			odd &= row.blocked[1]
			support += row.weight
			closure &= row.open
			twice |= once & row.open
			once |= row.open
		}
		if rows&m.heavy != 0 {
			twice = once
		}
		child, blocked := &m.stack[m.length], even|odd
		child.rows, child.intent, child.open = rows, closure, twice&^closure
		if m.folded && blocked != 0 && support >= m.minSupport && m.blockedWitness(rows) < 0 {
			blocked = 0
		}

		// Each of these is the bit of j, or nothing. An attribute with a blocked witness has it in every child too.
		j := lowBit(0, m.node.open) % wordBits
		frequent := m.node.open & -m.node.open & -uint64(oneIf(support >= m.minSupport))
		viable := frequent
		if blocked != 0 {
			viable = 0
		}
		lastAdded := (bits.Len64(closure&^m.node.intent|1) - 1) % wordBits
		m.retry[lastAdded] |= viable & -(m.node.open >> lastAdded & 1) // only an open witness has its turn
		m.candidates |= m.retry[j] | frequent&m.complete
		m.retry[j] = 0

		accepted := viable >> lastAdded // 1 if that is j, and 0 if it is later
		child.open &= m.candidates & -accepted
		m.length += oneIf(child.open != 0)
		m.found += int64(accepted)
		if m.visited && frequent != 0 {
			m.extensions = append(m.extensions, maskExtension{*child, j, support, blocked != 0})
		}
	}
}

// report tells the visitor of the extensions of the present node, which was at the top of the stack.
// It stacks the children anew, with their handles.
func (m *maskSearch) report(s *searcher, top int) {
	parent := m.handles[top]
	if s.complete {
		s.visitor.opened(parent, len(m.extensions))
	}
	for slot := range m.extensions {
		e := &m.extensions[slot]
		j, added := m.openAttributes[e.j], e.intent&^m.node.intent
		switch {
		case !e.blocked && added>>e.j == 1:
			list := s.added[:0]
			for ; added != 0; added &= added - 1 {
				list = append(list, m.openAttributes[lowBit(0, added)])
			}
			handle := s.visitor.found(parent, slot, j, list, e.support)
			m.stack[top], m.handles[top] = e.maskNode, handle
			top += oneIf(e.open != 0) & oneIf(!handle.isLeaf())
		// The nearer a witness is in the tree, the less work it is to follow it.
		case s.complete && added>>e.j > 1:
			s.visitor.refused(parent, slot, j, m.openAttributes[bits.Len64(added)-1])
		case s.complete:
			s.visitor.refused(parent, slot, j, m.attributes[m.blockedWitness(e.rows)])
		}
	}
	m.length, m.extensions = top, m.extensions[:0]
}

// blockedWitness returns the first blocked attribute that all of some rows have, or -1.
func (m *maskSearch) blockedWitness(rows uint64) int {
	common, before := m.common, m.blocked
	for ; rows != 0; rows &= rows - 1 {
		row := m.bits[bits.TrailingZeros64(rows)][:len(common)]
		for w, x := range before[:len(common)] {
			common[w] = x & row[w]
		}
		before = common
	}
	for w, x := range common {
		if x != 0 {
			return int(lowBit(w, x))
		}
	}
	return -1
}
