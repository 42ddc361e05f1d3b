package fca

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"
	"golang.org/x/text/unicode/norm"
)

// This file draws Hasse diagrams, from the exported methods of Poset and Step. A view chooses the concepts
// and their labels. For DOT that is all, as Graphviz does the rest. For SVG and TikZ, a picture measures the
// labels, has draw_lines.go or draw_layout.go place the nodes, and writes them out.

// A Point is a position in a picture, in pixels. Y grows downward.
type Point struct{ X, Y float64 }

// DrawOptions choose what a drawing shows. A nil *DrawOptions means the whole poset, with reduced labels.
type DrawOptions struct {
	// With a Radius, only the concepts within so many edges of concept Center are drawn, up or down.
	Center, Radius int

	// Most, unless 0, draws at most so many concepts: the nearest to Center if there is a Radius,
	// and among those, or else among all, the ones with the highest support.
	Most int

	// FullLabels shows each concept's whole intent and extent. By default an attribute stands only at
	// the highest concept that has it, and an object only at the lowest.
	FullLabels bool

	// Names is the most names in one label; the rest are counted. The default is 6.
	Names int

	// Points, unless nil, has a position for each concept of the poset, as from [Poset.Layout]. Edges are then
	// straight, and the picture is shifted to fit but not scaled: a node is 14 pixels wide, and about 70 from
	// the next. Labels overlap only where there is no room near their nodes. DOT leaves positions to Graphviz.
	Points []Point

	// Note, unless nil, returns a text to stand by a concept, such as its support or stability, or "" for none.
	// It may have several lines. It is called once for each concept that is drawn, on the caller's goroutine.
	Note func(concept int) string
}

// maxCoordinate bounds DrawOptions.Points, well within what viewers can show.
const maxCoordinate = 1e6

// The shape of a label: a long name takes a few lines, and is cut off after them.
const (
	defaultLabelNames = 6
	lineRunes         = 36
	linesPerName      = 3

	// titleRunes is the most of the name of a context or a relation. Graphviz refuses a string of over 16 KiB.
	titleRunes = linesPerName * lineRunes
)

// A view is the part of a poset that a drawing shows.
type view struct {
	*Poset
	DrawOptions
	shown Set
}

func newView(p *Poset, opts *DrawOptions) (*view, error) {
	v := &view{Poset: p}
	if opts != nil {
		v.DrawOptions = *opts
	}
	if v.Radius < 0 || v.Most < 0 || v.Names < 0 {
		return nil, fmt.Errorf("negative value in DrawOptions: Radius %d, Most %d, Names %d", v.Radius, v.Most, v.Names)
	}
	if v.Points != nil && len(v.Points) != p.Len() {
		return nil, fmt.Errorf("DrawOptions.Points has %d points, but there are %d concepts", len(v.Points), p.Len())
	}
	for c, at := range v.Points {
		if far := max(math.Abs(at.X), math.Abs(at.Y)); math.IsNaN(far) || far > maxCoordinate {
			return nil, fmt.Errorf("DrawOptions.Points[%d] is %v, but coordinates must be finite and within ±%.0f", c, at, maxCoordinate)
		}
	}
	v.Names = cmp.Or(v.Names, defaultLabelNames)
	v.Most = min(cmp.Or(v.Most, p.Len()), p.Len())
	if v.Radius == 0 {
		v.shown = span(0, v.Most) // concepts come by falling support
	} else if v.Center < 0 || v.Center >= p.Len() {
		return nil, fmt.Errorf("DrawOptions.Center is %d, but there are %d concepts", v.Center, p.Len())
	} else {
		v.shown = v.neighbourhood()
	}
	return v, nil
}

// neighbourhood returns the concepts within Radius of Center, or the nearest of them if they are more than Most.
func (v *view) neighbourhood() Set {
	// Search breadth first. A ring is the concepts at one distance, and is cut off where they become too many.
	near := NewSet(v.Center)
	ring := near
	for distance := 0; distance < v.Radius && ring.Len() > 0 && near.Len() < v.Most; distance++ {
		adjacent := bitset.New(uint(v.Len()))
		for c := range ring.All() {
			v.Parents(c).addTo(adjacent.Words())
			v.Children(c).addTo(adjacent.Words())
		}
		next := FromBitSet(adjacent).Difference(near).members()
		ring = setOfList(next[:min(len(next), v.Most-near.Len())])
		near = near.Union(ring)
	}
	return near
}

