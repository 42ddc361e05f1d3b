package fca

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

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
}

// A view is the part of a poset that a drawing shows.
type view struct {
	*Poset
	DrawOptions
	concepts []int32 // ascending
	shown    Set
}

func newView(p *Poset, opts *DrawOptions) (*view, error) {
	v := &view{Poset: p}
	if opts != nil {
		v.DrawOptions = *opts
	}
	if v.Radius < 0 || v.Most < 0 || v.Names < 0 {
		return nil, fmt.Errorf("negative value in DrawOptions: Radius %d, Most %d, Names %d", v.Radius, v.Most, v.Names)
	}
	v.Names = cmp.Or(v.Names, 6)
	most := min(cmp.Or(v.Most, p.Len()), p.Len())
	if v.Radius == 0 {
		v.shown = span(0, most)
	} else if v.Center < 0 || v.Center >= p.Len() {
		return nil, fmt.Errorf("DrawOptions.Center is %d, but there are %d concepts", v.Center, p.Len())
	} else {
		v.shown = p.order.around(v.Center, v.Radius, most)
	}
	v.concepts = v.shown.members()
	return v, nil
}

// around returns the concepts within some edges of one, or the nearest of them if they are too many.
func (o *order) around(center, radius, most int) Set {
	up, down := newJoiner(unbounded(), o.parents(), o.len()), newJoiner(unbounded(), o.children(), o.len())
	near := NewSet(center)
	for ring := near; radius > 0 && ring.Len() > 0; radius-- {
		ring = up.join(ring).Union(down.join(ring)).Difference(near)
		ring = setOfList(ring.members()[:min(ring.Len(), most-near.Len())])
		near = near.Union(ring)
	}
	return near
}

// children returns the children of a concept that are shown.
func (v *view) children(c int) Set { return v.Children(c).Intersection(v.shown) }

// hidden returns how many parents and children of a concept are not shown.
func (v *view) hidden(c int) (parents, children int) {
	if len(v.concepts) == v.Len() {
		return 0, 0
	}
	return v.Parents(c).Difference(v.shown).Len(), v.Children(c).Difference(v.shown).Len()
}

// labels returns the lines that stand above and below a concept.
func (v *view) labels(c int) (attributes, objects []string) {
	below, above := v.Introduces(c)
	if v.FullLabels {
		below, above = v.Concept(c).Extent(), v.Concept(c).Intent()
	}
	return labelLines(v.source.attributes, above, v.Names), labelLines(v.source.objects, below, v.Names)
}

// firstNames returns the names of the first members of a set, and a count of the others.
func firstNames(names Names, members Set, most int) (list []string) {
	for i := range members.All() {
		if len(list) == most-1 && members.Len() > most {
			return append(list, fmt.Sprintf("… %d more", members.Len()-len(list)))
		}
		list = append(list, names.at(i))
	}
	return list
}

// The shape of a label: a long name takes a few lines, and is cut off after them.
const (
	lineRunes    = 36
	linesPerName = 3
)

func labelLines(names Names, members Set, most int) (lines []string) {
	for _, name := range firstNames(names, members, max(most, 2)) {
		rest := []rune(printable(name))
		for line := 1; len(rest) > lineRunes && line <= linesPerName; line++ {
			if line == linesPerName {
				rest = append(rest[:lineRunes-1], '…')
				break
			}
			end := lineRunes
			for end > lineRunes/2 && rest[end] != ' ' {
				end--
			}
			if rest[end] != ' ' {
				end = lineRunes
			}
			lines, rest = append(lines, string(rest[:end])), slices.Insert(rest[end+oneIf(rest[end] == ' '):], 0, '↳', ' ')
		}
		lines = append(lines, string(rest))
	}
	return lines
}

// printable replaces what a drawing cannot show by spaces.
func printable(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) || c == 0xfffe || c == 0xffff {
			return ' '
		}
		return c
	}, name)
}
