package fca

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// This file arranges a picture. It chooses between a line diagram (draw_lines.go) and layers, makes the layers,
// and finds room for the labels.

// Beyond these sizes, layers read better than a line diagram. Tests lower them.
var (
	maxLineConcepts  = 150
	maxLineEdges     = 600
	maxLineCrossings = int64(20_000) // in the layers
)

// arrange places the nodes and labels: at the user's points, or as a line diagram, or else in layers.
func (pic *picture) arrange(r *run, edges int) {
	if pic.Points != nil {
		for _, n := range pic.nodes {
			n.x, n.y = pic.Points[n.concept].X, pic.Points[n.concept].Y
		}
		pic.placeLabels(r)
		return
	}
	pic.stackLabels()
	layers := newLayout(r, pic.nodes, pic.children)
	if edges > 0 && len(pic.nodes) <= maxLineConcepts && edges <= maxLineEdges && layers.crossings() <= maxLineCrossings && pic.arrangeLines(r, layers) {
		return
	}
	pic.stackLabels()
	layers.assignX(r)
	layers.assignY()
	pic.layers = layers
}

// arrangeLines makes a line diagram, and enlarges it until nodes keep clear of edges and the labels fit.
// It reports whether a few times were enough.
func (pic *picture) arrangeLines(r *run, layers *layout) bool {
	const maxEnlargements, maxToTidy = 8, 3 // in all, and just to give labels better places
	const smallPage = 640                   // in pixels; only so small a picture grows to uncover edges
	var best *placement
	if g := newLineGraph(layers, pic.children); len(g.squares) == 0 && layers.isFan() {
		const columnsPerRow = 8 // from the middle to an end; flatter edges would graze the nodes there
		at := g.layeredStart(layers)
		last := slices.MaxFunc(at, func(a, b gridPoint) int { return int(a.x - b.x) })
		g.cell.y = max(g.cell.y, g.cell.x*last.x/columnsPerRow)
		best = g.newPlacement(rand.New(rand.NewPCG(0, 0)), at)
	} else {
		best = g.search(r, layers)
	}
	for enlargements := range maxEnlargements {
		if best.resolveConflicts(r) {
			for i, n := range pic.nodes {
				n.x, n.y = float64(best.pixels[i].x), float64(best.pixels[i].y)
			}
			worst := pic.placeLabels(r)
			pic.fitPage()
			width, height := pic.size()
			isTidy := worst < coveredEdgeCost || worst < detachedCost && max(width, height) > smallPage
			if isTidy || worst < coveringCost && enlargements >= maxToTidy {
				return true
			}
		}
		best.enlarge()
	}
	return false
}

// isFan reports whether there is one node above one layer, and at most one below, as for a nominal scale.
// An even row is then the best diagram, and a search would only disturb it.
func (l *layout) isFan() bool {
	return len(l.layers) >= 2 && len(l.layers[0]) == 1 && len(l.nodes) == len(l.layers[1])+len(l.layers)-1 && len(l.layers) <= 3
}

// cellSize returns a cell such that a node with average labels fits in three columns and one level.
// A wide poset gets taller rows, or its edges would be flat, and a tall one gets columns up to half as wide again.
func cellSize(l *layout) gridPoint {
	const columnsPerNode, levelGap = 3, 24
	const nodesPerTallerRow, plainWidth = 12, 4 // rows grow by a column's width for so many nodes in a layer, beyond so many
	var width, height, widest int32
	inLayer := make([]int32, len(l.layers))
	for _, n := range l.nodes {
		width += int32(n.width)
		height += int32(n.above + n.below)
		inLayer[n.layer]++
		widest = max(widest, inLayer[n.layer])
	}
	n := int32(len(l.nodes))
	x := min(max(minCellWidth, width/n/columnsPerNode), maxCellWidth)
	y := max(minCellHeight, (height/n+levelGap)/rowsPerLevel, x+x*(widest-plainWidth)/nodesPerTallerRow)
	x = max(x, min(minCellWidth*int32(len(l.layers))/(widest+1), 3*minCellWidth/2))
	return gridPoint{x, min(y, maxCellHeight)}
}

