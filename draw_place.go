package fca

import "math"

// Distances in a drawing, in pixels.
const (
	margin      = 16.0
	nodeGap     = 28.0
	bendGap     = 16.0
	minLayerGap = 44.0
	maxLayerGap = 400.0
)

// place gives the nodes their coordinates.
func (l *layout) place() {
	for _, layer := range l.layers {
		settle(layer, func(*layoutNode) (float64, float64) { return 0, 1 })
	}
	for round := range min(max(1_500_000/(l.segments+50), 4), 60) {
		for at := range l.layers {
			if round%2 == 1 {
				at = len(l.layers) - 1 - at
			}
			settle(l.layers[at], (*layoutNode).pull)
		}
	}
	left, right := 0.0, 0.0
	for _, layer := range l.layers {
		for _, n := range layer {
			left, right = min(left, n.x-n.width/2), max(right, n.x+n.width/2)
		}
	}
	y := margin
	for _, layer := range l.layers {
		above, below, squares, edges := 0.0, 0.0, 0.0, 1.0
		for _, n := range layer {
			above, below, n.x = max(above, n.above), max(below, n.below), n.x-left+margin
			for _, from := range n.up {
				squares, edges = squares+(n.x-from.x)*(n.x-from.x), edges+1
			}
		}
		if len(l.tops) > 0 {
			y += math.Round(min(max(minLayerGap, 0.55*math.Sqrt(squares/edges)), maxLayerGap)) // flat edges are hard to follow
		}
		for _, n := range layer {
			n.y = y + above
		}
		l.tops, l.bottoms = append(l.tops, y), append(l.bottoms, y+above+below)
		y += above + below
	}
	l.width, l.height = math.Ceil(right-left+2*margin), math.Ceil(y+margin)
}

// pull returns where a node's edges would have it, and how strongly. Those with bends pull harder, to stay straight.
func (n *layoutNode) pull() (x, weight float64) {
	x, weight = 0.05*n.x, 0.05
	for _, neighbours := range [...][]*layoutNode{n.up, n.down} {
		for _, other := range neighbours {
			w := float64(int(1) << (oneIf(n.concept < 0) + oneIf(other.concept < 0)))
			x, weight = x+w*other.x, weight+w
		}
	}
	return x / weight, weight
}

// settle puts the nodes of a layer as near to their goals as their order and widths allow, by pooling
// neighbours that would overlap.
func settle(layer []*layoutNode, goal func(*layoutNode) (x, weight float64)) {
	type pool struct {
		shift, weight float64
		first         int
	}
	pools, packed := make([]pool, 0, len(layer)), make([]float64, len(layer))
	for at, n := range layer {
		if at > 0 {
			gap := nodeGap
			if n.concept < 0 || layer[at-1].concept < 0 {
				gap = bendGap
			}
			packed[at] = packed[at-1] + layer[at-1].width/2 + gap + n.width/2
		}
		x, weight := goal(n)
		p := pool{x - packed[at], weight, at}
		for last := len(pools) - 1; last >= 0 && pools[last].shift > p.shift; last-- {
			q := pools[last]
			p, pools = pool{(p.shift*p.weight + q.shift*q.weight) / (p.weight + q.weight), p.weight + q.weight, q.first}, pools[:last]
		}
		pools = append(pools, p)
	}
	for at := len(layer) - 1; at >= 0; at-- {
		if at < pools[len(pools)-1].first {
			pools = pools[:len(pools)-1]
		}
		layer[at].x = packed[at] + pools[len(pools)-1].shift
	}
}

type point struct{ x, y float64 }

// route returns the corners of the edge that leaves a concept for the next node down. It starts and ends
// clear of the labels, and runs through no node and no label.
func (l *layout) route(from, next *layoutNode) (corners []point, to *layoutNode) {
	// Straight down through each layer is always free. Corners that are not needed are left out.
	safe := []point{{from.x, from.y + from.below*float64(oneIf(from.below > nodeRadius))}, {from.x, l.bottoms[from.layer]}}
	chain := []*layoutNode{from}
	for to = next; to.concept < 0; to = to.down[0] {
		safe, chain = append(safe, point{to.x, l.tops[to.layer]}, point{to.x, l.bottoms[to.layer]}), append(chain, to)
	}
	safe = append(safe, point{to.x, l.tops[to.layer]}, point{to.x, to.y - to.above*float64(oneIf(to.above > nodeRadius))})
	chain = append(chain, to)

	const reach = 16 // the most corners to skip at once
	corners = safe[:1:1]
	for at := 0; at < len(safe)-1; {
		far := min(at+reach, len(safe)-1)
		for ; far > at+1 && !l.isFree(safe[at], safe[far], chain[at/2:far/2+1]); far-- {
		}
		corners, at = append(corners, safe[far]), far
	}
	return corners, to
}

// isFree reports whether a line down from a to b keeps clear of all concepts but the edge's own, in the
// layers of some of its nodes. It gives up where it would have to look past many.
func (l *layout) isFree(a, b point, chain []*layoutNode) bool {
	const clearance, look = 4.0, 12
	if b.y <= a.y {
		return a.x == b.x
	}
	xAt := func(y float64) float64 { return a.x + (b.x-a.x)*(min(max(y, a.y), b.y)-a.y)/(b.y-a.y) }
	for _, own := range chain {
		layer := l.layers[own.layer]
		entry, exit := xAt(l.tops[own.layer]), xAt(l.bottoms[own.layer])
		for _, step := range [...]int{-1, 1} {
			for at := own.place + step; 0 <= at && at < len(layer); at += step {
				n := layer[at]
				left, right := n.x-n.width/2-clearance, n.x+n.width/2+clearance
				if step < 0 && right < min(entry, exit) || step > 0 && left > max(entry, exit) {
					break
				} else if (at-own.place)*step > look {
					return false
				}
				top, bottom := n.y-n.above-clearance, n.y+n.below+clearance
				if n.concept >= 0 && top < b.y && bottom > a.y && min(xAt(top), xAt(bottom)) < right && max(xAt(top), xAt(bottom)) > left {
					return false
				}
			}
		}
	}
	return true
}
