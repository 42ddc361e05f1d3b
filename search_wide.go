package fca

// A wideNode is a concept of the search whose rows are lists. They hold only the attributes that
// still have enough support and are not in the intent, numbered afresh but in the same order.
type wideNode struct {
	label      label
	attributes []int32 // as the context numbers them
	rows       lists
	weights    []int32 // of each row
	holders    lists   // for each open attribute, the rows that have it
}

// wideScratch is what a worker needs to extend wide nodes.
type wideScratch struct {
	support []int32 // for each attribute; zero between uses
	number  []int32 // for each attribute, its number in the child, or -1
	arena   arena
	touched []int32
	free    []*wideNode
}

// newWideRoot returns the node that the top concept is the extension of.
func newWideRoot(s *search) *wideNode {
	rows, weights := s.rankedRows()
	n := &wideNode{attributes: s.ranked, weights: weights}
	n.rows.start, n.rows.items = resize(s.r, n.rows.start, len(rows)+1), resize(s.r, n.rows.items, int(rows.crosses()))[:0]
	for g, row := range rows {
		s.r.tick(g)
		n.rows.items = row.appendTo(n.rows.items)
		n.rows.start[g+1] = len(n.rows.items)
	}
	return n
}

func (n *wideNode) visit(s *searcher, j int) { n.extend(s, n.holders.at(j), int32(j)) }

// extend adds attribute j, which the given rows have, and searches on from there if the concept is new.
func (n *wideNode) extend(s *searcher, rows []int32, j int32) {
	if len(rows) == 1 {
		// The closure is the row.
		s.fuel -= 4
		if row := n.rows.at(int(rows[0])); len(row) > 0 && row[len(row)-1] > j {
			n.refuse(s, j, row[len(row)-1])
		} else {
			n.accept(s, j, append(s.added[:0], row...), n.weights[rows[0]])
		}
		return
	}
	total, touched, crosses := n.count(s, rows)
	support, number := s.wide.support, s.wide.number
	closure, live, last := s.added[:0], touched, int32(-1)
	count, open := 0, 0
	for _, m := range touched {
		weight := support[m]
		support[m], number[m], live[count] = 0, -1, m
		if weight == total {
			closure, last = append(closure, m), max(last, m)
			continue
		}
		frequent := oneIf(weight >= s.minSupport)
		count, open = count+frequent, open+frequent&oneIf(m < j)
	}
	if last > j {
		n.refuse(s, j, last)
		return
	}
	label := n.accept(s, j, closure, total)
	if open == 0 {
		return
	}
	live = s.wide.arena.sort(live[:count], len(n.attributes))
	child := takeFrom(&s.wide.free)
	child.label, child.attributes = label, resize(s.r, child.attributes, len(live))
	for at, m := range live {
		child.attributes[at], number[m] = n.attributes[m], int32(at)
	}
	child.project(s, n, rows, crosses, int32(open))
	gifts := s.gifts
	if width := narrowWidth(len(live), &child.rows); width >= 0 {
		startNarrowAs(width, s, child, open)
	} else {
		child.deliver(s, int32(open))
		if s.complete {
			s.visitor.opened(label, open)
		}
		s.walk(child, 0, open)
	}
	if s.gifts != gifts { // another worker may read the node, if only for its attributes
		s.r.reserve(-child.bytes())
	} else {
		s.wide.free = append(s.wide.free, child)
	}
}

// count adds up the support of each attribute in some rows. It returns their weight, the attributes
// that occur, and how often any does.
func (n *wideNode) count(s *searcher, rows []int32) (total int32, touched []int32, crosses int) {
	w := &s.wide
	if w.support == nil {
		s.r.reserve(13 * int64(len(s.ranked)))
		w.support, w.number = make([]int32, len(s.ranked)), make([]int32, len(s.ranked))
		w.touched = make([]int32, len(s.ranked)+1)
	}
	support, touched, distinct := w.support, w.touched, 0
	for _, g := range rows {
		row, weight := n.rows.at(int(g)), n.weights[g]
		total, crosses = total+weight, crosses+len(row)
		for _, m := range row {
			old := support[m]
			support[m], touched[distinct] = old+weight, m
			distinct += oneIf(old == 0)
		}
	}
	s.fuel -= crosses
	return total, touched[:distinct], crosses
}

// project takes some rows of the parent, renumbered. It leaves out those with no open attribute.
func (n *wideNode) project(s *searcher, parent *wideNode, rows []int32, crosses int, open int32) {
	number := s.wide.number
	items, start, weights := resize(s.r, n.rows.items, crosses+1), resize(s.r, n.rows.start, len(rows)+1), resize(s.r, n.weights, len(rows))
	end, kept := 0, 0
	for _, g := range rows {
		first := end
		for _, m := range parent.rows.at(int(g)) {
			items[end] = number[m]
			end += oneIf(number[m] >= 0)
		}
		if end == first || items[first] >= open {
			end = first
			continue
		}
		weights[kept], start[kept+1] = parent.weights[g], end
		kept++
	}
	n.rows, n.weights = lists{start[:kept+1], items[:end]}, weights[:kept]
}

// deliver finds the holders of the open attributes.
func (n *wideNode) deliver(s *searcher, open int32) {
	n.holders.invert(s.r, len(n.weights), int(open), func(g int) []int32 {
		row := n.rows.at(g)
		return row[:len(row)-len(seek(row, open))]
	})
}

// accept reports the extension by attribute j, whose closure adds some attributes.
func (n *wideNode) accept(s *searcher, j int32, added []int32, support int32) label {
	if s.visitor == nil {
		s.count++
		return label{}
	}
	attribute := int32(-1)
	if int(j) < len(n.attributes) {
		attribute = n.attributes[j]
	}
	return s.visitor.found(n.label, int(j), attribute, translate(added, n.attributes), support)
}

func (n *wideNode) refuse(s *searcher, j, witness int32) {
	if s.complete {
		s.visitor.refused(n.label, int(j), n.attributes[j], n.attributes[witness])
	}
}

func (n *wideNode) bytes() int64 {
	return bytesOf(n.attributes) + bytesOf(n.weights) + n.rows.bytes() + n.holders.bytes()
}