// stackLabels centres the labels above and below their nodes, each beyond those before it, and tells the nodes their room.
func (pic *picture) stackLabels() {
	for i, n := range pic.nodes {
		n.width, n.above, n.below = 2*nodeRadius, nodeRadius, nodeRadius
		for at := range pic.boxes[i] {
			box := &pic.boxes[i][at]
			if box.isAbove {
				n.above += labelGap + box.height
				box.labelPlace = labelPlace{left: -box.width / 2, top: -n.above}
			} else {
				box.labelPlace = labelPlace{left: -box.width / 2, top: n.below + labelGap}
				n.below += labelGap + box.height
			}
			n.width = max(n.width, box.width)
		}
	}
}

// fitPage puts the page around all nodes, labels and bends.
func (pic *picture) fitPage() {
	var frames []frame
	for i, n := range pic.nodes {
		frames = append(frames, n.frame())
		for _, box := range pic.boxes[i] {
			frames = append(frames, box.frameAt(n, box.labelPlace))
		}
	}
	if pic.layers != nil {
		for _, layer := range pic.layers.layers {
			frames = append(frames, layer[0].frame(), layer[len(layer)-1].frame())
		}
	}
	if len(frames) > 0 {
		pic.page = frames[0]
	}
	for _, f := range frames {
		pic.page = pic.page.union(f)
	}
	pic.page = pic.page.grown(margin)
}

// Layers are made by the method of Sugiyama, Tagawa and Toda:
//
//  1. Put the concepts in horizontal layers, each below its parents.
//  2. Give each edge a bend in every layer that it passes, so that each segment joins two adjacent layers.
//  3. Order each layer so that few segments cross.
//  4. Move the nodes sideways, keeping that order, so that segments are short and long edges straight.
//  5. Route each edge, leaving out the corners that it does not need.
//
// Stages 3 and 4 improve the drawing in rounds. How many depends only on its size, so it is the same on every run.

// A layoutNode is a concept, or a bend of an edge.
type layoutNode struct {
	concept         int           // -1 for a bend
	layer, position int           // from the top, and from the left
	up, down        []*layoutNode // its neighbours in the adjacent layers
	barycentre      float64       // what a sweep sorts by

	width, above, below float64 // the room that it takes around its centre
	x, y                float64
}

func (n *layoutNode) isBend() bool  { return n.concept < 0 }
func (n *layoutNode) centre() Point { return Point{n.x, n.y} }
func (n *layoutNode) frame() frame  { return frame{n.x, n.y, n.x, n.y}.grown(nodeRadius) }

type layout struct {
	nodes         []*layoutNode // the concepts
	layers        [][]*layoutNode
	tops, bottoms []float64 // of the layers
	segments      int
	compared      int // the pairs of segments, for swaps
}

// The effort that goes into a layout. A stage has as many rounds as its work allows, counted in segments
// visited, so that small drawings are polished and large ones still come quickly.
const (
	sweepWork, maxSweeps    = 600_000, 480
	shiftWork, maxShifts    = 1_500_000, 60
	roundWork, minRounds    = 50, 4      // a round costs as much as so many segments more
	sweepsPerStart          = 12         // by then, sweeps have mostly stopped gaining
	swapSegments, maxPasses = 3000, 8    // only drawings with fewer segments get swaps, in so many passes
	swapWork                = 50_000_000 // and only until so many pairs of segments have been compared
)

// rounds returns how many rounds some work pays for.
func (l *layout) rounds(work int) int { return max(work/(l.segments+roundWork), minRounds) }

