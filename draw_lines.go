package fca

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// This file places the nodes of a line diagram, whose edges are straight, on a grid:
//
//  1. Start from several placements: additive ones, as in ConExp, and the layers of draw_layout.go.
//  2. Improve each by simulated annealing. The cost counts what makes a diagram hard to read. Most moves shift
//     many nodes at once, so that parallel edges stay parallel. Drop the worse placements, and go on with the rest.
//  3. Move the few nodes that are still in conflict: too near another node, or an edge that is not their own.
//
// Costs are integers, seeds are fixed and effort is counted, not timed, so every machine finds the same diagram.

// Distances in a line diagram, in pixels.
const (
	minClearance, goodClearance = 12, 22 // from the centre of a node to a foreign edge
	minNodeDistance             = 40
	minCellWidth, minCellHeight = 32, 36
	maxCellWidth, maxCellHeight = 90, 400
)

// rowsPerLevel is the height of a plain edge. The rows between let a node step out of an edge's way.
const rowsPerLevel = 2

// What a diagram pays for each fault. The weights were chosen by looking at the results.
const (
	skewSquareCost = 150 // a square that is no parallelogram
	directionCost  = 100 // each direction that edges take
	steepnessCost  = 40  // and each that is new even as a mirror image, which favours symmetry
	lengthCost     = 15  // for an edge one level long; it grows with the square
	flatCost       = 40  // for each level that an edge goes sideways, beyond 3 across for 2 down
	unevenCost     = 24  // an edge that ends between two levels; thrice that if it spans less than one
	leanCost       = 6   // for each node, and each column that the top or the bottom is off centre
	strayCost      = 8   // for each column between a maximal node and the centre
	sunkCost       = 25  // for each row between a maximal node and the top row
	offTopCost     = 600 // the same, if it is above that row or has no edge
	narrowCost     = 120 // two edges that meet at a narrow angle
	overlapCost    = 100 // for each column by which labels overlap, if they are centred at their nodes
)

// A crossing matters less where there must be many. With halvingCrossings in the layers, it costs half as much as the first.
const firstCrossingCost, leastCrossingCost, halvingCrossings = 500, 30, 40

// An angle is narrow below 14 degrees in the smallest diagrams, and below 4 with 160 edges, which must lie closer.
const leastNarrowness, edgesPerNarrowness = 4, 16

// A gridPoint is a position or a vector, in cells of the grid or in pixels.
type gridPoint struct{ x, y int32 }

func (a gridPoint) plus(b gridPoint) gridPoint  { return gridPoint{a.x + b.x, a.y + b.y} }
func (a gridPoint) minus(b gridPoint) gridPoint { return gridPoint{a.x - b.x, a.y - b.y} }
func (a gridPoint) times(k int32) gridPoint     { return gridPoint{k * a.x, k * a.y} }
func (a gridPoint) dot(b gridPoint) int64       { return int64(a.x)*int64(b.x) + int64(a.y)*int64(b.y) }
func (a gridPoint) cross(b gridPoint) int64     { return int64(a.x)*int64(b.y) - int64(a.y)*int64(b.x) }

func magnitude[T int32 | int64](x T) T { return max(x, -x) }

// A lineGraph is what the search knows of a poset. Its nodes are numbered with parents first.
type lineGraph struct {
	nodes        []lineNode
	edges        [][2]int32       // a parent and its child
	squares      [][4]int32       // the intervals of four nodes, each in the order top, side, bottom, side
	extremes     [2][]int32       // the maximal nodes, and the minimal ones
	irreducibles [2][]irreducible // the nodes with one parent, and those with one child
	cell         gridPoint        // the size of a cell of the grid
	crossingCost int64
}

type lineNode struct {
	edges, squares          []int32    // those that it is part of
	cones                   [2][]int32 // the node with all below it, and with all above it
	halfWidth, above, below int32      // the room that its labels take
}

// An irreducible is a node with only one neighbour above, or below. In an additive diagram, the edge
// to that neighbour is a vector that is added to the node's whole cone on the other side.
type irreducible struct {
	node, neighbour int32
	cone            []int32
}

