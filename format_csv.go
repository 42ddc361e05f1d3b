package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// This file reads and writes CSV: first its rows, which lists and many-valued tables have too, and then cross tables.

// A record is a row of a CSV file that is not blank.
type record struct {
	line       int
	fields     []string
	afterGap   bool // a blank row comes before it
	blankAbove int  // how many of those have separators
	strayQuote bool // a quote in it belongs to no quoted field
}

// used returns the number of fields up to the last that is not blank.
func (r record) used() int {
	n := len(r.fields)
	for n > 0 && strings.TrimSpace(r.fields[n-1]) == "" {
		n--
	}
	return n
}

func (r record) isBlank() bool { return r.used() == 0 }

// field returns a field, which is blank past the end.
func (r record) field(at int) string {
	if at < len(r.fields) {
		return r.fields[at]
	}
	return ""
}

// names returns the fields as names.
func (r record) names() []string {
	names := make([]string, len(r.fields))
	for at, field := range r.fields {
		names[at] = nameOf(foldSpace(unescapeInnerFormulas(field)))
	}
	return names
}

func (r record) isComment() bool { return strings.HasPrefix(r.field(0), "#") || r.isFence() }

// isRemark reports whether a row is surely no data, even in a file whose rows may have any length.
func (r record) isRemark() bool {
	return len(r.fields) == 1 && strings.HasPrefix(r.fields[0], "# ") || r.isFence()
}

// isFence reports whether a row is the line before or after a table that was copied from Markdown.
func (r record) isFence() bool { return len(r.fields) == 1 && strings.HasPrefix(r.fields[0], "```") }

func (r record) clone() record {
	r.fields = slices.Clone(r.fields)
	return r
}

// widest returns the most fields that one of some rows uses.
func widest(rows []record) (width int) {
	for _, row := range rows {
		width = max(width, row.used())
	}
	return width
}

// lacksFirstCell reports whether a header is one field shorter than all rows, as R writes it.
func lacksFirstCell(header record, rows []record) bool {
	allLonger := !slices.ContainsFunc(rows, func(row record) bool { return len(row.fields) != len(header.fields)+1 })
	return allLonger && widest(rows) > len(header.fields) && strings.TrimSpace(header.fields[0]) != ""
}

// records reads the rows of a CSV file. Past the end, a row has no fields.
//
// It splits the lines itself. To package csv a quote within a field, as in 2" pipe, is an error, unless all of a file
// after a quote that is never closed may silently become one field.
type records struct {
	lookahead[record]
	text       *text
	separator  byte
	fields     []string
	mostFilled int // the cells in one row, of those that checkWidth has seen
	started    bool
	err        error
}

const usualSeparators = ",;\t"

func openRecords(t *text, separators string, score func(sample []record) int) *records {
	separator, _ := chooseSeparator(t, separators, score)
	return newRecords(t, separator)
}

func newRecords(t *text, separator byte) *records {
	rs := &records{text: t, separator: separator}
	rs.lookahead = lookahead[record]{read: rs.readRecord, clone: rs.keep}
	return rs
}

// keep returns the row that was read last, with fields that the next will not overwrite. A wide one takes the buffer along.
func (rs *records) keep(r record) record {
	if len(r.fields) <= maxBlankCells {
		return r.clone()
	}
	rs.fields = nil
	return r
}

// The first rows are a sample of the shape of a file. If they are long it has fewer, but minSampleRows at least.
const sampleRows, minSampleRows, sampleBytes = 100, 4, 1 << 20

