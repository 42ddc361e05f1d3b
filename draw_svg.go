package fca

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// The most that one picture holds.
const (
	maxDrawnConcepts = 2500
	maxDrawnEdges    = 40_000
	maxTooltipNames  = 1000
)

// Sizes in a picture, in pixels.
const (
	nodeRadius   = 7.0
	fontSize     = 12.0
	lineHeight   = 14.0
	labelPadding = 3.0
	labelGap     = 2.0 // between a node and its label
)

const svgStyle = `<style>
text{font:12px Helvetica,Arial,"Liberation Sans",sans-serif;text-anchor:middle;fill:#1b2430;white-space:pre}
.edge{fill:none;stroke:#5f6b7a;stroke-width:1.1;stroke-linejoin:round}
.edge:hover{stroke:#d1410c;stroke-width:2.5}
.attributes rect{fill:#dcebfb;stroke:#8fb4dd}
.objects rect{fill:#fff8e3;stroke:#d9c48a}
circle{fill:none;stroke:#1b2430;stroke-width:1.3}
.center circle{stroke:#d1410c;stroke-width:3}
.more text{font-style:italic;fill:#5f6b7a}
.more rect{fill:#fff}
</style>
`

// WriteSVG draws the Hasse diagram. Parents stand above their children, attributes above a node and objects
// below it. A node's upper half is blue if it introduces an attribute, and its lower half dark if it
// introduces an object. Its tooltip has its number, its support, and its intent and extent, up to 1,000
// names of each. In a part of a poset, a label such as "↓ 12" counts neighbours that are left out.
//
// A picture of more than 2,500 concepts or 40,000 edges is of no use, and is an error that wraps [ErrLimit].
// Draw a part instead, with the Center, Radius and Most of [DrawOptions].
func (p *Poset) WriteSVG(w io.Writer, opts *DrawOptions) error {
	v, err := newView(p, opts)
	if err != nil {
		return prefixed(err)
	}
	pic, err := newPicture(v)
	if err != nil {
		return prefixed(err)
	}
	return prefixed(buffered(w, pic.write))
}

// A picture is a view that has been laid out.
type picture struct {
	*view
	*layout
	boxes [][]labelBox // for each node
}

// A labelBox is some lines of text, centred above or below a node.
type labelBox struct {
	class              string
	lines              []string
	width, height, top float64 // the top is measured from the node's centre
}

func newPicture(v *view) (*picture, error) {
	var children [][]int32
	edges := 0
	for _, c := range v.concepts[:min(len(v.concepts), maxDrawnConcepts)] {
		children = append(children, v.children(int(c)).members())
		edges += len(children[len(children)-1])
	}
	if len(v.concepts) > maxDrawnConcepts || edges > maxDrawnEdges {
		return nil, fmt.Errorf("%w: a picture holds %d concepts and %d edges, and this one would have %d concepts and at least %d edges; "+
			"draw a part, with Center, Radius or Most in DrawOptions", ErrLimit, maxDrawnConcepts, maxDrawnEdges, len(v.concepts), edges)
	}
	pic, place := &picture{view: v}, positions(v.concepts, v.Len())
	nodes := make([]*layoutNode, len(v.concepts))
	for i, c := range v.concepts {
		children[i] = pick(place, children[i])
		nodes[i] = &layoutNode{concept: int(c), width: 2 * nodeRadius, above: nodeRadius, below: nodeRadius}
		pic.boxes = append(pic.boxes, v.stackLabels(nodes[i]))
	}
	pic.layout = newLayout(nodes, children)
	pic.place()
	return pic, nil
}

// stackLabels returns the labels of a node, and makes room for them.
func (v *view) stackLabels(n *layoutNode) (boxes []labelBox) {
	add := func(class string, lines []string, isAbove bool) {
		box := labelBox{class: class, lines: lines, height: float64(len(lines))*lineHeight + labelPadding}
		for _, line := range lines {
			box.width = max(box.width, textWidth(line)+2*labelPadding+2)
		}
		if len(lines) == 0 {
			return
		} else if isAbove {
			n.above += labelGap + box.height
			box.top = -n.above
		} else {
			box.top = n.below + labelGap
			n.below += labelGap + box.height
		}
		n.width, boxes = max(n.width, box.width), append(boxes, box)
	}
	attributes, objects := v.labels(n.concept)
	add("attributes", attributes, true)
	add("objects", objects, false)
	parents, children := v.hidden(n.concept)
	add("more", []string{"↑ " + strconv.Itoa(parents)}[:min(parents, 1)], true)
	add("more", []string{"↓ " + strconv.Itoa(children)}[:min(children, 1)], false)
	return boxes
}

