package fca

import (
	"bufio"
	"slices"
	"strings"
)

// This file holds what the formats with a cell for each object and attribute share.

// A mark is what a cell of a cross table says.
type mark uint8

const (
	badMark mark = iota
	blankMark
	noMark
	yesMark
)

func parseMark(cell string) mark {
	switch cell {
	case "":
		return blankMark
	case "X", "x", "1", "×", "✓", "✔", "1.0":
		return yesMark
	case ".", "0", "0.0":
		return noMark
	}
	switch trimmed := strings.TrimSpace(cell); {
	case len(trimmed) < len(cell):
		return parseMark(trimmed)
	case strings.EqualFold(cell, "yes"), strings.EqualFold(cell, "true"):
		return yesMark
	case strings.EqualFold(cell, "no"), strings.EqualFold(cell, "false"):
		return noMark
	}
	return badMark
}

// allMarks reports whether cells could be those of an object.
func allMarks(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return parseMark(cell) == badMark })
}

// A grid collects a cross table that has names in its first row and column, row by row.
// Columns and rows with no name are dropped, and must hold no cross.
type grid struct {
	headerLine int
	header     []string // the name of each column after the first
	objects    []string
	lines      []int32 // the line of each object
	rows       matrix
	crosses    []int32 // the columns that are marked in the present row
	arena      arena
}

// cell takes a cell of the present row.
func (g *grid) cell(line, column int, cell string) (mark, error) {
	m := parseMark(cell)
	switch named := column < len(g.header) && g.header[column] != ""; {
	case m == badMark && named:
		return m, lineError(line, "%s in column %s is neither a cross nor blank, yes nor no; read a table of values with ReadTable",
			excerpt(strings.TrimSpace(cell)), excerpt(g.header[column]))
	case !named && m != blankMark:
		return m, lineError(line, "cell %d holds %s, but the header on line %d has no name for its column",
			column+2, excerpt(strings.TrimSpace(cell)), g.headerLine)
	case m == yesMark:
		g.crosses = append(g.crosses, int32(column))
	}
	return m, nil
}

// endRow ends the present row, whose cells have been taken.
func (g *grid) endRow(line int, object string) error {
	if object == "" {
		if len(g.crosses) > 0 {
			return lineError(line, "the row has no name in its first cell")
		}
		return nil
	}
	g.objects, g.lines = append(g.objects, object), append(g.lines, int32(line))
	g.rows, g.crosses = append(g.rows, g.arena.copyList(g.crosses)), g.crosses[:0]
	return checkCount(line, len(g.objects), "objects")
}

// checkHeader returns an error if the header, with the given first cell, is too long or is a row of data.
func (g *grid) checkHeader(corner string) error {
	if corner != "" && allMarks(g.header) && len(g.attributes()) > 0 {
		return lineError(g.headerLine, "the first row holds crosses, not the names of the attributes; if they are names, leave its first cell blank")
	}
	return checkCount(g.headerLine, len(g.header), "attributes")
}

// attributes returns the names in the header.
func (g *grid) attributes() []string {
	return slices.DeleteFunc(slices.Clone(g.header), func(name string) bool { return name == "" })
}

// context returns the table as a context with the given names, which stand for the grid's own.
func (g *grid) context(objects, attributes Names) *Context {
	rows := g.rows
	if slices.Contains(g.header[:attributes.n], "") {
		named := slices.DeleteFunc(sequence(0, len(g.header)), func(column int32) bool { return g.header[column] == "" })
		rows = rows.pickColumns(unbounded(), len(g.header), named)
	}
	return contextOfRows(objects, attributes, rows)
}

// writeCells writes a row of a cross table with so many columns.
func writeCells(w *bufio.Writer, row Set, columns int, yes, no string) {
	next := 0
	blanks := func(until int) {
		for ; next < until; next++ {
			w.WriteString(no)
		}
	}
	for m := range row.All() {
		blanks(m)
		w.WriteString(yes)
		next++
	}
	blanks(columns)
}

// failed reports whether a write has failed, so that there is no use in going on.
func failed(w *bufio.Writer) bool {
	_, err := w.Write(nil)
	return err != nil
}