// chooseSeparator returns the first of some separators for which the first rows score highest.
// It obeys a first line such as "sep=;", which Excel writes.
func chooseSeparator(t *text, separators string, score func(sample []record) int) (best byte, bestScore int) {
	const hint = "sep="
	if first := bytes.TrimRight(t.lines.peek(0), " "); len(first) == len(hint)+1 && bytes.EqualFold(first[:len(hint)], []byte(hint)) {
		separators = string(first[len(hint):])
		t.next()
	}
	const mostLines = 10 * sampleRows
	var start []byte
	for i, rows := 0, 0; i < mostLines && rows < sampleRows && (rows < minSampleRows || len(start) < sampleBytes); i++ {
		line := t.lines.peek(i)
		if line == nil {
			break // the text has ended
		}
		if isPreamble := rows == 0 && bytes.HasPrefix(line, []byte("# ")); !isPreamble || len(t.lines.peek(i+1)) == 0 {
			start = append(append(start, line...), '\n')
			if len(bytes.Trim(line, " "+usualSeparators)) > 0 {
				rows++
			}
		}
	}
	startText := textOfLines(start)
	var tooWide byte // a separator that gives some row too many cells
	// The wrong separator mostly leaves quotes astray. Such rows count only if no others are split at all.
	for _, countsStrays := range []bool{false, true} {
		isSplit := false
		bestScore = -1
		for _, separator := range []byte(separators) {
			var sample []record
			rs := newRecords(startText(), separator)
			for r, ok := rs.next(); ok; r, ok = rs.next() {
				if countsStrays || !r.strayQuote {
					sample, isSplit = append(sample, rs.keep(r)), isSplit || len(r.fields) > 1
				}
			}
			if errors.Is(rs.err, ErrLimit) {
				tooWide = separator
			}
			if s := score(sample); s > bestScore {
				best, bestScore = separator, s
			}
		}
		if isSplit {
			return best, bestScore
		}
	}
	if tooWide != 0 { // reading will say so, where another separator would make the line one cell
		return tooWide, 1
	}
	return best, bestScore
}

// withTieBroken adds a little to a score if no field has a semicolon or a tab in it. Commas are common within cells,
// as in "Depth, m" and "1,5", and may give even rows too.
func withTieBroken(score int, sample []record) int {
	hasSeparator := func(field string) bool { return strings.ContainsAny(field, ";\t") }
	if score == 0 || slices.ContainsFunc(sample, func(r record) bool { return slices.ContainsFunc(r.fields, hasSeparator) }) {
		return 2 * score
	}
	return 2*score + 1
}

// readRecord reads the next row that is not blank.
func (rs *records) readRecord() (r record, ok bool) {
	for rs.err == nil {
		line, ok := rs.text.nextString()
		if !ok {
			break
		}
		r.line = rs.text.line
		rs.split(&r, line)
		if rs.err == nil && !r.isBlank() {
			rs.started = true
			return r, true
		}
		r.afterGap = rs.started
		if len(r.fields) > 1 {
			r.blankAbove++
		}
	}
	return record{}, false
}

// split fills in the fields of a record that begins with a line.
func (rs *records) split(r *record, line string) {
	fields, separator := rs.fields[:0], rs.separator
	wide := min(maxBlankCells, maxNames)
	for start := 0; ; start++ {
		if len(fields) == cap(fields) && len(fields) > wide {
			more := rs.checkWidth(r.line, fields, line[start:])
			if rs.err != nil {
				break
			}
			fields = slices.Grow(fields, more+1)
		}
		for start < len(line) && line[start] == ' ' && separator != ' ' {
			start++
		}
		if start < len(line) && line[start] == '"' {
			if field, rest, isQuoted := rs.quotedField(line[start+1:]); isQuoted {
				fields, line, start = append(fields, field), rest, 0
				if line == "" {
					break
				}
				continue
			}
		}
		end := start
		for ; end < len(line) && line[end] != separator; end++ {
			if line[end] == '"' {
				r.strayQuote = true
			}
		}
		fields, start = append(fields, line[start:end]), end
		if end == len(line) {
			break
		}
	}
	if len(fields) > wide && rs.err == nil {
		rs.checkWidth(r.line, fields, "")
	}
	rs.fields, r.fields = fields, fields
}

// checkWidth fails if a row has too many cells, or too many blank ones. It takes the fields so far and the rest of the
// line. Of that it counts the fields that end before the next quote, and returns their number.
func (rs *records) checkWidth(line int, fields []string, rest string) (more int) {
	plain, _, _ := strings.Cut(rest, `"`)
	separator := string([]byte{rs.separator})
	more = strings.Count(plain, separator)
	blanks, mostBlanks := 0, maxBlankCells+rs.mostFilled
	for _, field := range fields {
		if strings.TrimSpace(field) == "" {
			blanks++
		}
	}
	for field, after, found := strings.Cut(plain, separator); found && blanks <= mostBlanks; field, after, found = strings.Cut(after, separator) {
		if strings.TrimSpace(field) == "" {
			blanks++
		}
	}
	switch cells := len(fields) + more; {
	case blanks > mostBlanks:
		rs.err = lineError(line, "%w", errTooManyBlanks(mostBlanks))
	case cells > maxNames+1: // the first may be the name of the row
		rs.err = lineError(line, "%w", errTooMany("columns"))
	case rest == "":
		rs.mostFilled = max(rs.mostFilled, cells-blanks)
	}
	return more
}

