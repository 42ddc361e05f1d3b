package fca

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// This file and draw_place.go lay out a Hasse diagram by the method of Sugiyama, Tagawa and Toda: put the
// nodes in layers, give each edge a bend in every layer that it passes, order the layers so that few edges
// cross, and then move the nodes sideways so that edges are short.

// A layoutNode is a concept, or a bend of an edge.
type layoutNode struct {
	concept      int // -1 for a bend
	layer, place int
	up, down     []*layoutNode // in the next layers
	key          float64

	width, above, below float64 // the room that it takes around its centre
	x, y                float64
}

type layout struct {
	nodes         []*layoutNode // the concepts
	layers        [][]*layoutNode
	tops, bottoms []float64 // of the layers
	width, height float64
	segments      int
}

// newLayout orders nodes that come parents first, given the children of each.
func newLayout(nodes []*layoutNode, children [][]int32) *layout {
	l := &layout{nodes: nodes}
	l.assignLayers(children)
	for i, parent := range nodes {
		for _, c := range children[i] {
			from := parent
			for from != nodes[c] {
				to := nodes[c]
				if from.layer+1 < to.layer {
					to = &layoutNode{concept: -1, layer: from.layer + 1}
					l.layers[to.layer] = append(l.layers[to.layer], to)
				}
				from.down, to.up, from = append(from.down, to), append(to.up, from), to
				l.segments++
			}
		}
	}
	l.reduceCrossings()
	return l
}

// assignLayers starts from the longest paths, and then moves each node the way that shortens its edges.
func (l *layout) assignLayers(children [][]int32) {
	nodes, depth := l.nodes, 0
	parents := invert(unbounded(), len(nodes), len(nodes), func(i int) []int32 { return children[i] })
	for i, n := range nodes {
		for _, p := range parents.at(i) {
			n.layer = max(n.layer, nodes[p].layer+1)
		}
		depth = max(depth, n.layer+1)
	}
	for i, n := range slices.Backward(nodes) {
		if len(children[i]) > len(parents.at(i)) {
			n.layer = depth
			for _, c := range children[i] {
				n.layer = min(n.layer, nodes[c].layer-1)
			}
		}
	}
	l.layers = make([][]*layoutNode, depth)
	for _, n := range nodes {
		l.layers[n.layer] = append(l.layers[n.layer], n)
	}
}

// reduceCrossings sweeps up and down from several starts, as many as the size allows, and keeps the best.
func (l *layout) reduceCrossings() {
	const sweepsPerStart = 12
	sweeps := min(max(600_000/(l.segments+50), 4), 40*sweepsPerStart, 2*l.segments)
	rng := rand.New(rand.NewPCG(1, 2)) // the same picture on every run
	l.number()
	best, fewest := cloneLayers(l.layers), l.crossings()
	for sweep := 0; sweep < sweeps && fewest > 0; sweep++ {
		if sweep > 0 && sweep%sweepsPerStart == 0 {
			for _, layer := range l.layers {
				rng.Shuffle(len(layer), func(i, j int) { layer[i], layer[j] = layer[j], layer[i] })
			}
			l.number()
		}
		l.sweep(sweep%2 == 0)
		if l.segments < 3000 {
			l.swapNeighbours(sweep%4 < 2)
		}
		if n := l.crossings(); n < fewest {
			best, fewest = cloneLayers(l.layers), n
		}
	}
	l.layers = best
	l.number()
}

func cloneLayers(layers [][]*layoutNode) (clone [][]*layoutNode) {
	for _, layer := range layers {
		clone = append(clone, slices.Clone(layer))
	}
	return clone
}

func (l *layout) number() {
	for _, layer := range l.layers {
		numberLayer(layer)
	}
}

func numberLayer(layer []*layoutNode) {
	for place, n := range layer {
		n.place = place
	}
}

// sweep sorts each layer by the mean place of the neighbours in the one before.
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
				sum += other.place
			}
			if n.key = float64(n.place*len(before)) / float64(len(layer)); len(neighbours) > 0 {
				n.key = float64(sum) / float64(len(neighbours))
			}
		}
		slices.SortFunc(layer, func(a, b *layoutNode) int { return cmp.Or(cmp.Compare(a.key, b.key), a.place-b.place) })
		numberLayer(layer)
	}
}

// swapNeighbours swaps nodes that stand side by side where that saves crossings or, if asked, costs none.
func (l *layout) swapNeighbours(onTies bool) {
	for pass, again := 0, true; again && pass < 8; pass++ {
		again = false
		for _, layer := range l.layers {
			for at := 1; at < len(layer); at++ {
				a, b := layer[at-1], layer[at]
				if gain := swapGain(a.up, b.up) + swapGain(a.down, b.down); gain > 0 || gain == 0 && onTies {
					layer[at-1], layer[at], a.place, b.place, again = b, a, at, at-1, again || gain > 0
				}
			}
		}
	}
}

// swapGain returns how many crossings a swap saves, given the neighbours on one side of the left and right node.
func swapGain(left, right []*layoutNode) (gain int) {
	for _, a := range left {
		for _, b := range right {
			gain += cmp.Compare(a.place, b.place)
		}
	}
	return gain
}

// crossings counts them with a Fenwick tree.
func (l *layout) crossings() (count int64) {
	for at := 1; at < len(l.layers); at++ {
		tree, seen := make([]int32, len(l.layers[at])+1), 0
		for _, n := range l.layers[at-1] {
			for _, to := range n.down {
				count += int64(seen)
				for i := to.place + 1; i > 0; i &= i - 1 {
					count -= int64(tree[i])
				}
			}
			for _, to := range n.down {
				for i := to.place + 1; i < len(tree); i += i & -i {
					tree[i]++
				}
			}
			seen += len(n.down)
		}
	}
	return count
}