// newLayout does stages 1 to 3 for nodes that come parents first, given the children of each.
func newLayout(r *run, nodes []*layoutNode, children [][]int32) *layout {
	l := &layout{nodes: nodes}
	l.assignLayers(children)
	for i, parent := range nodes {
		r.check()
		for _, c := range children[i] {
			r.reserve(int64(nodes[c].layer-parent.layer) * sizeOf[layoutNode]())
			l.addEdge(parent, nodes[c])
		}
	}
	l.reduceCrossings(r)
	return l
}

func (l *layout) assignLayers(children [][]int32) {
	// Put each node as high as it can be: one layer below its lowest parent.
	parents, depth := make([]int, len(l.nodes)), 0
	for i, n := range l.nodes {
		depth = max(depth, n.layer+1)
		for _, c := range children[i] {
			l.nodes[c].layer = max(l.nodes[c].layer, n.layer+1)
			parents[c]++
		}
	}
	// With more children than parents, a node shortens more edges than it lengthens by going as low as it can.
	for i, n := range slices.Backward(l.nodes) {
		if len(children[i]) > parents[i] {
			n.layer = depth
			for _, c := range children[i] {
				n.layer = min(n.layer, l.nodes[c].layer-1)
			}
		}
	}
	l.layers = make([][]*layoutNode, depth)
	for _, n := range l.nodes {
		l.layers[n.layer] = append(l.layers[n.layer], n)
	}
}

// addEdge joins two concepts by a chain of segments, with a bend in each layer between them.
func (l *layout) addEdge(from, child *layoutNode) {
	for from != child {
		to := child
		if from.layer+1 < child.layer {
			to = &layoutNode{concept: -1, layer: from.layer + 1}
			l.layers[to.layer] = append(l.layers[to.layer], to)
		}
		from.down, to.up = append(from.down, to), append(to.up, from)
		l.segments++
		from = to
	}
}

// reduceCrossings sweeps down and up in turn, starts again from a random order now and then, and keeps the best.
func (l *layout) reduceCrossings(r *run) {
	sweeps := min(l.rounds(sweepWork), maxSweeps, 2*l.segments) // a few segments have few orders to try
	rng := rand.New(rand.NewPCG(1, 2))
	setPositions(l.layers...)
	best, fewest := cloneLayers(l.layers), l.crossings()
	for sweep := 0; sweep < sweeps && fewest > 0; sweep++ {
		r.check()
		if sweep > 0 && sweep%sweepsPerStart == 0 {
			for _, layer := range l.layers {
				rng.Shuffle(len(layer), func(i, j int) { layer[i], layer[j] = layer[j], layer[i] })
			}
			setPositions(l.layers...)
		}
		l.sweep(sweep%2 == 0)
		if l.segments < swapSegments && l.compared < swapWork {
			l.swapNeighbours(sweep%4 < 2) // on every other way down and up, to get out of a local minimum
		}
		if n := l.crossings(); n < fewest {
			best, fewest = cloneLayers(l.layers), n
		}
	}
	l.layers = best
	setPositions(l.layers...)
}

func cloneLayers(layers [][]*layoutNode) (clone [][]*layoutNode) {
	for _, layer := range layers {
		clone = append(clone, slices.Clone(layer))
	}
	return clone
}

// setPositions tells the nodes of some layers where they stand.
func setPositions(layers ...[]*layoutNode) {
	for _, layer := range layers {
		for position, n := range layer {
			n.position = position
		}
	}
}