// textWidth is about the width of a line in Helvetica. The picture has viewers fit the line to it, whatever their font.
func textWidth(line string) float64 {
	em := 0.0
	for _, c := range line {
		switch {
		case unicode.Is(unicode.Mn, c):
		case strings.ContainsRune("ijl'|", c):
			em += 0.23
		case strings.ContainsRune(" ftI!.,:;/\\[]", c):
			em += 0.28
		case strings.ContainsRune("r()-{}\"`*", c):
			em += 0.34
		case strings.ContainsRune("cksvxyzJ", c):
			em += 0.5
		case strings.ContainsRune("mMW%@…→", c) || c >= 0x2e80:
			em += 0.92
		case c == 'w' || c == '&' || c >= 0x2000 || unicode.IsUpper(c):
			em += 0.7
		default:
			em += 0.56
		}
	}
	return math.Ceil(em * fontSize)
}

func (pic *picture) write(w *bufio.Writer) error {
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f">`+"\n", pic.width, pic.height)
	w.WriteString(svgStyle + `<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	var path []byte
	for _, from := range pic.nodes {
		for _, next := range from.down {
			corners, to := pic.route(from, next)
			path = appendPath(path[:0], corners)
			fmt.Fprintf(w, `<path class="edge" id="e%d-%d" d="%s"/>`+"\n", from.concept, to.concept, path)
		}
	}
	for i := 0; i < len(pic.nodes) && !failed(w); i++ {
		pic.writeNode(w, pic.nodes[i], pic.boxes[i])
	}
	w.WriteString("</svg>\n")
	return nil
}

// appendPath appends the path through some corners, which it rounds.
func appendPath(path []byte, corners []point) []byte {
	add := func(command byte, p point) {
		path = strconv.AppendFloat(append(path, command), p.x, 'f', 1, 64)
		path = strconv.AppendFloat(append(path, ' '), p.y, 'f', 1, 64)
	}
	towards := func(from, to point) point {
		part := min(0.5, 20/math.Hypot(to.x-from.x, to.y-from.y))
		return point{from.x + part*(to.x-from.x), from.y + part*(to.y-from.y)}
	}
	add('M', corners[0])
	for at := 1; at < len(corners)-1; at++ {
		add('L', towards(corners[at], corners[at-1]))
		add('Q', corners[at])
		add(' ', towards(corners[at], corners[at+1]))
	}
	add('L', corners[len(corners)-1])
	return path
}

func (pic *picture) writeNode(w *bufio.Writer, n *layoutNode, boxes []labelBox) {
	c, class := pic.Concept(n.concept), "concept"
	if pic.Radius > 0 && n.concept == pic.Center {
		class += " center"
	}
	list := func(names Names, members Set) string {
		return escapeXML(printable(strings.Join(firstNames(names, members, maxTooltipNames+1), ", ")))
	}
	fmt.Fprintf(w, `<g class="%s" id="c%d" transform="translate(%.1f %.1f)"><title>concept %[2]d, support %[5]d&#10;intent: %s&#10;extent: %s</title>`+"\n",
		class, n.concept, n.x, n.y, c.Support(), list(pic.source.attributes, c.Intent()), list(pic.source.objects, c.Extent()))
	objects, attributes := pic.Introduces(n.concept)
	for sweep, fill := range []string{[]string{"#fff", "#39424e"}[min(objects.Len(), 1)], []string{"#fff", "#3d85d1"}[min(attributes.Len(), 1)]} {
		fmt.Fprintf(w, `<path d="M-%v 0A%[1]v %[1]v 0 0 %d %[1]v 0Z" fill="%[3]s"/>`, nodeRadius, sweep, fill)
	}
	fmt.Fprintf(w, `<circle r="%v"/>`+"\n", nodeRadius)
	for _, box := range boxes {
		fmt.Fprintf(w, `<g class="%s"><rect x="%v" y="%v" width="%v" height="%v" rx="3"/>`, box.class, -box.width/2, box.top, box.width, box.height)
		for at, line := range box.lines {
			fmt.Fprintf(w, `<text y="%v" textLength="%v" lengthAdjust="spacingAndGlyphs">%s</text>`,
				box.top+float64(at+1)*lineHeight-1.5, textWidth(line), escapeXML(line))
		}
		w.WriteString("</g>\n")
	}
	w.WriteString("</g>\n")
}