// newLineGraph describes a poset that has been laid out in layers.
func newLineGraph(l *layout, children [][]int32) *lineGraph {
	g := &lineGraph{nodes: make([]lineNode, len(children))}
	parents := make([][]int32, len(children))
	for v := int32(len(children)) - 1; v >= 0; v-- {
		n, below := &g.nodes[v], NewSet(int(v))
		for _, c := range children[v] {
			n.edges = append(n.edges, int32(len(g.edges)))
			g.nodes[c].edges = append(g.nodes[c].edges, int32(len(g.edges)))
			g.edges = append(g.edges, [2]int32{v, c})
			parents[c] = append(parents[c], v)
			below = below.Union(setOfList(g.nodes[c].cones[0]))
		}
		n.cones[0] = below.members()
		for _, c := range n.cones[0] {
			g.nodes[c].cones[1] = append(g.nodes[c].cones[1], v)
		}
		n.halfWidth, n.above, n.below = int32(l.nodes[v].width/2), int32(l.nodes[v].above), int32(l.nodes[v].below)
		g.addSquares(v, children)
	}
	for side, neighbours := range [...][][]int32{parents, children} {
		for v, list := range neighbours {
			if len(list) == 0 {
				g.extremes[side] = append(g.extremes[side], int32(v))
			} else if len(list) == 1 {
				g.irreducibles[side] = append(g.irreducibles[side], irreducible{int32(v), list[0], g.nodes[v].cones[side]})
			}
		}
	}
	g.crossingCost = leastCrossingCost + firstCrossingCost*halvingCrossings/(halvingCrossings+l.crossings())
	g.cell = cellSize(l)
	return g
}

// addSquares adds the squares with a given top.
func (g *lineGraph) addSquares(top int32, children [][]int32) {
	between := make([][]int32, len(g.nodes))
	for _, side := range children[top] {
		for _, bottom := range children[side] {
			between[bottom] = append(between[bottom], side)
		}
	}
	for bottom, sides := range between {
		if len(sides) == 2 {
			square := [4]int32{top, sides[0], int32(bottom), sides[1]}
			for _, v := range square {
				g.nodes[v].squares = append(g.nodes[v].squares, int32(len(g.squares)))
			}
			g.squares = append(g.squares, square)
		}
	}
}

// additiveStart puts each node at the sum of the vectors of the irreducibles above it or, for side 1, below it.
// The irreducibles are split into chains at random, and those of a chain share a vector.
func (g *lineGraph) additiveStart(rng *rand.Rand, side int) []gridPoint {
	irreducibles := slices.Clone(g.irreducibles[side])
	slices.SortStableFunc(irreducibles, func(a, b irreducible) int { return len(b.cone) - len(a.cone) })
	var chains [][]irreducible
	for _, m := range irreducibles {
		rng.Shuffle(len(chains), func(i, j int) { chains[i], chains[j] = chains[j], chains[i] })
		c := slices.IndexFunc(chains, func(chain []irreducible) bool { return slices.Contains(chain[len(chain)-1].cone, m.node) })
		if c < 0 {
			chains = append(chains, []irreducible{m})
		} else {
			chains[c] = append(chains[c], m)
		}
	}
	at := make([]gridPoint, len(g.nodes))
	for place, c := range rng.Perm(len(chains)) {
		vector := gridPoint{int32(2*place - len(chains) + 1), rowsPerLevel} // the vectors fan out evenly
		if side == 1 {
			vector.y = -rowsPerLevel
		}
		for _, m := range chains[c] {
			for _, v := range m.cone {
				at[v] = at[v].plus(vector)
			}
		}
	}
	top := slices.MinFunc(at, func(a, b gridPoint) int { return cmp.Compare(a.y, b.y) }).y
	for v := range at {
		at[v].y -= top
	}
	// Outside lattices, a child may have the same sum as its parent.
	for _, e := range slices.Backward(g.edges) {
		at[e[1]].y = max(at[e[1]].y, at[e[0]].y+rowsPerLevel)
	}
	return at
}

// layeredStart keeps the order of the nodes in each layer, and centres the layers.
func (g *lineGraph) layeredStart(l *layout) []gridPoint {
	at, widths := make([]gridPoint, len(g.nodes)), make([]int32, len(l.layers))
	for _, n := range slices.Concat(l.layers...) {
		if v := slices.Index(l.nodes, n); v >= 0 {
			half := g.nodes[v].halfWidth/g.cell.x + 1
			at[v] = gridPoint{widths[n.layer] + half, int32(rowsPerLevel * n.layer)}
			widths[n.layer] += 2 * half
		}
	}
	for v, n := range l.nodes {
		at[v].x -= widths[n.layer] / 2
	}
	return at
}