// sweep sorts each layer in turn by the mean position of each node's neighbours in the layer sorted before it.
func (l *layout) sweep(downward bool) {
	for at := 1; at < len(l.layers); at++ {
		layer, before := l.layers[at], l.layers[at-1]
		if !downward {
			layer, before = l.layers[len(l.layers)-1-at], l.layers[len(l.layers)-at]
		}
		for _, n := range layer {
			neighbours := n.up
			if !downward {
				neighbours = n.down
			}
			sum := 0
			for _, other := range neighbours {
				sum += other.position
			}
			n.barycentre = float64(sum) / float64(len(neighbours))
			if len(neighbours) == 0 { // it stays about where it is
				n.barycentre = float64(n.position*len(before)) / float64(len(layer))
			}
		}
		slices.SortFunc(layer, func(a, b *layoutNode) int {
			return cmp.Or(cmp.Compare(a.barycentre, b.barycentre), a.position-b.position)
		})
		setPositions(layer)
	}
}

// swapNeighbours swaps nodes that stand side by side where that saves crossings or, if asked, costs none.
func (l *layout) swapNeighbours(onTies bool) {
	for pass, gained := 0, true; gained && pass < maxPasses; pass++ {
		gained = false
		for _, layer := range l.layers {
			for at := 1; at < len(layer); at++ {
				a, b := layer[at-1], layer[at]
				l.compared += len(a.up)*len(b.up) + len(a.down)*len(b.down)
				if gain := swapGain(a.up, b.up) + swapGain(a.down, b.down); gain > 0 || gain == 0 && onTies {
					layer[at-1], layer[at] = b, a
					a.position, b.position = at, at-1
					gained = gained || gain > 0
				}
			}
		}
	}
}

// swapGain returns how many crossings a swap saves, given the neighbours on one side of the left and right node.
// Two segments with different ends cross either before the swap or after it.
func swapGain(left, right []*layoutNode) (gain int) {
	for _, a := range left {
		for _, b := range right {
			gain += cmp.Compare(a.position, b.position)
		}
	}
	return gain
}

// crossings counts the pairs of segments that cross.
func (l *layout) crossings() (count int64) {
	for at := 1; at < len(l.layers); at++ {
		// Take the segments by their upper ends, from the left. Each crosses all those seen before, but for
		// those whose lower ends are not to the right of its own. A Fenwick tree counts the lower ends.
		tree, seen := make([]int32, len(l.layers[at])+1), 0
		for _, n := range l.layers[at-1] {
			for _, to := range n.down {
				count += int64(seen)
				for i := to.position + 1; i > 0; i &= i - 1 {
					count -= int64(tree[i])
				}
			}
			for _, to := range n.down {
				for i := to.position + 1; i < len(tree); i += i & -i {
					tree[i]++
				}
			}
			seen += len(n.down)
		}
	}
	return count
}

// Distances in a drawing, in pixels.
const (
	nodeGap, bendGap         = 28.0, 16.0 // between two concepts of a layer, and beside a bend
	minLayerGap, maxLayerGap = 44.0, 400.0
)

// assignX packs each layer around 0, and then shifts its nodes towards their neighbours, down and up in turn.
func (l *layout) assignX(r *run) {
	for _, layer := range l.layers {
		shiftLayer(layer, func(*layoutNode) (x, weight float64) { return 0, 1 })
	}
	for round := range min(l.rounds(shiftWork), maxShifts) {
		r.check()
		for at := range l.layers {
			if round%2 == 1 {
				at = len(l.layers) - 1 - at
			}
			shiftLayer(l.layers[at], (*layoutNode).meanOfNeighbours)
		}
	}
}

// meanOfNeighbours returns where a node's segments would be shortest, and their weight.
// A segment weighs double for each of its ends that is a bend, so that long edges stay straight.
func (n *layoutNode) meanOfNeighbours() (x, weight float64) {
	const ownWeight = 0.05 // keeps a node without edges where it is
	x, weight = ownWeight*n.x, ownWeight
	for _, neighbours := range [...][]*layoutNode{n.up, n.down} {
		for _, other := range neighbours {
			w := n.straightness() * other.straightness()
			x, weight = x+w*other.x, weight+w
		}
	}
	return x / weight, weight
}

// straightness is a node's factor in the weight of its segments.
func (n *layoutNode) straightness() float64 {
	if n.isBend() {
		return 2
	}
	return 1
}