// quotedField reads a field after its opening quote, through as many lines as it takes. It returns the rest of the
// last, from the next separator on. A field that only begins with some words in quotes is not a quoted one.
func (rs *records) quotedField(line string) (field, rest string, isQuoted bool) {
	firstLine := rs.text.line
	var before []byte // the field up to line, if it has line breaks or quotes in it
	for {
		text, after, found := strings.Cut(line, `"`)
		if !found {
			next, ok := rs.text.nextString()
			if !ok || len(before) > maxLineBytes {
				break
			}
			before, line = append(append(before, line...), '\n'), next
			continue
		}
		if strings.HasPrefix(after, `"`) {
			before, line = append(append(before, text...), '"'), after[1:]
			continue
		}
		if before != nil {
			text = string(append(before, text...))
		}
		if rest = strings.TrimLeft(after, " "); rest == "" || rest[0] == rs.separator {
			return text, rest, true
		}
		if rs.text.line == firstLine && strings.IndexByte(text, rs.separator) < 0 {
			return "", "", false
		}
		break
	}
	rs.err = lineError(firstLine, `extraneous or missing " in a quoted field; put a field that has " in it between quotes, and double the "`)
	return "", "", true
}

// sample returns the first rows, without taking them.
func (rs *records) sample() []record {
	n, size := 0, 0
	for ; n < sampleRows && (n < minSampleRows || size < sampleBytes) && rs.peek(n).fields != nil; n++ {
		size += len(rs.peek(n).fields) * int(sizeOf[string]())
	}
	return rs.peeked[:n:n]
}

// skipTitles takes the comments and titles above a table, and returns the first few. A title begins in the first column,
// is not the last row, and satisfies isTitle.
func (rs *records) skipTitles(isTitle func(row record, rest []record) bool) (titles []record) {
	for sample := rs.sample(); len(sample) > 1 && strings.TrimSpace(sample[0].fields[0]) != ""; sample = rs.sample() {
		row, rest := sample[0], sample[1:]
		// A header may begin with # as well, and then it fits the rows below.
		isComment := row.isComment() && (row.used() != rest[len(rest)-1].used() && row.used() != widest(rest) ||
			strings.HasPrefix(row.fields[0], "# ") && (rest[0].isComment() || !slices.ContainsFunc(rest[0].fields, isData)))
		if !isComment && !isTitle(row, rest) {
			break
		}
		rs.next()
		if len(titles) < sampleRows {
			titles = append(titles, row)
		}
	}
	return titles
}

// checkIsTable returns an error for text that is a table of some other format.
func checkIsTable(sample []record) error {
	wordsInAll := 0 // if each row is one cell of equally many words, the last of which is a number
	for at, row := range sample {
		line := strings.TrimSpace(row.fields[0])
		if word, _ := cutWord(line); strings.EqualFold(word, "@relation") {
			return lineError(row.line, "%w", errARFF)
		}
		words, last := 0, ""
		for word := range strings.FieldsSeq(line) {
			words++
			last = word
		}
		if row.used() == 1 && at == 1 && isNumber(last, '.') {
			wordsInAll = words
		} else if row.used() > 1 || at > 1 && words != wordsInAll {
			wordsInAll = -1
		}
	}
	if wordsInAll >= 3 && sample[0].used() == 1 {
		return lineError(sample[1].line, "spaces seem to separate the cells; use commas, semicolons or tabs, or give the rows to NewTable")
	}
	return nil
}

// A name must stay text in a spreadsheet, so a ' is written wherever a formula could begin. That is at the start of the
// name, but also after a semicolon, a tab or a line break within it: a spreadsheet that splits at semicolons or tabs
// alone does not take our quotes for those of a field. A field that has a ' added within it begins with a space, as no
// name does. So a field without that space keeps its own ;'= as it stands.
var (
	innerFormula        = regexp.MustCompile(`([;\t\n])(['" ]*[=+@-])`)
	escapedInnerFormula = regexp.MustCompile(`([;\t\n])'(['" ]*[=+@-])`)
)