// A searchRound anneals the best few placements. Its temperature falls, and its cost of a conflict rises.
type searchRound struct {
	placements, percent   int      // the percentage of the work
	temperature, conflict [2]int64 // at the start and at the end
}

var searchRounds = []searchRound{
	{24, 40, [2]int64{150, 30}, [2]int64{100, 300}},
	{6, 30, [2]int64{130, 20}, [2]int64{150, 500}},
	{2, 20, [2]int64{90, 10}, [2]int64{300, 1000}},
	{1, 10, [2]int64{20, 0}, [2]int64{1000, 1000}},
}

// Work is counted in units of about a nanosecond: what it takes to compare the boxes around two edges.
// A search does work in proportion to the square of the number of nodes and edges, up to maxLineWork.
const (
	lineWorkFactor                                    = 50_000
	workPerMove, workPerEdgeMeasured, workPerCrossing = 150, 40, 8
)

var maxLineWork int64 = 160_000_000 // tests lower it

// search returns the best placement that it finds.
func (g *lineGraph) search(r *run, l *layout) *placement {
	size := int64(len(g.nodes) + max(len(g.nodes), len(g.edges)))
	work := min(lineWorkFactor*size*size, maxLineWork)
	var best []*placement
	for i := range searchRounds[0].placements {
		rng := rand.New(rand.NewPCG(uint64(i), 0))
		if side := i % 3; side < len(g.irreducibles) {
			best = append(best, g.newPlacement(rng, g.additiveStart(rng, side)))
		} else {
			best = append(best, g.newPlacement(rng, g.layeredStart(l)))
		}
	}
	for _, round := range searchRounds {
		best = best[:round.placements]
		r.each("laying out", len(best), 1, func() func(int) {
			return func(i int) { best[i].anneal(r, round, work*int64(round.percent)/100/int64(len(best))) }
		})
		slices.SortStableFunc(best, func(a, b *placement) int { return cmp.Compare(a.cost, b.cost) })
	}
	return best[0]
}

// slopes is the number of directions to each side of the vertical that are told apart.
const slopes = 1024

// A placement is a position for each node, with what is needed to tell quickly how a move changes the cost.
type placement struct {
	*lineGraph
	rng        *rand.Rand
	at, pixels []gridPoint
	segments   []segment // the edges, in pixels
	cost, work int64     // the cost is that at the end of the last round

	temperature, conflictCost int64

	// Sums over the whole diagram.
	inDirection  [2 * slopes]int32 // how many edges have each
	ofSteepness  [slopes]int32
	directionSum int64 // their costs
	columnSum    int64

	// The nodes that are selected to move, their edges and their squares. Costs leave out what these have no part in.
	moving, movingEdges, movingSquares selection
	isMeasured                         bool // whether the next two are known
	shapeBefore, clashesBefore         int64
	compared                           []segment
}

// A selection is a list of distinct indexes.
type selection struct {
	list []int32
	has  []bool
}

func (s *selection) reset() {
	s.list = s.list[:0]
	clear(s.has)
}

func (s *selection) add(indexes []int32) {
	for _, i := range indexes {
		if !s.has[i] {
			s.has[i] = true
			s.list = append(s.list, i)
		}
	}
}

func (g *lineGraph) newPlacement(rng *rand.Rand, at []gridPoint) *placement {
	p := &placement{lineGraph: g, rng: rng, at: at, pixels: make([]gridPoint, len(at)), segments: make([]segment, len(g.edges))}
	p.moving.has = make([]bool, len(g.nodes))
	p.movingEdges.has = make([]bool, len(g.edges))
	p.movingSquares.has = make([]bool, len(g.squares))
	p.selectAll()
	p.addToSums(1)
	p.project()
	return p
}

func (p *placement) selectAll() { p.selectNodes(span(0, len(p.nodes)).members()) }

func (p *placement) selectNodes(groups ...[]int32) {
	p.isMeasured = false
	p.moving.reset()
	p.movingEdges.reset()
	p.movingSquares.reset()
	for _, group := range groups {
		p.moving.add(group)
	}
	for _, v := range p.moving.list {
		p.movingEdges.add(p.nodes[v].edges)
		p.movingSquares.add(p.nodes[v].squares)
	}
}

// vector returns an edge as a vector, downward.
func (p *placement) vector(e int32) gridPoint { return p.at[p.edges[e][1]].minus(p.at[p.edges[e][0]]) }