// shiftLayer puts the nodes of a layer as near to their goals as their order and widths allow, by least squares.
//
// Pack the nodes tightly from the left, and then shift each. They do not overlap just if the shifts never
// fall from left to right. So this is isotonic regression, which is solved by pooling adjacent violators: a
// node that would shift less than those before it moves together with them, by their weighted mean.
func shiftLayer(layer []*layoutNode, goal func(*layoutNode) (x, weight float64)) {
	type pool struct {
		shift, weight float64
		first         int // the position of its first node
	}
	pools, packed := make([]pool, 0, len(layer)), make([]float64, len(layer))
	for at, n := range layer {
		if at > 0 {
			gap := nodeGap
			if n.isBend() || layer[at-1].isBend() {
				gap = bendGap
			}
			packed[at] = packed[at-1] + layer[at-1].width/2 + gap + n.width/2
		}
		x, weight := goal(n)
		p := pool{x - packed[at], weight, at}
		for last := len(pools) - 1; last >= 0 && pools[last].shift > p.shift; last-- {
			q := pools[last]
			p = pool{(p.shift*p.weight + q.shift*q.weight) / (p.weight + q.weight), p.weight + q.weight, q.first}
			pools = pools[:last]
		}
		pools = append(pools, p)
	}
	for at, n := range slices.Backward(layer) {
		if at < pools[len(pools)-1].first {
			pools = pools[:len(pools)-1]
		}
		n.x = packed[at] + pools[len(pools)-1].shift
	}
}

// assignY stacks the layers. Flat edges are hard to follow, so the gap above a layer grows with the
// root mean square of how far its segments go sideways.
func (l *layout) assignY() {
	const slope = 0.55 // of a typical segment
	y := 0.0
	for at, layer := range l.layers {
		var above, below, squares float64
		segments := 1.0 // never 0
		for _, n := range layer {
			above, below = max(above, n.above), max(below, n.below)
			for _, from := range n.up {
				squares += (n.x - from.x) * (n.x - from.x)
				segments++
			}
		}
		if at > 0 {
			y += math.Round(min(max(minLayerGap, slope*math.Sqrt(squares/segments)), maxLayerGap))
		}
		for _, n := range layer {
			n.y = y + above
		}
		l.tops, l.bottoms = append(l.tops, y), append(l.bottoms, y+above+below)
		y += above + below
	}
}

// route returns the corners of the edge that leaves a concept for the next node down.
// It starts and ends clear of the labels, and runs through no node and no label.
func (l *layout) route(from, next *layoutNode) (corners []Point) {
	// Going straight down through each layer is always safe. That takes two corners for each node of the chain.
	safe := []Point{{from.x, from.y + beyondLabels(from.below)}, {from.x, l.bottoms[from.layer]}}
	chain := []*layoutNode{from}
	to := next
	for ; to.isBend(); to = to.down[0] {
		safe = append(safe, Point{to.x, l.tops[to.layer]}, Point{to.x, l.bottoms[to.layer]})
		chain = append(chain, to)
	}
	safe = append(safe, Point{to.x, l.tops[to.layer]}, Point{to.x, to.y - beyondLabels(to.above)})
	chain = append(chain, to)

	// From each corner, go to the farthest that a straight line can reach.
	const reach = 16 // the most corners to look ahead, which keeps long edges cheap
	corners = []Point{safe[0]}
	for at := 0; at < len(safe)-1; {
		far := min(at+reach, len(safe)-1)
		for far > at+1 && !l.isFree(safe[at], safe[far], chain[at/2:far/2+1]) {
			far--
		}
		corners = append(corners, safe[far])
		at = far
	}
	return corners
}

// beyondLabels returns how far from a node's centre an edge ends, given the room that the node takes on that side.
func beyondLabels(room float64) float64 {
	if room > nodeRadius {
		return room
	}
	return 0
}

