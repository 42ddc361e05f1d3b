package fca

// A narrowNode is a concept of the search whose rows are bit vectors. All nodes below it number the
// attributes as it does.
type narrowNode[V vector] struct {
	attributes []int32 // as the context numbers them
	width      int     // the place of V in vectorWords
	rows       []weightedRow[V]
	children   []narrowChild[V] // those that have open attributes
}

// A weightedRow stands for some objects that agree on the open attributes. It has those
// closed-off attributes that they all have.
type weightedRow[V vector] struct {
	bits   V
	weight int32
}

type narrowChild[V vector] struct {
	intent, open V
	label        label
	attribute    int32
}

// An extension is the result of adding an open attribute to a node.
type extension[V vector] struct {
	closure V
	revived V // refused attributes that are worth a try again from this one on, their witness
	support int32
}

type narrowScratch[V vector] struct {
	extensions []extension[V] // for each attribute
	free       []*narrowNode[V]
}

// startNarrowAs calls startNarrow for one of vectorWords.
func startNarrowAs(width int, s *searcher, from *wideNode, open int) {
	[...]func(*searcher, int, *wideNode, int){
		startNarrow[[1]uint64], startNarrow[[2]uint64], startNarrow[[3]uint64], startNarrow[[4]uint64],
		startNarrow[[8]uint64], startNarrow[[16]uint64], startNarrow[[32]uint64], startNarrow[[64]uint64], startNarrow[[128]uint64],
	}[width](s, width, from, open)
}

// narrowWidth returns the place in vectorWords of the vectors that serve some rows best, or -1 if lists do.
var narrowWidth = func(attributes int, rows *lists) int {
	width := vectorWidth(attributes)
	if width <= 0 {
		return width
	}
	// Long rows cause the most work, so ask how long the row of the average cross is.
	words, squares := int64(vectorWords[width]), int64(0)
	for g := range rows.len() {
		n := int64(len(rows.at(g)))
		squares += n * n
	}
	if squares < min(words*words, 16*words)*int64(len(rows.items)) {
		return -1
	}
	return width
}

func scratchOf[V vector](s *searcher, width int) *narrowScratch[V] {
	if s.narrow[width] == nil {
		s.narrow[width] = new(narrowScratch[V])
	}
	return s.narrow[width].(*narrowScratch[V])
}

// startNarrow searches below a wide node with vectors.
func startNarrow[V vector](s *searcher, width int, from *wideNode, open int) {
	scratch := scratchOf[V](s, width)
	n := takeFrom(&scratch.free)
	n.attributes, n.width = from.attributes, width
	n.load(s.r, from)
	top := narrowChild[V]{label: from.label}
	for m := range int32(open) {
		vectorAdd(&top.open, m)
	}
	n.merge(&top.open)
	n.search(s, scratch, &top)
}

func (n *narrowNode[V]) load(r *run, from *wideNode) {
	n.rows = resize(r, n.rows, len(from.weights))
	for g := range n.rows {
		n.rows[g] = weightedRow[V]{weight: from.weights[g]}
		for _, m := range from.rows.at(g) {
			vectorAdd(&n.rows[g].bits, m)
		}
	}
}

func (n *narrowNode[V]) visit(s *searcher, i int) {
	scratch := scratchOf[V](s, n.width)
	c, child := &n.children[i], takeFrom(&scratch.free)
	child.attributes, child.width = n.attributes, n.width
	child.project(s.r, n.rows, c.attribute)
	child.merge(&c.open)
	s.fuel -= len(n.rows)
	child.search(s, scratch, c)
}

// project takes the rows that have attribute j.
func (n *narrowNode[V]) project(r *run, rows []weightedRow[V], j int32) {
	kept, count := resize(r, n.rows, len(rows)), 0
	w, mask := int(uint32(j)/64)%len(rows[0].bits), bit(j)
	for i := range rows {
		if has := rows[i].bits[w]&mask != 0; has || len(rows[i].bits) <= 4 {
			kept[count] = rows[i]
			count += oneIf(has)
		}
	}
	n.rows = kept[:count]
}