func (v *view) isCenter(c int) bool { return v.Radius > 0 && c == v.Center }

// shownChildren returns the children of a concept that are shown.
func (v *view) shownChildren(c int) Set { return v.Children(c).Intersection(v.shown) }

// hidden returns how many parents and children of a concept are not shown.
func (v *view) hidden(c int) (parents, children int) {
	if v.shown.Len() == v.Len() {
		return 0, 0
	}
	return v.Parents(c).Difference(v.shown).Len(), v.Children(c).Difference(v.shown).Len()
}

// labels returns the lines that stand above and below a concept.
func (v *view) labels(c int) (above, below []string) {
	objects, attributes := v.Introduces(c)
	if v.FullLabels {
		objects, attributes = v.Concept(c).Extent(), v.Concept(c).Intent()
	}
	return labelLines(v.Source().Attributes(), attributes, v.Names), labelLines(v.Source().Objects(), objects, v.Names)
}

// note returns the lines of a concept's note.
func (v *view) note(c int) (lines []string) {
	if v.Note != nil {
		for line := range strings.Lines(v.Note(c)) {
			lines = append(lines, wrapped(strings.TrimRight(line, "\r\n"))...)
		}
	}
	return lines
}

// firstNames returns the names of a set's members. If they are more than most, it returns the first and
// a count of the others. The count takes the place of a name, unless that would leave none.
func firstNames(names Names, members Set, most int) (list []string) {
	for i := range members.All() {
		if members.Len() > most && len(list) == max(most-1, 1) {
			return append(list, fmt.Sprintf("… %d more", members.Len()-len(list)))
		}
		list = append(list, names.At(i))
	}
	return list
}

// labelLines returns firstNames, with long names wrapped.
func labelLines(names Names, members Set, most int) (lines []string) {
	for _, name := range firstNames(names, members, most) {
		lines = append(lines, wrapped(name)...)
	}
	return lines
}

// wrapped returns the lines of a name. A line that goes on with it begins with "↳".
func wrapped(name string) (lines []string) {
	rest := []rune(printable(name))
	for line := 1; line < linesPerName && len(rest) > lineRunes; line++ {
		// Break at the last space in the second half of the line, or else within a word.
		end, next := lineRunes, lineRunes
		for at := lineRunes / 2; at <= lineRunes; at++ {
			if rest[at] == ' ' {
				end, next = at, at+1
			}
		}
		lines = append(lines, string(rest[:end]))
		rest = append([]rune("↳ "), rest[next:]...)
	}
	return append(lines, shortened(string(rest), lineRunes))
}

// shortened cuts a name off at so many characters, of which the last is then "…".
func shortened(name string, most int) string {
	if runes := []rune(name); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return name
}

// printable replaces what a drawing cannot show by spaces: control characters, and two that XML forbids.
func printable(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) || c == '\ufffe' || c == '\uffff' {
			return ' '
		}
		return c
	}, name)
}

// The most that one picture holds.
const (
	maxDrawnConcepts = 2500
	maxDrawnEdges    = 40_000
	maxTooltipNames  = 1000
	drawPartAdvice   = "draw a part, with Center, Radius or Most in DrawOptions"
)