// directionShares is what the first edges of a direction pay, in tenths of its cost. That the
// later ones pay a little leads the search to empty a direction that few edges have.
var directionShares = [...]int64{10, 3, 2, 1, 1}

// addToSums adds the selection to the sums or, with sign -1, takes it out.
func (p *placement) addToSums(sign int32) {
	count := func(edges *int32, cost int64) {
		if others := min(*edges, *edges+sign); int(others) < len(directionShares) {
			p.directionSum += int64(sign) * directionShares[others] * cost / 10
		}
		*edges += sign
	}
	for _, e := range p.movingEdges.list {
		v := p.vector(e)
		slope := v.x * slopes / (magnitude(v.x) + v.y)
		count(&p.inDirection[slopes+slope], directionCost)
		count(&p.ofSteepness[magnitude(slope)], steepnessCost)
	}
	for _, v := range p.moving.list {
		p.columnSum += int64(sign * p.at[v].x)
	}
}

// project updates the pixels and segments of the selection.
func (p *placement) project() {
	for _, v := range p.moving.list {
		p.pixels[v] = gridPoint{p.at[v].x * p.cell.x, p.at[v].y * p.cell.y}
	}
	for _, e := range p.movingEdges.list {
		from, to := p.pixels[p.edges[e][0]], p.pixels[p.edges[e][1]]
		along := to.minus(from)
		length := int32(math.Sqrt(float64(along.dot(along)))) + 1
		p.segments[e] = segment{from, along, min(from.x, to.x), max(from.x, to.x), to.y, length}
	}
}

// shape returns the costs that are quick to find: of directions, lengths, squares and leaning.
func (p *placement) shape() int64 {
	p.work += int64(workPerMove + workPerEdgeMeasured*len(p.movingEdges.list))
	cost := p.directionSum + p.lean()
	var squaredLengths, flatness int64
	for _, e := range p.movingEdges.list {
		v := p.segments[e].along
		squaredLengths += v.dot(v)
		flatness += int64(max(0, 2*magnitude(v.x)-3*v.y))
		if rows := p.vector(e).y; rows < rowsPerLevel {
			cost += 3 * unevenCost
		} else if rows%rowsPerLevel != 0 {
			cost += unevenCost
		}
	}
	level := int64(rowsPerLevel * p.cell.y)
	cost += lengthCost*squaredLengths/(level*level) + flatCost*flatness/level
	for _, s := range p.movingSquares.list {
		if p.skew(p.squares[s], 0) != (gridPoint{}) {
			cost += skewSquareCost
		}
	}
	return cost
}

// skew returns how far a corner must move to make its square a parallelogram.
func (p *placement) skew(square [4]int32, corner int) gridPoint {
	return p.at[square[corner^1]].plus(p.at[square[corner^3]]).minus(p.at[square[corner^2]]).minus(p.at[square[corner]])
}

// lean returns the cost of not standing upright. It also holds the parts of a disconnected poset together.
func (p *placement) lean() (cost int64) {
	n := int64(len(p.nodes))
	offCentre := func(v int32) int64 { return n*int64(p.at[v].x) - p.columnSum } // in n-ths of a column
	for _, extremes := range p.extremes {
		var sum int64
		for _, v := range extremes {
			sum += offCentre(v)
		}
		cost += leanCost * magnitude(sum) / int64(len(extremes))
	}
	if maximal, minimal := p.extremes[0], p.extremes[1]; len(maximal) > 1 {
		for _, v := range maximal {
			cost += strayCost * magnitude(offCentre(v)) / n
			// A maximal node may sink towards its children, but has no other reason to leave the top row.
			if row := int64(p.at[v].y); row > 0 && len(p.nodes[v].edges) > 0 {
				cost += sunkCost * row
			} else {
				cost += offTopCost * magnitude(row)
			}
		}
		p.work += int64(workPerEdgeMeasured * len(maximal))
	} else if len(minimal) == 1 {
		cost += leanCost * n * int64(2*magnitude(p.at[maximal[0]].x-p.at[minimal[0]].x))
	}
	return cost
}