// merge joins neighbouring rows that agree on the open attributes.
func (n *narrowNode[V]) merge(open *V) {
	rows, last := n.rows, 0
	for i := 1; i < len(rows); i++ {
		var differ uint64
		for w := range len(*open) {
			differ |= (rows[i].bits[w] ^ rows[last].bits[w]) & (*open)[w]
		}
		if differ == 0 {
			vectorAnd(&rows[last].bits, &rows[i].bits)
			rows[last].weight += rows[i].weight
		} else {
			last++
			rows[last] = rows[i]
		}
	}
	n.rows = rows[:min(last+1, len(rows))]
}

// extend works out the extension by each open attribute, in one pass over the rows.
func (n *narrowNode[V]) extend(open *V, extensions []extension[V]) {
	for w := range len(*open) {
		for x := (*open)[w]; x != 0; x &= x - 1 {
			e := &extensions[lowBit(w, x)]
			*e = extension[V]{}
			vectorFill(&e.closure)
		}
	}
	for i := range n.rows {
		row := &n.rows[i]
		for w := range len(*open) {
			for x := row.bits[w] & (*open)[w]; x != 0; x &= x - 1 {
				e := &extensions[lowBit(w, x)]
				e.support += row.weight
				vectorAnd(&e.closure, &row.bits)
			}
		}
	}
}

// search finds all below the node, whose rows are in place.
func (n *narrowNode[V]) search(s *searcher, scratch *narrowScratch[V], self *narrowChild[V]) {
	scratch.extensions = resize(s.r, scratch.extensions, len(n.attributes))
	extensions := scratch.extensions
	n.extend(&self.open, extensions)
	if s.complete {
		s.visitor.opened(self.label, countFrequent(&self.open, extensions, s.minSupport))
	}
	n.children = n.children[:0]
	var live V // the attributes so far that are worth a try below the next child
	slot := 0
	for w := range len(live) {
		for x := self.open[w]; x != 0; x &= x - 1 {
			j := lowBit(w, x)
			e := &extensions[j]
			if e.support < s.minSupport {
				continue
			}
			slot++
			vectorOr(&live, &e.revived)
			if witness := vectorLastOutside(&e.closure, &self.intent); witness == j {
				n.accept(s, self, slot-1, j, e, &live)
			} else if s.complete {
				s.visitor.refused(self.label, slot-1, n.attributes[j], n.attributes[witness])
			} else {
				vectorAdd(&extensions[witness].revived, j)
				continue
			}
			live[w] |= x & -x
		}
	}
	s.fuel -= (8 + slot) * len(live) * (1 + len(n.rows)/4)
	if len(n.children) > 0 && s.walk(n, 0, len(n.children)) {
		s.r.reserve(-bytesOf(n.rows) - bytesOf(n.children))
	} else {
		scratch.free = append(scratch.free, n)
	}
}

// accept reports the extension by attribute j, and makes it a child if some live attribute is open to it.
func (n *narrowNode[V]) accept(s *searcher, self *narrowChild[V], slot int, j int32, e *extension[V], live *V) {
	var found label
	if s.visitor == nil {
		s.count++
	} else {
		added, count := s.added[:cap(s.added)], 0
		for w := range len(*live) {
			for x := e.closure[w] &^ self.intent[w]; x != 0; x &= x - 1 {
				added[count] = n.attributes[lowBit(w, x)]
				count++
			}
		}
		found = s.visitor.found(self.label, slot, n.attributes[j], added[:count], e.support)
	}
	var open V
	if vectorMinus(&open, live, &e.closure) {
		n.children = resize(s.r, n.children, len(n.children)+1)
		c := &n.children[len(n.children)-1]
		c.intent, c.open, c.label, c.attribute = e.closure, open, found, j
	}
}

func countFrequent[V vector](open *V, extensions []extension[V], minSupport int32) (n int) {
	for w := range len(*open) {
		for x := (*open)[w]; x != 0; x &= x - 1 {
			n += oneIf(extensions[lowBit(w, x)].support >= minSupport)
		}
	}
	return n
}