// Sizes in a picture, in pixels.
const (
	margin       = 16.0
	nodeRadius   = 7.0
	fontSize     = 12.0
	lineHeight   = 14.0
	labelPadding = 3.0
	labelGap     = 2.0 // between a node and its label
	labelBorder  = 1.0
	baselineRise = 1.5  // from the bottom of a line of text
	cornerRadius = 20.0 // of an edge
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
.more rect,.note rect{fill:#fff}
.note text{fill:#a23208}
rect[rx]{fill-opacity:.85}
line{stroke:#1b2430;stroke-dasharray:1.5 2}
</style>
`

// Layout returns the position of each concept in the picture that [Poset.WriteSVG] draws by default. Parents
// are strictly above their children. Change the positions and pass them as [DrawOptions].Points, or draw them yourself.
//
// Up to 150 concepts and 600 covers, they make a line diagram: straight edges have few directions and few
// crossings, and stay 12 pixels from the centres of other nodes. Long names spread the nodes. The search takes
// about a tenth of a second, or a few for the densest posets, and its result is the same on every run and machine.
//
// A larger poset, or one too dense for that clearance, is placed in layers. There WriteSVG bends the edges, as
// straight ones may touch other nodes. More than 2,500 concepts or 40,000 covers are an error that wraps [ErrLimit].
func (p *Poset) Layout(ctx context.Context, opts *Options) ([]Point, error) {
	pic, err := newPicture(ctx, p, nil, opts)
	if err != nil {
		return nil, err
	}
	points := make([]Point, len(pic.nodes))
	for c, n := range pic.nodes {
		points[c] = pic.onPage(n.centre())
	}
	return points, nil
}

// WriteSVG draws the Hasse diagram, as [Poset.Layout] describes. Parents stand above their children, attributes
// above a node and objects below it. A node's upper half is blue if it introduces an attribute, and its lower half
// dark if it introduces an object. Its tooltip has its number, its support, and its intent and extent, up to 1,000
// names of each. In a part of a poset, a label such as "↓ 12" counts neighbours that are left out.
//
// A picture of more than 2,500 concepts or 40,000 edges is of no use, and is an error that wraps [ErrLimit].
// Draw a part instead, with the Center, Radius and Most of [DrawOptions].
func (p *Poset) WriteSVG(w io.Writer, opts *DrawOptions) error {
	pic, err := newPicture(context.Background(), p, opts, nil)
	if err != nil {
		return err
	}
	return prefixed(buffered(w, pic.writeSVG))
}

// A picture is a view that has been laid out. It numbers only the concepts that are shown.
type picture struct {
	*view
	nodes    []*layoutNode
	children [][]int32    // of each node
	boxes    [][]labelBox // of each node
	layers   *layout      // which routes the edges, or nil if they are straight
	page     frame
}

// A labelBox is some lines of text by a node.
type labelBox struct {
	class         string
	lines         []string
	isAbove       bool
	width, height float64
	labelPlace
}

func (box *labelBox) frameAt(n *layoutNode, place labelPlace) frame {
	left, top := n.x+place.left, n.y+place.top
	return frame{left, top, left + box.width, top + box.height}
}

// leader returns the ends of the line from a node to its detached label, measured from the node's centre.
func (box *labelBox) leader() (from, to Point) {
	to = Point{min(max(0, box.left), box.left+box.width), min(max(0, box.top), box.top+box.height)}
	part := nodeRadius / math.Hypot(to.X, to.Y)
	return Point{part * to.X, part * to.Y}, to
}

func newPicture(ctx context.Context, p *Poset, draw *DrawOptions, opts *Options) (*picture, error) {
	v, err := newView(p, draw)
	if err != nil {
		return nil, prefixed(err)
	}
	return execute(ctx, opts, func(r *run) *picture {
		pic, concepts := &picture{view: v}, v.shown.members()
		edges := 0
		for i := 0; i < len(concepts) && len(concepts) <= maxDrawnConcepts && edges <= maxDrawnEdges; i++ {
			r.check()
			pic.children = append(pic.children, v.shownChildren(int(concepts[i])).members())
			edges += len(pic.children[i])
		}
		if len(concepts) > maxDrawnConcepts || edges > maxDrawnEdges {
			excess := strconv.Itoa(len(concepts)) + " concepts"
			if edges > maxDrawnEdges {
				excess += " and more edges"
			}
			r.fail(fmt.Errorf("fca: %w: a picture holds %d concepts and %d edges, and this one would have %s; %s",
				ErrLimit, maxDrawnConcepts, maxDrawnEdges, excess, drawPartAdvice))
		}
		nodeOf := positions(concepts, v.Len())
		for i, c := range concepts {
			r.check()
			translate(pic.children[i], nodeOf)
			pic.nodes = append(pic.nodes, &layoutNode{concept: int(c)})
			pic.boxes = append(pic.boxes, v.labelBoxes(int(c)))
		}
		pic.arrange(r, edges)
		pic.fitPage()
		return pic
	})
}

// labelBoxes returns the labels of a concept, not yet placed.
func (v *view) labelBoxes(c int) (boxes []labelBox) {
	add := func(class string, isAbove bool, lines ...string) {
		if len(lines) == 0 {
			return
		}
		box := labelBox{class: class, lines: lines, isAbove: isAbove, height: float64(len(lines))*lineHeight + labelPadding}
		for _, line := range lines {
			box.width = max(box.width, textWidth(line)+2*(labelPadding+labelBorder))
		}
		boxes = append(boxes, box)
	}
	attributes, objects := v.labels(c)
	add("attributes", true, attributes...)
	add("objects", false, objects...)
	add("note", false, v.note(c)...)
	parents, children := v.hidden(c)
	if parents > 0 {
		add("more", true, "↑ "+strconv.Itoa(parents))
	}
	if children > 0 {
		add("more", false, "↓ "+strconv.Itoa(children))
	}
	return boxes
}

// onPage measures a point from the top left corner of the page.
func (pic *picture) onPage(p Point) Point { return Point{p.X - pic.page.left, p.Y - pic.page.top} }

// size returns the width and height of the page.
func (pic *picture) size() (width, height float64) {
	return math.Ceil(pic.page.right - pic.page.left), math.Ceil(pic.page.bottom - pic.page.top)
}

// eachEdge visits the edges, each with its two concepts and its corners on the page.
func (pic *picture) eachEdge(visit func(parent, child int, corners []Point)) {
	for i, from := range pic.nodes {
		for at, c := range pic.children[i] {
			corners := []Point{from.centre(), pic.nodes[c].centre()}
			if pic.layers != nil {
				corners = pic.layers.route(from, from.down[at])
			}
			for k, corner := range corners {
				corners[k] = pic.onPage(corner)
			}
			visit(from.concept, pic.nodes[c].concept, corners)
		}
	}
}

// textWidth is about the width of a line in Helvetica. The picture has viewers fit the line to it, whatever their font.
func textWidth(line string) float64 {
	const firstSymbol, firstIdeograph = '\u2000', '\u2e80'
	em := 0.0 // in units of the font's size
	for _, c := range line {
		switch {
		case unicode.Is(unicode.Mn, c): // an accent stands on the letter before it
		case strings.ContainsRune("ijl'|", c):
			em += 0.23
		case strings.ContainsRune(" ftI!.,:;/\\[]", c):
			em += 0.28
		case strings.ContainsRune("r()-{}\"`*", c):
			em += 0.34
		case strings.ContainsRune("cksvxyzJ", c):
			em += 0.5
		case strings.ContainsRune("mMW%@…→", c) || c >= firstIdeograph:
			em += 0.92
		case c == 'w' || c == '&' || c >= firstSymbol || unicode.IsUpper(c):
			em += 0.7
		default:
			em += 0.56
		}
	}
	return math.Ceil(em * fontSize)
}

// writeSVG writes the edges first, so that nodes and labels cover their ends.
func (pic *picture) writeSVG(w *bufio.Writer) error {
	width, height := pic.size()
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f">`+"\n", width, height)
	w.WriteString(svgStyle + `<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	var path []byte
	pic.eachEdge(func(parent, child int, corners []Point) {
		path = appendPath(path[:0], corners)
		fmt.Fprintf(w, `<path class="edge" id="e%d-%d" d="%s"/>`+"\n", parent, child, path)
	})
	for i := 0; i < len(pic.nodes) && !failed(w); i++ {
		pic.writeNode(w, pic.nodes[i], pic.boxes[i])
	}
	w.WriteString("</svg>\n")
	return nil
}

// appendPath appends the path through some corners, which it rounds.
func appendPath(path []byte, corners []Point) []byte {
	add := func(command byte, p Point) {
		path = strconv.AppendFloat(append(path, command), p.X, 'f', 1, 64)
		path = strconv.AppendFloat(append(path, ' '), p.Y, 'f', 1, 64)
	}
	// towards returns where the curve around a corner ends, at most half way to the next.
	towards := func(from, to Point) Point {
		part := min(0.5, cornerRadius/math.Hypot(to.X-from.X, to.Y-from.Y))
		return Point{from.X + part*(to.X-from.X), from.Y + part*(to.Y-from.Y)}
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
	class := "concept"
	if pic.isCenter(n.concept) {
		class += " center"
	}
	list := func(names Names, members Set) string {
		return escapeXML(printable(strings.Join(firstNames(names, members, maxTooltipNames+1), ", ")))
	}
	c, at := pic.Concept(n.concept), pic.onPage(n.centre())
	fmt.Fprintf(w, `<g class="%s" id="c%d" transform="translate(%.1f %.1f)"><title>concept %[2]d, support %[5]d&#10;intent: %s&#10;extent: %s</title>`+"\n",
		class, n.concept, at.X, at.Y, c.Support(), list(pic.Source().Attributes(), c.Intent()), list(pic.Source().Objects(), c.Extent()))
	// An arc with the sweep flag 0 is the lower half of the node, and with 1 the upper.
	writeHalf := func(sweep int, introduced Set, fill string) {
		if introduced.Len() == 0 {
			fill = "#fff"
		}
		fmt.Fprintf(w, `<path d="M-%v 0A%[1]v %[1]v 0 0 %d %[1]v 0Z" fill="%[3]s"/>`, nodeRadius, sweep, fill)
	}
	objects, attributes := pic.Introduces(n.concept)
	writeHalf(0, objects, "#39424e")
	writeHalf(1, attributes, "#3d85d1")
	fmt.Fprintf(w, `<circle r="%v"/>`+"\n", nodeRadius)
	for _, box := range boxes {
		if box.isDetached {
			from, to := box.leader()
			fmt.Fprintf(w, `<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f"/>`, from.X, from.Y, to.X, to.Y)
		}
		fmt.Fprintf(w, `<g class="%s"><rect x="%v" y="%v" width="%v" height="%v" rx="3"/>`, box.class, box.left, box.top, box.width, box.height)
		for at, line := range box.lines {
			fmt.Fprintf(w, `<text x="%v" y="%v" textLength="%v" lengthAdjust="spacingAndGlyphs">%s</text>`,
				box.left+box.width/2, box.top+float64(at+1)*lineHeight-baselineRise, textWidth(line), escapeXML(line))
		}
		w.WriteString("</g>\n")
	}
	w.WriteString("</g>\n")
}

// tikzStart opens a picture whose unit is a pixel of the SVG, and whose styles are there to be edited.
const tikzStart = `% A line diagram. It needs \usepackage{tikz}. Move a coordinate, and its edges and labels follow.
\begin{tikzpicture}[x=0.75pt, y=-0.75pt,
  edge/.style={draw=black!65, line width=0.6pt},
  outline/.style={draw=black, line width=0.8pt},
  center/.style={draw=red!80!black, line width=2pt},
  leader/.style={draw=black, densely dotted},
  box/.style={font=\fontsize{9}{10.5}\selectfont\sffamily, align=center, inner sep=0pt, rounded corners=2pt,
    fill=white, fill opacity=0.85, text opacity=1},
  attributes/.style={box, fill=cyan!60!blue!15, draw=cyan!60!blue!50},
  objects/.style={box, fill=yellow!70!orange!12, draw=yellow!40!brown!70},
  note/.style={box, text=red!60!black},
  more/.style={box, text=black!65}]
% Any other character, by the halves of its hexadecimal code. XeTeX and LuaTeX take it from the font; pdfTeX shows the code.
\providecommand{\fcachar}[2]{\ifdefined\Umathcode\symbol{"#1#2}\else\scalebox{0.5}{\shortstack{#1\\#2}}\fi}
`

// The most that TeX holds: no length is above 16,383 points, and its memory is fixed.
const (
	maxTikZPixels = 21_000
	maxTikZItems  = 2500 // nodes, corners of edges, and lines of labels
)

// WriteTikZ writes the picture of [Poset.WriteSVG] as a tikzpicture, to be read with \input by a LaTeX document that uses
// the package tikz. Coordinate c3 is concept 3. Names stay text, and the file is ASCII. With pdflatex, a character other
// than a Latin or Greek letter or a common sign appears as its code; xelatex and lualatex take it from the document's font.
//
// A picture too large for TeX, such as one of more than 21,000 pixels, is an error that wraps [ErrLimit].
func (p *Poset) WriteTikZ(w io.Writer, opts *DrawOptions) error {
	pic, err := newPicture(context.Background(), p, opts, nil)
	if err != nil {
		return err
	}
	items := len(pic.nodes)
	pic.eachEdge(func(_, _ int, corners []Point) { items += len(corners) })
	for _, box := range slices.Concat(pic.boxes...) {
		items += len(box.lines)
	}
	if width, height := pic.size(); max(width, height) > maxTikZPixels || items > maxTikZItems {
		return fmt.Errorf("fca: %w: TeX holds a picture of %d pixels with %d nodes, corners of edges and lines of text, and this one would be %.0f by %.0f with %d; %s",
			ErrLimit, maxTikZPixels, maxTikZItems, width, height, items, drawPartAdvice)
	}
	return prefixed(buffered(w, pic.writeTikZ))
}

func (pic *picture) writeTikZ(w *bufio.Writer) error {
	w.WriteString(tikzStart)
	for _, n := range pic.nodes {
		at := pic.onPage(n.centre())
		fmt.Fprintf(w, "\\coordinate (c%d) at (%.1f,%.1f);\n", n.concept, at.X, at.Y)
	}
	pic.eachEdge(func(parent, child int, corners []Point) {
		fmt.Fprintf(w, `\draw[edge] (c%d)`, parent)
		if pic.layers != nil {
			for _, at := range corners {
				fmt.Fprintf(w, " -- (%.1f,%.1f)", at.X, at.Y)
			}
		}
		fmt.Fprintf(w, " -- (c%d);\n", child)
	})
	for i, n := range pic.nodes {
		pic.writeTikZNode(w, n.concept, pic.boxes[i])
	}
	w.WriteString("\\end{tikzpicture}%\n")
	return nil
}

func (pic *picture) writeTikZNode(w *bufio.Writer, c int, boxes []labelBox) {
	fmt.Fprintf(w, "\\fill[white] (c%d) circle (%v);\n", c, nodeRadius)
	objects, attributes := pic.Introduces(c)
	if objects.Len() > 0 {
		fmt.Fprintf(w, "\\fill[black!75] (c%d) +(%v,0) arc (0:180:%[2]v);\n", c, nodeRadius)
	}
	if attributes.Len() > 0 {
		fmt.Fprintf(w, "\\fill[cyan!60!blue!80] (c%d) +(%v,0) arc (0:-180:%[2]v);\n", c, nodeRadius)
	}
	style := "outline"
	if pic.isCenter(c) {
		style = "center"
	}
	fmt.Fprintf(w, "\\draw[%s] (c%d) circle (%v);\n", style, c, nodeRadius)
	for _, box := range boxes {
		if box.isDetached {
			from, to := box.leader()
			fmt.Fprintf(w, "\\draw[leader] (c%d) +(%.1f,%.1f) -- +(%.1f,%.1f);\n", c, from.X, from.Y, to.X, to.Y)
		}
		var lines []string
		for _, line := range box.lines {
			lines = append(lines, `\strut{}`+escapeTeX(line)) // it evens the lines, and keeps \\ from taking a [ or *
		}
		fmt.Fprintf(w, "\\path[%s] (c%d) ++(%v,%v) rectangle node[%[1]s, draw=none, fill=none] {%[5]s} +(%v,%v);\n",
			box.class, c, box.left, box.top, strings.Join(lines, `\\`), box.width, box.height)
	}
}

// texSigns has the mathematical signs and Greek letters that LaTeX knows without a package, and texWords its other signs and letters.
var (
	texSigns = texCommands(`≥geq ≤leq ≠neq ≈approx ∃exists ∀forall ¬neg ⊓sqcap ⊔sqcup ∧wedge ∨vee ∩cap ∪cup ∈in ⊂subset ⊃supset ⊆subseteq
		⊇supseteq ⊤top ⊥bot ∅emptyset ∞infty ±pm ×times ·cdot →rightarrow ←leftarrow ↑uparrow ↓downarrow ↳hookrightarrow ⟨langle ⟩rangle
		αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu νnu ξxi πpi ρrho σsigma ςvarsigma τtau υupsilon
		φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega`)
	texWords = texCommands(`…dots –textendash —textemdash ‘textquoteleft ’textquoteright “textquotedblleft ”textquotedblright
		ßss æae ÆAE œoe ŒOE øo ØO łl ŁL ıi %% && ##`)
	texAccents = texCommands("\u0300` \u0301' \u0302^ \u0303~ \u0304= \u0306u \u0307. \u0308\" \u030ar \u030bH \u030cv \u0323d \u0327c")
)

// texCommands reads words that are each a character and the name of its command.
func texCommands(list string) map[rune]string {
	commands := map[rune]string{}
	for _, word := range strings.Fields(list) {
		c, size := utf8.DecodeRuneInString(word)
		commands[c] = `\` + word[size:]
	}
	return commands
}

// escapeTeX returns ASCII that LaTeX prints as the given line.
func escapeTeX(line string) string {
	var text strings.Builder
	for _, c := range norm.NFC.String(line) {
		parts := []rune(norm.NFD.String(string(c)))
		switch {
		case texSigns[c] != "":
			text.WriteString(`\ensuremath{{` + texSigns[c] + `}}`)
		case texWords[c] != "":
			text.WriteString("{" + texWords[c] + "}")
		case strings.ContainsRune("\\{}$_^~<>|\"`", c): // only the typewriter font is sure to have these
			fmt.Fprintf(&text, `\texttt{\symbol{%d}}`, c)
		case strings.ContainsRune("-',", c): // two of these would make a dash or a quotation mark
			text.WriteString(string(c) + "{}")
		case c <= unicode.MaxASCII:
			text.WriteRune(c)
		case len(parts) == 2 && parts[0] <= unicode.MaxASCII && unicode.IsLetter(parts[0]) && texAccents[parts[1]] != "":
			fmt.Fprintf(&text, "%s{%c}", texAccents[parts[1]], parts[0])
		default:
			fmt.Fprintf(&text, `\fcachar{%02X}{%02X}`, c>>8, c&0xff)
		}
	}
	return text.String()
}

