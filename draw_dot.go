package fca

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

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
	for _, c := range v.concepts {
		if failed(w) {
			return
		}
		attributes, objects := v.labels(int(c))
		head := fmt.Sprintf("%s#%d (%d)", context, c, v.order.support[c])
		if parents, children := v.hidden(int(c)); parents+children > 0 {
			head += fmt.Sprintf(" ↑ %d ↓ %d", parents, children)
		}
		fmt.Fprintf(w, "\tc%d [label=%s];\n", first+int(c), dotTable(head, attributes, objects))
		for child := range v.children(int(c)).All() {
			fmt.Fprintf(w, "\tc%d -> c%d;\n", first+int(c), first+child)
		}
	}
}

// dotText escapes text between quotes.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// dotTable returns the label of a concept. It is a table, as Graphviz loses edges between records of one rank.
func dotTable(head string, attributes, objects []string) string {
	var text strings.Builder
	text.WriteString(`<<table border="0" cellborder="0" cellspacing="0" cellpadding="3">`)
	for at, lines := range [][]string{{head}, attributes, objects} {
		if len(lines) == 0 {
			continue
		}
		fmt.Fprintf(&text, `<tr><td bgcolor="%s">`, []string{"white", "#dcebfb", "#fff8e3"}[at])
		for _, line := range lines {
			text.WriteString(dotCell.Replace(printable(line)) + "<br/>")
		}
		text.WriteString("</td></tr>")
	}
	return text.String() + "</table>>"
}

// dotCell escapes text in a table.
var dotCell = strings.NewReplacer(`\`, `\\`, `"`, "&quot;", "&", "&amp;", "<", "&lt;", ">", "&gt;")

// WriteDOT writes the Hasse diagrams of all contexts for Graphviz, each as a cluster. A dashed edge leads
// from the concept that introduces a relational attribute to its target. A target that has vanished is a
// dashed node. Node "c3" is the concept with id 3 in [Step.WriteJSON]. Of the options, only those for
// labels apply.
func (s *Step) WriteDOT(w io.Writer, opts *DrawOptions) error {
	var labels DrawOptions
	if opts != nil {
		labels = DrawOptions{FullLabels: opts.FullLabels, Names: opts.Names}
	}
	ids := newConceptIDs(s)
	return prefixed(buffered(w, func(w *bufio.Writer) error {
		w.WriteString("digraph step {\n" + dotDefaults)
		for i, l := range s.layers {
			v, err := newView(s.posets[i], &labels)
			if err != nil {
				return err
			}
			fmt.Fprintf(w, "\tsubgraph cluster_%d {\n\tlabel=\"%s\"; fontname=\"Helvetica\"; color=\"gray60\";\n", i, dotText.Replace(printable(l.name)))
			v.writeDOT(w, l.name, ids.first[i])
			for _, gone := range ids.vanished[i] {
				head := fmt.Sprintf("%s#%d@%d (%d)", l.name, gone.concept, gone.step, gone.extent.Len())
				fmt.Fprintf(w, "\tc%d [style=dashed, label=%s];\n", gone.id, dotTable(head, nil, labelLines(l.context.objects, gone.extent, v.Names)))
			}
			w.WriteString("\t}\n")
		}
		w.WriteString("\tedge [dir=forward, style=dashed, constraint=false, color=\"#3d85d1\"];\n")
		for i, l := range s.layers {
			for m, c := range l.order.ofAttribute() {
				if b, t := l.blockOf(m); b != nil && c >= 0 {
					fmt.Fprintf(w, "\tc%d -> c%d [tooltip=\"%s\"];\n", ids.first[i]+int(c), ids.ofTarget[b.relation.to][t],
						dotText.Replace(printable(b.quantifier.String()+" "+b.relation.name)))
				}
			}
		}
		w.WriteString("}\n")
		return nil
	}))
}