// isFree reports whether a line down from a to b keeps clear of all concepts but the edge's own, in the
// layers of some of its nodes. It gives up where it would have to look past many.
func (l *layout) isFree(a, b Point, chain []*layoutNode) bool {
	const clearance, maxNeighbours = 4.0, 12
	if b.Y <= a.Y {
		return a.X == b.X
	}
	xAt := func(y float64) float64 { return a.X + (b.X-a.X)*(min(max(y, a.Y), b.Y)-a.Y)/(b.Y-a.Y) }
	for _, own := range chain {
		layer := l.layers[own.layer]
		entry, exit := xAt(l.tops[own.layer]), xAt(l.bottoms[own.layer])
		// Look left and then right from the edge's own node, as far as the line goes in this layer.
		for _, direction := range [...]int{-1, 1} {
			for at := own.position + direction; 0 <= at && at < len(layer); at += direction {
				n := layer[at]
				left, right := n.x-n.width/2-clearance, n.x+n.width/2+clearance
				if direction < 0 && right < min(entry, exit) || direction > 0 && left > max(entry, exit) {
					break
				} else if (at-own.position)*direction > maxNeighbours {
					return false
				}
				top, bottom := n.y-n.above-clearance, n.y+n.below+clearance
				if !n.isBend() && top < b.Y && bottom > a.Y && min(xAt(top), xAt(bottom)) < right && max(xAt(top), xAt(bottom)) > left {
					return false
				}
			}
		}
	}
	return true
}

// A frame is a rectangle with upright sides.
type frame struct{ left, top, right, bottom float64 }

func frameAround(a, b Point) frame {
	return frame{min(a.X, b.X), min(a.Y, b.Y), max(a.X, b.X), max(a.Y, b.Y)}
}

func (f frame) grown(by float64) frame {
	return frame{f.left - by, f.top - by, f.right + by, f.bottom + by}
}

func (f frame) union(g frame) frame {
	return frame{min(f.left, g.left), min(f.top, g.top), max(f.right, g.right), max(f.bottom, g.bottom)}
}

func (f frame) overlaps(g frame) bool {
	return f.left < g.right && g.left < f.right && f.top < g.bottom && g.top < f.bottom
}

// covers reports whether a part of a straight edge is inside the frame.
func (f frame) covers(edge [2]Point) bool {
	a, b := edge[0], edge[1]
	if !f.overlaps(frameAround(a, b)) {
		return false
	}
	side := func(x, y float64) int { return cmp.Compare((b.X-a.X)*(y-a.Y), (b.Y-a.Y)*(x-a.X)) }
	return side(f.left, f.top) != side(f.right, f.bottom) || side(f.right, f.top) != side(f.left, f.bottom)
}

// A labelPlace is where a label may stand, measured from its node's centre.
type labelPlace struct {
	left, top  float64
	isDetached bool // it is so far that a line must lead to it
}

// What a place for a label costs. Its rank among the places of the label is added, which only breaks ties.
const (
	coveredEdgeCost = 12
	ambiguityCost   = 30 // another node is about as near to the label as its own
	detachedCost    = 1000
	coveringCost    = 1_000_000 // it covers a node or a label
)

// detachedGaps are the distances at which a label may stand if there is no room beside its node.
var detachedGaps = [...]float64{18, 36, 60}