const dotDefaults = `	node [shape=box, margin=0.02, height=0.2, fontname="Helvetica", fontsize=11];
	edge [dir=back, arrowsize=0.6];
`

// WriteDOT writes the Hasse diagram for Graphviz. Node "c3" is concept 3, with its support, its attributes
// and its objects. An edge leads from a parent to a child.
func (p *Poset) WriteDOT(w io.Writer, opts *DrawOptions) error {
	v, err := newView(p, opts)
	if err != nil {
		return prefixed(err)
	}
	return prefixed(buffered(w, func(w *bufio.Writer) error {
		w.WriteString("digraph concepts {\n" + dotDefaults)
		v.writeDOT(w, "", 0)
		w.WriteString("}\n")
		return nil
	}))
}

// writeDOT writes the nodes and edges of a context's concepts, whose ids begin with first.
func (v *view) writeDOT(w *bufio.Writer, context string, first int) {
	for c := range v.shown.All() {
		if failed(w) {
			return
		}
		attributes, objects := v.labels(c)
		head := fmt.Sprintf("%s#%d (%d)", context, c, v.Concept(c).Support())
		if parents, children := v.hidden(c); parents+children > 0 {
			head += fmt.Sprintf(" ↑ %d ↓ %d", parents, children)
		}
		fmt.Fprintf(w, "\tc%d [label=%s];\n", first+c, dotTable(append([]string{head}, v.note(c)...), attributes, objects))
		for child := range v.shownChildren(c).All() {
			fmt.Fprintf(w, "\tc%d -> c%d;\n", first+c, first+child)
		}
	}
}