// clashes returns the costs of pairs: crossings, conflicts and overlapping labels. It may stop once they exceed most.
func (p *placement) clashes(most int64) (cost int64) {
	for _, v := range p.moving.list {
		cost += p.crowding(v)
	}
	if cost > most {
		return cost
	}
	p.compared = p.compared[:0]
	for e, s := range p.segments {
		if !p.movingEdges.has[e] {
			p.compared = append(p.compared, s)
		}
	}
	p.work += int64(len(p.segments) + len(p.moving.list)*len(p.compared))
	for _, v := range p.moving.list {
		at := p.pixels[v]
		for i := range p.compared {
			if s := &p.compared[i]; s.surrounds(at) {
				cost += p.nearness(s, at)
			}
		}
	}
	// Each moving edge meets all nodes, the edges that stay, and the moving edges before it.
	for _, e := range p.movingEdges.list {
		if cost > most {
			break
		}
		s := &p.segments[e]
		for _, at := range p.pixels {
			if s.surrounds(at) {
				cost += p.nearness(s, at)
			}
		}
		crossings, narrow := s.meets(p.compared, int64(leastNarrowness+len(p.edges)/edgesPerNarrowness))
		cost += p.crossingCost*crossings + narrowCost*narrow
		p.compared = append(p.compared, *s)
		p.work += int64(2*(len(p.nodes)+len(p.compared))) + workPerCrossing*crossings
	}
	return cost
}

// crowding returns the cost of the nodes near a moving node, but for the moving ones after it.
func (p *placement) crowding(v int32) (cost int64) {
	const gap = 6 // between labels
	a := &p.nodes[v]
	for w, at := range p.pixels {
		if p.moving.has[w] && int32(w) >= v {
			continue
		}
		b, apart := &p.nodes[w], at.minus(p.pixels[v])
		if apart.dot(apart) < minNodeDistance*minNodeDistance {
			// Each is in conflict with the other's edges. A flat price would pay for the crossings that merging them hides.
			cost += p.conflictCost * int64(2+len(a.edges)+len(b.edges)) / 2
		}
		overlap := a.halfWidth + b.halfWidth + gap - magnitude(apart.x)
		if overlap > 0 && apart.y < a.below+b.above+gap && -apart.y < a.above+b.below+gap {
			cost += overlapCost * int64(overlap) / int64(p.cell.x)
		}
	}
	p.work += int64(3 * len(p.nodes))
	return cost
}

// A segment is an edge in pixels, with the box around it. Its length is rounded up.
type segment struct {
	from, along                 gridPoint
	left, right, bottom, length int32
}

// surrounds reports whether a point is in the segment's box, or near it. Here and in meets, where the search
// spends most of its time, a&b < 0 tests that both are negative without a branch that is hard to predict.
func (s *segment) surrounds(at gridPoint) bool {
	return (s.from.y-goodClearance-at.y)&(at.y-s.bottom-goodClearance)&(s.left-goodClearance-at.x)&(at.x-s.right-goodClearance) < 0
}

// nearness returns the cost of a node beside an edge. Nodes at or beyond its ends are left to crowding.
func (p *placement) nearness(s *segment, at gridPoint) int64 {
	to := at.minus(s.from)
	area, length := magnitude(s.along.cross(to)), int64(s.length) // their quotient is the distance
	switch {
	case area >= goodClearance*length || s.along.dot(to) <= 0 || s.along.dot(to) >= s.along.dot(s.along):
		return 0
	case area >= minClearance*length:
		return p.crossingCost * (goodClearance*length - area) / (2 * (goodClearance - minClearance) * length) // up to half a crossing
	case area > 0:
		return p.conflictCost
	}
	return 2 * p.conflictCost // no larger grid would cure this
}

// meets counts the segments that cross this one, and those that cross or touch it at an angle whose sine is below 1/narrowness.
func (s segment) meets(others []segment, narrowness int64) (crossings, narrow int64) {
	for i := range others {
		t := &others[i]
		if (t.from.y-s.bottom)&(s.from.y-t.bottom)&(t.left-s.right-1)&(s.left-t.right-1) >= 0 {
			continue
		}
		// The lines meet at the fractions onS/whole of s and onT/whole of t.
		apart := t.from.minus(s.from)
		whole, onS, onT := s.along.cross(t.along), apart.cross(t.along), apart.cross(s.along)
		sign := whole>>63 | 1
		whole, onS, onT = sign*whole, sign*onS, sign*onT
		inside := min(onS, whole-onS, onT, whole-onT)
		crossings += int64(oneIf(inside > 0))
		narrow += int64(oneIf(inside >= 0) & oneIf(narrowness*whole < int64(s.length)*int64(t.length)))
	}
	return crossings, narrow
}