// places returns where a label may stand, from the best place to the worst.
func (box *labelBox) places() (places []labelPlace) {
	const beside, diagonal = nodeRadius + labelGap, nodeRadius // from the node's centre to the label's side or corner
	// Here a label is below its node, and top is its nearer edge. One above it is the mirror image.
	add := func(left, top float64, isDetached bool) {
		if box.isAbove {
			top = -top - box.height
		}
		places = append(places, labelPlace{left, top, isDetached})
	}
	addPair := func(left, top float64, isDetached bool) {
		add(left, top, isDetached)
		add(-left-box.width, top, isDetached)
	}
	add(-box.width/2, beside, false)
	addPair(diagonal, diagonal, false)
	addPair(beside, labelGap/2, false)
	addPair(-diagonal, beside, false)
	addPair(beside+labelGap, -lineHeight/2, false)
	addPair(-box.width/4, beside, false)
	for _, gap := range detachedGaps {
		add(-box.width/2, beside+gap, true)
		addPair(gap, gap, true)
		addPair(beside+gap, labelGap/2, true)
		addPair(0, beside+gap, true)
	}
	return places
}

// placeLabels puts each label where it covers no node and no label, and as few edges as it can.
// It returns the cost of the worst place that a label had to take.
func (pic *picture) placeLabels(r *run) (worst int) {
	var labels []*labelSite
	var edges [][2]Point
	for i, n := range pic.nodes {
		for _, c := range pic.children[i] {
			edges = append(edges, [2]Point{n.centre(), pic.nodes[c].centre()})
		}
	}
	for i, n := range pic.nodes {
		r.check()
		for at := range pic.boxes[i] {
			labels = append(labels, pic.newLabelSite(n, &pic.boxes[i][at], edges))
		}
	}
	// At first a label would rather overlap another than leave its node, so that the other makes way if it can.
	for _, overlapping := range [...]int{detachedCost / 2, detachedCost / 2, coveringCost, coveringCost} {
		worst = 0
		for _, label := range labels {
			r.check()
			worst = max(worst, label.choose(labels, overlapping))
		}
	}
	return worst
}

// A labelSite is a label with its possible places, and what each costs whatever the other labels do.
type labelSite struct {
	*labelBox
	node         *layoutNode
	places       []labelPlace
	costs        []int
	reach, taken frame // around all places, and the one chosen
	isPlaced     bool
}

func (pic *picture) newLabelSite(n *layoutNode, box *labelBox, edges [][2]Point) *labelSite {
	site := &labelSite{labelBox: box, node: n, places: box.places(), reach: n.frame()}
	for _, place := range site.places {
		site.reach = site.reach.union(box.frameAt(n, place).grown(nodeRadius))
	}
	var nearEdges [][2]Point
	for _, edge := range edges {
		if site.reach.covers(edge) && len(nearEdges) < maxLineEdges { // among more, no place is better than another
			nearEdges = append(nearEdges, edge)
		}
	}
	nearNodes := slices.DeleteFunc(slices.Clone(pic.nodes), func(m *layoutNode) bool { return m == n || !site.reach.overlaps(m.frame()) })
	for rank, place := range site.places {
		f, cost := box.frameAt(n, place), rank
		if place.isDetached {
			cost += detachedCost
		}
		for _, edge := range nearEdges {
			if f.covers(edge) {
				cost += coveredEdgeCost
			}
		}
		for _, m := range nearNodes {
			if f.grown(labelGap).overlaps(m.frame()) {
				cost += coveringCost
				break
			} else if f.grown(nodeRadius).overlaps(m.frame()) {
				cost += ambiguityCost
			}
		}
		site.costs = append(site.costs, cost)
	}
	return site
}

// choose takes the cheapest place, given where the other labels are and what overlapping them costs, and returns its cost.
func (site *labelSite) choose(labels []*labelSite, overlapping int) int {
	var others []frame
	for _, other := range labels {
		if other != site && other.isPlaced && site.reach.overlaps(other.taken) {
			others = append(others, other.taken.grown(labelGap))
		}
	}
	least := math.MaxInt
	for i, place := range site.places {
		f, cost := site.frameAt(site.node, place), site.costs[i]
		if cost < least && slices.ContainsFunc(others, f.overlaps) {
			cost += overlapping
		}
		if cost < least {
			least, site.labelPlace, site.taken = cost, place, f
		}
	}
	site.isPlaced = true
	return least
}