// dotText escapes text between quotes.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// dotTable returns the label of a concept. It is a table, as Graphviz loses edges between records of one rank.
func dotTable(head, attributes, objects []string) string {
	var text strings.Builder
	text.WriteString(`<<table border="0" cellborder="0" cellspacing="0" cellpadding="3">`)
	addRow := func(colour string, lines ...string) {
		if len(lines) > 0 {
			fmt.Fprintf(&text, `<tr><td bgcolor="%s">`, colour)
			for _, line := range lines {
				text.WriteString(dotCell.Replace(printable(line)) + "<br/>")
			}
			text.WriteString("</td></tr>")
		}
	}
	addRow("white", head...)
	addRow("#dcebfb", attributes...)
	addRow("#fff8e3", objects...)
	return text.String() + "</table>>"
}

// dotCell escapes text in a table. Graphviz fails on a line of nothing but "]", unless that is escaped too.
var dotCell = strings.NewReplacer(`\`, `\\`, `"`, "&quot;", "&", "&amp;", "<", "&lt;", ">", "&gt;", "]", "&#93;")

// WriteDOT writes the Hasse diagrams of all contexts for Graphviz, each as a cluster. A dashed edge leads
// from the concept that introduces a relational attribute to its target. A target that has vanished is a
// dashed node. Node "c3" is the concept with id 3 in [Step.WriteJSON]. Of the options, only FullLabels
// and Names apply.
func (s *Step) WriteDOT(w io.Writer, opts *DrawOptions) error {
	var labels DrawOptions
	if opts != nil {
		labels = DrawOptions{FullLabels: opts.FullLabels, Names: opts.Names}
	}
	ids := newConceptIDs(s)
	return prefixed(buffered(w, func(w *bufio.Writer) error {
		w.WriteString("digraph step {\n" + dotDefaults)
		for i, name := range s.contextNames() {
			v, err := newView(s.Poset(name), &labels)
			if err != nil {
				return err
			}
			title := shortened(name, titleRunes)
			fmt.Fprintf(w, "\tsubgraph cluster_%d {\n\tlabel=\"%s\"; fontname=\"Helvetica\"; color=\"gray60\";\n", i, dotText.Replace(printable(title)))
			v.writeDOT(w, title, ids.first[name])
			for _, t := range ids.vanished[name] {
				head := fmt.Sprintf("%s#%d@%d (%d)", title, t.Concept, t.Step, t.Extent.Len())
				fmt.Fprintf(w, "\tc%d [style=dashed, label=%s];\n", ids.of(t), dotTable([]string{head}, nil, labelLines(v.Source().Objects(), t.Extent, v.Names)))
			}
			w.WriteString("\t}\n")
		}
		w.WriteString("\tedge [dir=forward, style=dashed, constraint=false, color=\"#3d85d1\"];\n")
		for _, name := range s.contextNames() {
			for m, c := range attributeConcepts(s.Poset(name)) {
				if t, relational := s.Target(name, m); relational && c >= 0 {
					tooltip := dotText.Replace(printable(t.Quantifier.String() + " " + shortened(t.Relation, titleRunes)))
					fmt.Fprintf(w, "\tc%d -> c%d [tooltip=\"%s\"];\n", ids.first[name]+c, ids.of(t), tooltip)
				}
			}
		}
		w.WriteString("}\n")
		return nil
	}))
}

// attributeConcepts returns the concept that introduces each attribute, or -1 if p does not hold it.
func attributeConcepts(p *Poset) []int {
	concepts := slices.Repeat([]int{-1}, p.Source().Attributes().Len())
	for c := range p.Len() {
		_, attributes := p.Introduces(c)
		for m := range attributes.All() {
			concepts[m] = c
		}
	}
	return concepts
}