// A shift moves some nodes by a vector.
type shift struct {
	nodes []int32
	by    gridPoint
}

func (p *placement) translate(shifts []shift, sign int32) {
	for _, s := range shifts {
		for _, v := range s.nodes {
			p.at[v] = p.at[v].plus(s.by.times(sign))
		}
	}
}

// move makes some shifts of the selection or, with sign -1, takes them back.
func (p *placement) move(shifts []shift, sign int32) {
	p.addToSums(-1)
	p.translate(shifts, sign)
	p.addToSums(1)
	p.project()
}

// measure finds the costs of the selection, unless they are known.
func (p *placement) measure() {
	if !p.isMeasured {
		p.shapeBefore, p.clashesBefore = p.shape(), p.clashes(math.MaxInt64)
		p.isMeasured = true
	}
}

// try makes some shifts of the selection if parents stay above children, and the cost rises by no more than chance allows.
func (p *placement) try(shifts ...shift) {
	p.work += workPerMove
	p.translate(shifts, 1)
	breaksOrder := slices.ContainsFunc(p.movingEdges.list, func(e int32) bool { return p.vector(e).y <= 0 })
	p.translate(shifts, -1)
	if breaksOrder || shifts[0].by == (gridPoint{}) {
		return
	}
	p.measure()
	// The chance of a rise halves with each multiple of the temperature.
	rise := p.temperature*int64(bits.TrailingZeros64(p.rng.Uint64())) + p.rng.Int64N(p.temperature+1)
	allowed := p.shapeBefore + p.clashesBefore + rise
	p.move(shifts, 1)
	// A move seldom ends half of the clashes, so one that would have to is not worth counting them.
	if shape := p.shape(); shape+p.clashesBefore/2 <= allowed {
		if clashes := p.clashes(allowed - shape); shape+clashes <= allowed {
			p.shapeBefore, p.clashesBefore = shape, clashes
			return
		}
	}
	p.move(shifts, -1)
}

// anneal makes random moves until some work is done.
func (p *placement) anneal(r *run, round searchRound, work int64) {
	for p.work = 0; p.work < work; {
		r.check()
		now := func(ends [2]int64) int64 { return ends[0] + (ends[1]-ends[0])*p.work/work }
		p.temperature, p.conflictCost = now(round.temperature), now(round.conflict)
		anyOf(p.rng, lineMoves)(p, p.rng.Int32N(int32(len(p.nodes))))
	}
	p.conflictCost = round.conflict[1]
	p.selectAll()
	p.cost = p.shape() + p.clashes(math.MaxInt64)
}

func anyOf[T any](rng *rand.Rand, list []T) T { return list[rng.IntN(len(list))] }

// lineMoves are the kinds of move at a node, each as often as it is to be tried.
var lineMoves = []func(p *placement, v int32){
	(*placement).moveNode, (*placement).moveNode, (*placement).movePart,
	(*placement).moveFace, (*placement).moveFace, (*placement).moveFace, (*placement).moveFace,
	(*placement).swapNodes, (*placement).swapNodes, (*placement).changeVector,
}

func (p *placement) moveNode(v int32) { p.moveGroup([]int32{v}, v, p.anyNeighbour(v)) }

// movePart moves a node with a neighbour, a square or a cone.
func (p *placement) movePart(v int32) {
	n := &p.nodes[v]
	parts := [][]int32{anyOf(p.rng, n.cones[:])}
	if len(n.edges) > 0 {
		parts = append(parts, p.edges[anyOf(p.rng, n.edges)][:])
	}
	if len(n.squares) > 0 {
		parts = append(parts, p.squares[anyOf(p.rng, n.squares)][:])
	}
	p.moveGroup(anyOf(p.rng, parts), v, p.anyNeighbour(v))
}

// moveFace moves one end of an edge, and the same end of all edges that a run of parallelograms makes
// parallel to it. In a cube, these ends are a face.
func (p *placement) moveFace(v int32) {
	face, otherEnds := []int32{v}, []int32{p.anyNeighbour(v)}
	for at := 0; at < len(face) && otherEnds[0] != v; at++ {
		for _, s := range p.nodes[face[at]].squares {
			square := p.squares[s]
			end, other := slices.Index(square[:], face[at]), slices.Index(square[:], otherEnds[at])
			// Corner i is opposite to corner i^2.
			if other >= 0 && p.skew(square, 0) == (gridPoint{}) && !slices.Contains(face, square[other^2]) {
				face, otherEnds = append(face, square[other^2]), append(otherEnds, square[end^2])
			}
		}
	}
	p.moveGroup(face, v, otherEnds[0])
}