// isFormula reports whether a spreadsheet could take a name for a formula, apart from any ' at its start.
func isFormula(name string) bool {
	name = strings.TrimLeft(name, "'")
	return name != "" && strings.IndexByte("=+@-", name[0]) >= 0
}

// csvField returns a name as a field that stays text. A csv.Writer would not do: it cannot be made to quote a semicolon
// or a tab, at which spreadsheets and chooseSeparator may split too, nor a byte-order mark.
func csvField(name string) string {
	if isFormula(name) {
		name = "'" + name
	}
	if !strings.ContainsAny(name, ",;\t\"\r\n\ufeff") {
		return name
	}
	if strings.ContainsAny(name, ";\t\n") && innerFormula.MatchString(name) {
		name = " " + innerFormula.ReplaceAllString(name, "$1'$2")
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// csvName undoes csvField, but for the quotes, and trims the name.
func csvName(field string) string {
	name := strings.TrimSpace(unescapeInnerFormulas(field))
	if isFormula(name) {
		return strings.TrimPrefix(name, "'")
	}
	return name
}

// unescapeInnerFormulas takes off each ' that csvField has added within a name.
func unescapeInnerFormulas(field string) string {
	if !strings.HasPrefix(field, " ") || !strings.Contains(field, "'") {
		return field
	}
	return escapedInnerFormula.ReplaceAllString(field, "$1$2")
}

// A CSV cross table has the attributes' names in its first row and the objects' in its first column.

func readCSV(t *text) (*Context, error) {
	// A table with no attributes has no separator. R and pandas begin it with an empty, quoted field.
	noAttributes := t.peekTrimmed(0) == `""`
	rs := openRecords(t, usualSeparators, scoreCrossTable)
	header := record{line: 1, fields: []string{""}}
	if !noAttributes {
		var err error
		if header, err = readCrossHeader(rs); err != nil {
			return nil, cmp.Or(rs.err, err)
		}
	}
	table := newCSVTable(header, rs.sample())
	for row, ok := rs.next(); ok; row, ok = rs.next() {
		if err := table.add(row); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(rs.err, table.finish()); err != nil {
		return nil, err
	}
	objects := rowNumbers(table.rows.len())
	if !table.numbered {
		objects = table.objects.names().ofTable()
	}
	return table.context(objects, table.attributes().names()), nil
}

func readCrossHeader(rs *records) (record, error) {
	sample := rs.sample()
	if len(sample) == 0 {
		return record{}, lineError(1, "there is no table")
	}
	if err := checkIsTable(sample); err != nil {
		return record{}, err
	}
	titles := rs.skipTitles(isCrossTableTitle)
	header, _ := rs.next()
	if header.used() == 1 && (len(header.fields) == 1 || rs.peek(0).used() < 2) {
		return header, lineError(header.line, "no row has a second cell; separate cells with commas, semicolons or tabs, "+
			"or if each row lists items, read the file as Baskets")
	}
	if rs.peek(0).fields == nil && repeatsTitles(header, titles) {
		return header, lineError(header.line, "%s", basketsAdvice)
	}
	return header, nil
}

// scoreCrossTable counts, twice over, the cells of the rows that are a name and marks, and adds the width of the widest row.
func scoreCrossTable(sample []record) int {
	marks, widest := 0, 0
	for _, r := range sample {
		widest = max(widest, len(r.fields))
		if allMarks(r.fields[1:]) {
			marks += len(r.fields) - 1
		}
	}
	return 2*marks + widest
}

// isCrossTableTitle reports whether a row has one cell, or is too narrow to be the header of a next row that holds words.
func isCrossTableTitle(row record, rest []record) bool {
	next := rest[0]
	return row.used() == 1 || row.used() < next.used() && !allMarks(next.fields[1:]) && (row.used()+1 < next.used() || next.afterGap)
}

// A csvTable is a grid whose header may lack its first cell, as R writes it, and whose rows may be short.
type csvTable struct {
	grid
	objects  nameList
	corner   string // the first cell of the header
	numbered bool   // there is no column of names
	shifted  bool   // the rows are one field longer than the header, which is taken to lack its first cell
	lastUsed bool   // some row has a mark in the last column
	saysNo   bool   // some cell says no, so that blank is not the table's way to say it
	short    int    // the first line with fewer cells than the header
	trimmed  bool   // some short row ends in a cross, as when blank cells are left off
	nameOnly bool   // some short row has a name and no cell at all
}

func newCSVTable(header record, sample []record) *csvTable {
	t := &csvTable{grid: grid{headerLine: header.line, header: header.fields, takesUnknown: true}}
	for at, field := range t.header {
		t.header[at] = csvName(field)
	}
	if t.header[0] != "" && len(sample) > 0 {
		t.shifted = len(sample[0].fields) == len(t.header)+1
		t.numbered = !isKeyName(t.header[0]) && widest(sample) <= len(t.header) && beginsWithMarks(sample)
		t.shifted = t.shifted && !t.numbered
	}
	if !t.shifted && !t.numbered {
		t.corner, t.header = t.header[0], t.header[1:]
	}
	return t
}

// beginsWithMarks reports whether the first column of some rows holds marks, written as those of the other columns are.
func beginsWithMarks(rows []record) bool {
	styles := map[*markStyle]bool{nil: true} // nil is that of a blank
	for _, row := range rows {
		for _, field := range row.fields[1:] {
			_, style := parseMark(field)
			styles[style] = true
		}
	}
	return !slices.ContainsFunc(rows, func(row record) bool {
		m, style := parseMark(row.fields[0])
		return m == badMark || !styles[style] && (style.isLetter && !style.isCross || len(rows) <= 2)
	})
}

func (t *csvTable) add(r record) error {
	if r.isRemark() && len(t.header) > 0 {
		return nil
	}
	name, cells := csvName(r.fields[0]), r.fields[1:]
	if t.numbered {
		name, cells = "", r.fields
		for range r.blankAbove { // with no name to show it, an object that has no cross is a blank row
			if err := t.endRow(r.line, true); err != nil {
				return err
			}
		}
	}
	last := blankMark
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
		t.nameOnly = t.nameOnly || len(cells) == 0
	}
	if name != "" {
		t.objects.addCopy([]byte(name))
	}
	return t.endRow(r.line, name != "" || t.numbered)
}

// finish settles what only the whole table shows.
func (t *csvTable) finish() error {
	switch {
	case t.short > 0 && (t.saysNo || t.shifted) || t.nameOnly && !t.trimmed:
		return lineError(t.short, "the row has fewer cells than the header on line %d; fill it up, or remove it if it is a remark", t.headerLine)
	case t.shifted && !t.lastUsed && !t.saysNo:
		return lineError(t.headerLine, "the rows are one cell longer than the header and that cell is always blank; "+
			"begin the header with a separator if %s is an attribute, or else end it with one", excerpt(t.header[0]))
	case t.shifted && !t.lastUsed:
		// The rows only end in a separator.
		t.corner, t.header = t.header[0], t.header[1:]
	}
	if t.numbered {
		return t.checkHeader(t.header[0])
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
	cells := newCellWriter(w, k.attributes.n, ",1", ",0")
	for g, row := range k.crosses.rows(nil) {
		if failed(w) {
			break
		}
		w.WriteString(csvField(k.objects.at(g)))
		cells.write(row)
		w.WriteByte('\n')
	}
	return nil
}

// CSV and RCFT share the cells of a cross table.

// allMarks reports whether cells could be those of an object.
func allMarks(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		m, _ := parseMark(cell)
		return m == badMark
	})
}

// A grid collects a cross table that has names in its first row and column, row by row.
// Columns and rows with no name are dropped, and must hold no cross.
type grid struct {
	headerLine int
	header     []string // the name of each column after the first
	rows       rowList
	crosses    []int32 // the columns that are marked in the present row

	takesUnknown bool            // the format has marks such as ?
	unknown      map[int][]int32 // for each column, the objects whose cell is unknown
	letters      []*markStyle    // for each column, the style of its single letters
}

func (g *grid) isNamed(column int) bool { return column < len(g.header) && g.header[column] != "" }

// cell takes a cell of the present row.
func (g *grid) cell(line, column int, cell string) (mark, error) {
	m, style := parseMark(cell)
	if m == blankMark {
		return m, nil
	}
	if !g.isNamed(column) {
		return m, lineError(line, "cell %d holds %s, but the header on line %d has no name for its column; if each row lists items, read the file as Baskets",
			column+2, excerpt(strings.TrimSpace(cell)), g.headerLine)
	}
	if style != nil && style.isLetter {
		if g.letters == nil {
			g.letters = make([]*markStyle, len(g.header))
		}
		g.letters[column] = cmp.Or(g.letters[column], style)
		if g.letters[column] != style {
			m = badMark
		}
	}
	switch {
	case m == badMark, m == unknownMark && !g.takesUnknown:
		return m, lineError(line, "%s in column %s is neither a cross nor blank, yes nor no; read a table of values with ReadTable, and lists of items as Baskets",
			excerpt(strings.TrimSpace(cell)), excerpt(g.header[column]))
	case m == yesMark:
		g.crosses = append(g.crosses, int32(column))
	case m == unknownMark:
		if g.unknown == nil {
			g.unknown = map[int][]int32{}
		}
		g.unknown[column] = appendDoubling(g.unknown[column], int32(g.rows.len()))
	}
	return m, nil
}

// endRow ends the present row, whose cells have been taken. One that is no object, as it has no name, is dropped.
func (g *grid) endRow(line int, isObject bool) error {
	if !isObject {
		if len(g.crosses) > 0 {
			return lineError(line, "the row has no name in its first cell")
		}
		for column, objects := range g.unknown {
			if last := len(objects) - 1; last >= 0 && int(objects[last]) == g.rows.len() {
				g.unknown[column] = objects[:last]
			}
		}
		return nil
	}
	g.rows.add(g.crosses)
	g.crosses = g.crosses[:0]
	return checkCount(line, g.rows.len(), "objects")
}

// checkHeader returns an error if the header, with the given first cell, is too long or is a row of data.
func (g *grid) checkHeader(corner string) error {
	isName := func(name string) bool {
		m, style := parseMark(name)
		return m == badMark || m == unknownMark || style != nil && style.isLetter && !style.isCross
	}
	if corner != "" && !slices.ContainsFunc(g.header, isName) && (record{fields: g.header}).used() > 0 {
		return lineError(g.headerLine, "the first row holds crosses, not the names of the attributes; if they are names, leave its first cell blank, "+
			"and if there are none, use ReadTable with NoHeader")
	}
	return checkCount(g.headerLine, record{fields: g.header}.used(), "attributes")
}

// attributes returns the names in the header.
func (g *grid) attributes() *nameList {
	var names nameList
	for _, name := range g.header {
		if name != "" {
			names.add(name)
		}
	}
	return &names
}

// context returns the table as a context with the given names, which stand for the grid's own.
func (g *grid) context(objects, attributes Names) *Context {
	rows := g.rows.rows()
	if slices.Contains(g.header[:attributes.n], "") { // columns with no name shift the others
		named := slices.DeleteFunc(sequence(0, len(g.header)), func(column int32) bool { return g.header[column] == "" })
		rows = rows.pickColumns(unbounded(), len(g.header), named)
	}
	k := contextOfRows(objects, attributes, rows)
	for column := 0; column < len(g.header) && g.unknown != nil; column++ {
		if g.isNamed(column) {
			k.sources = append(k.sources, attributeSource{column: &sourceColumn{unknown: setOfList(g.unknown[column])}})
		}
	}
	return k
}

// A cellWriter writes the cells of a cross table.
type cellWriter struct {
	w       *bufio.Writer
	yes, no string
	blanks  string // a row with no cross
}

func newCellWriter(w *bufio.Writer, columns int, yes, no string) cellWriter {
	return cellWriter{w, yes, no, strings.Repeat(no, columns)}
}

func (c cellWriter) write(row Set) {
	next := 0
	for m := range row.All() {
		c.w.WriteString(c.blanks[next*len(c.no) : m*len(c.no)])
		c.w.WriteString(c.yes)
		next = m + 1
	}
	c.w.WriteString(c.blanks[next*len(c.no):])
}
