package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// A CSV cross table has the attributes' names in its first row and the objects' in its first column.

func readCSV(t *text) (*Context, error) {
	// A table with no attributes has no separator. R and pandas begin it with an empty, quoted field.
	start, _ := t.peek(0)
	bare := string(bytes.TrimSpace(start)) == `""`
	rs := openRecords(t, scoreCrossTable)
	table := &csvTable{}
	header, row, more := record{line: 1, fields: []string{""}}, record{}, false
	if bare {
		row, more = rs.next()
	} else if header, row, more = findHeader(rs); header.fields == nil {
		return nil, cmp.Or(rs.err, t.errorf("there is no table"))
	} else if header.used() == 1 {
		return nil, cmp.Or(rs.err, lineError(header.line, "no row has a second cell; separate cells with commas, semicolons or tabs"))
	}
	table.setHeader(header, row)
	for ; more; row, more = rs.next() {
		if err := table.add(row); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(rs.err, table.finish()); err != nil {
		return nil, err
	}
	return table.context(newNames(table.objects), newNames(table.attributes())), nil
}

// scoreCrossTable counts the cells of the rows that are a name and marks. The width of a row settles a tie.
func scoreCrossTable(sample []record) (score int) {
	widest := 0
	for _, r := range sample {
		if widest = max(widest, len(r.fields)); allMarks(r.fields[1:]) {
			score += len(r.fields) - 1
		}
	}
	return 2*score + widest
}

// findHeader skips any title. It returns the header, and the row after it if there is one.
func findHeader(rs *records) (header, row record, more bool) {
	header, more = rs.next()
	for ; more; header = row {
		header = header.clone()
		row, more = rs.next()
		isTitle := header.used() == 1 || header.used()+1 < row.used() && !allMarks(row.fields[1:])
		if !more || !isTitle || strings.TrimSpace(header.fields[0]) == "" {
			break
		}
	}
	return header, row, more
}

// A csvTable is a grid whose header may lack its first cell, as R writes it, and whose rows may be short.
type csvTable struct {
	grid
	corner   string
	shifted  bool // the rows are one field longer than the header, which is taken to lack its first cell
	lastUsed bool // some row has a mark in the last column
	saysNo   bool // some cell says no, so that blank is not the table's way to say it
	short    int  // the first line with fewer cells than the header
	trimmed  bool // some short row ends in a cross, as when blank cells are left off
	nameOnly int  // the first line with a name and no cell at all
}

func (t *csvTable) setHeader(header, first record) {
	t.headerLine = header.line
	for _, field := range header.fields {
		t.header = append(t.header, csvName(field))
	}
	if t.shifted = t.header[0] != "" && len(first.fields) == len(t.header)+1; !t.shifted {
		t.corner, t.header = t.header[0], t.header[1:]
	}
}

func (t *csvTable) add(r record) error {
	cells, last := r.fields[1:], blankMark
	for column, cell := range cells {
		var err error
		if last, err = t.cell(r.line, column, cell); err != nil {
			return err
		}
		t.saysNo = t.saysNo || last == noMark
		t.lastUsed = t.lastUsed || column == len(t.header)-1 && last != blankMark
	}
	t.trimmed = t.trimmed || len(cells) < len(t.header) && last == yesMark
	if len(cells) < len(t.header) && slices.ContainsFunc(t.header[len(cells):], func(name string) bool { return name != "" }) {
		t.short = cmp.Or(t.short, r.line)
		if len(cells) == 0 {
			t.nameOnly = cmp.Or(t.nameOnly, r.line)
		}
	}
	return t.endRow(r.line, csvName(r.fields[0]))
}

// finish settles what only the whole table shows.
func (t *csvTable) finish() error {
	switch {
	case t.short > 0 && (t.saysNo || t.shifted) || t.nameOnly > 0 && !t.trimmed:
		return lineError(t.short, "the row has fewer cells than the header on line %d; fill it up, or remove it if it is a remark", t.headerLine)
	case t.shifted && !t.lastUsed && !t.saysNo:
		return lineError(t.headerLine, "the rows are one cell longer than the header and that cell is always blank; "+
			"begin the header with a separator if %s is an attribute, or else end it with one", excerpt(t.header[0]))
	case t.shifted && !t.lastUsed:
		// The rows only end in a separator.
		t.corner, t.header = t.header[0], t.header[1:]
	}
	return t.checkHeader(t.corner)
}

func writeCSV(w *bufio.Writer, k *Context) error {
	if err := k.checkNames(CSV, "\r"); err != nil {
		return err
	}
	if k.attributes.n == 0 {
		w.WriteString(`""`)
	}
	for m := range k.attributes.n {
		w.WriteString("," + csvField(k.attributes.at(m)))
	}
	w.WriteByte('\n')
	for g, row := range k.crosses.rows(nil) {
		if failed(w) {
			break
		}
		w.WriteString(csvField(k.objects.at(g)))
		writeCells(w, row, k.attributes.n, ",1", ",0")
		w.WriteByte('\n')
	}
	return nil
}