// swapNodes swaps a node with another, of the same row if a few draws find one.
func (p *placement) swapNodes(v int32) {
	const draws = 8
	w := v
	for i := 0; i < draws && (w == v || p.at[w].y != p.at[v].y); i++ {
		w = p.rng.Int32N(int32(len(p.nodes)))
	}
	apart := p.at[w].minus(p.at[v])
	p.selectNodes([]int32{v, w})
	p.try(shift{[]int32{v}, apart}, shift{[]int32{w}, apart.times(-1)})
}

// changeVector gives an irreducible a new vector, or swaps those of two. An additive diagram stays additive.
func (p *placement) changeVector(int32) {
	irreducibles := anyOf(p.rng, p.irreducibles[:])
	if len(irreducibles) == 0 {
		return
	}
	a, b := anyOf(p.rng, irreducibles), anyOf(p.rng, irreducibles)
	if p.rng.IntN(2) == 0 {
		p.moveGroup(a.cone, a.node, a.neighbour)
		return
	}
	difference := p.at[b.node].minus(p.at[b.neighbour]).minus(p.at[a.node].minus(p.at[a.neighbour]))
	p.selectNodes(a.cone, b.cone)
	p.try(shift{a.cone, difference}, shift{b.cone, difference.times(-1)})
}

// anyNeighbour returns a parent or a child of a node, or the node itself if it has neither.
func (p *placement) anyNeighbour(v int32) int32 {
	if len(p.nodes[v].edges) == 0 {
		return v
	}
	ends := p.edges[anyOf(p.rng, p.nodes[v].edges)]
	return ends[0] + ends[1] - v
}

// moveGroup tries a few shifts of a group that has v, which share the work of measuring it.
func (p *placement) moveGroup(group []int32, v, neighbour int32) {
	const tries = 4
	p.selectNodes(group)
	for range tries {
		p.try(shift{group, p.anyShift(v, neighbour)})
	}
}

// anyShift returns a shift of v that completes a parallelogram, or makes its edge to a neighbour like another edge,
// or else is a small step.
func (p *placement) anyShift(v, neighbour int32) gridPoint {
	rng := p.rng
	switch kind := rng.IntN(5); {
	case kind == 0 && len(p.nodes[v].squares) > 0:
		square := p.squares[anyOf(rng, p.nodes[v].squares)]
		return p.skew(square, slices.Index(square[:], v))
	case kind <= 2 && neighbour != v:
		model := p.vector(rng.Int32N(int32(len(p.edges))))
		if kind == 1 {
			model = p.vector(anyOf(rng, p.nodes[p.anyNeighbour(neighbour)].edges))
		}
		model.x *= anyOf(rng, []int32{1, 1, -1}) // or like its mirror image
		if v < neighbour {
			model = model.times(-1)
		}
		return p.at[neighbour].plus(model).minus(p.at[v])
	}
	return p.anyStep(anyOf(rng, []int32{1, 2, 4}), anyOf(rng, []int32{0, rowsPerLevel}))
}

// anyStep returns a vector of at most so many columns and rows.
func (p *placement) anyStep(columns, rows int32) gridPoint {
	return gridPoint{p.rng.Int32N(2*columns+1) - columns, p.rng.Int32N(2*rows+1) - rows}
}

// resolveConflicts moves each node that is in conflict, ever farther, and reports whether no conflict is left.
func (p *placement) resolveConflicts(r *run) bool {
	const tries, prohibitive = 40, 1 << 32
	p.temperature, p.conflictCost, p.work = 0, prohibitive, 0
	for _, columns := range [...]int32{1, 3, 8} {
		for v := range int32(len(p.nodes)) {
			r.check()
			node := []int32{v}
			p.selectNodes(node)
			p.measure()
			for i := 0; i < tries && p.clashesBefore >= prohibitive && p.work < maxLineWork/6; i++ {
				p.try(shift{node, p.anyStep(columns, 1)})
			}
		}
	}
	p.selectAll()
	return p.clashes(prohibitive) < prohibitive
}

// enlarge makes the cells of the grid a sixth larger.
func (p *placement) enlarge() {
	p.cell = p.cell.plus(gridPoint{p.cell.x / 6, p.cell.y / 6})
	p.selectAll()
	p.project()
}
