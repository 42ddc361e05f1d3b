package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file finds the shape of a table: its header, its rows and its key. It keeps the text of each cell as typed,
// and each distinct text of a column once. table_clean.go then decides what the columns hold.

// ReadTable reads a many-valued table from CSV with commas, semicolons, tabs or bars.
//
// It drops a title, comments, blank rows and repeats of the header, finds the column that names the rows, and
// decides from all cells of each other column whether it holds yes and no, numbers, dates, lists or text.
// Cleaning never changes what a cell means: two cells that differ stay different, unless they surely mean
// the same, as "red" and "Red[3]" do. Blank cells, "?", "Unknown", "N/A" and "NULL" are missing.
// [Table.Notes] tells what it changed or guessed.
//
// Where a file is ambiguous, or is no table, the error names the option or the call that would read it.
// The limits are those of [Format].
func ReadTable(r io.Reader, opts *TableOptions) (*Table, error) {
	reader, err := newTableReader(opts, "line")
	if err != nil {
		return nil, prefixed(err)
	}
	t, err := reader.readCSV(r)
	return t, prefixed(err)
}

func (r *tableReader) readCSV(in io.Reader) (*Table, error) {
	if file, isFile := in.(fs.File); isFile {
		if info, err := file.Stat(); err == nil {
			r.fileBytes = min(info.Size(), maxTextBytes)
		}
	}
	t := newDecodedText(bufio.NewReaderSize(in, fileBufferBytes), r.Encoding, "set TableOptions.Encoding, as to charmap.Windows1252")
	rs := openRecords(t, usualSeparators+"|", scoreTable)
	r.commaSeparated = rs.separator == ','
	table, err := r.read(rs, nil)
	// To the reader, a failure of the text or of its records looked like the end.
	if err := cmp.Or(t.err, rs.err, err); err != nil {
		return nil, err
	}
	return table, nil
}

// NewTable is [ReadTable] for rows from a database, a workbook or a program. It does not keep the slices.
//
// Given a header, it takes every row for data, and a blank one too. With a nil header it finds the header among
// the rows, as in a sheet of a workbook. Notes and errors count the rows from 1. TableOptions.Encoding plays no part.
func NewTable(header []string, rows iter.Seq[[]string], opts *TableOptions) (*Table, error) {
	reader, err := newTableReader(opts, "row")
	if err != nil {
		return nil, prefixed(err)
	}
	if header != nil && (reader.NoHeader || reader.HeaderRows > 1) {
		return nil, errors.New("fca: NewTable is given a header, so TableOptions can have neither NoHeader nor HeaderRows")
	}
	if header != nil && reader.Transpose { // the header then holds the names of the rows
		first, rest := header, rows
		header, rows = nil, func(yield func([]string) bool) {
			if yield(first) {
				rest(yield)
			}
		}
		reader.HeaderRows = 1
	}
	reader.commaSeparated = true // programs write decimal points
	next, stop := iter.Pull(rows)
	defer stop()
	table, err := reader.read(recordsOf(next, header != nil), header)
	return table, prefixed(err)
}

// A tableReader gathers the rows of a table into columns.
type tableReader struct {
	TableOptions
	notebook
	synonyms       synonyms
	commaSeparated bool
	fileBytes      int64      // the size of the file if that is known, until makeRoom has used it
	keyIsOptional  bool       // a table without the column Key is read as if that were not set
	header         [][]string // its rows as names, if it was found among the rows
	columns        []*columnBuilder
	lines          lineIndex
	lacking        int64 // the cells that short rows lack
	suspects       []int // the rows that may be the header of another table
}

func newTableReader(opts *TableOptions, lineWord string) (*tableReader, error) {
	r := &tableReader{notebook: notebook{lineWord: lineWord, index: map[noteKey]*note{}}, synonyms: synonyms{}}
	if opts != nil {
		r.TableOptions = *opts
	}
	switch {
	case r.HeaderRows < 0:
		return nil, fmt.Errorf("TableOptions.HeaderRows is %d", r.HeaderRows)
	case r.Decimal != 0 && r.Decimal != '.' && r.Decimal != ',':
		return nil, fmt.Errorf("TableOptions.Decimal is %q, not '.' or ','", r.Decimal)
	case r.NoKey && r.Key != "":
		return nil, errors.New("TableOptions has both a Key and NoKey")
	case r.NoHeader && r.HeaderRows > 0:
		return nil, errors.New("TableOptions has both HeaderRows and NoHeader")
	}
	for value, replacement := range r.Synonyms {
		r.synonyms[strings.ToLower(foldSpace(value))] = replacement
	}
	return r, nil
}

func (r *tableReader) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s %d: %w", r.lineWord, line, fmt.Errorf(format, args...))
}

// read reads a table whose columns have the given names or, if that is nil, those that it finds.
func (r *tableReader) read(rs *records, names []string) (table *Table, err error) {
	if names == nil {
		if rs, names, err = r.readHeader(rs); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		r.columns = append(r.columns, &columnBuilder{name: name})
	}
	isUsual := func(first []byte) bool { return len(bytes.TrimSpace(first)) > 0 && !r.mayBeNoData(first) }
	var batch rowBatch
	for {
		if rs.nextSimple(&batch, len(r.columns), isUsual); len(batch.fields) == 0 {
			row, ok := rs.next()
			if !ok {
				return r.finish()
			}
			if len(row.fields) != len(r.columns) || row.afterGap || r.mayBeNoData([]byte(row.field(0))) {
				row = row.clone() // checkRow may look at the next one
				keep, err := r.checkRow(row, rs)
				if err != nil {
					return nil, err
				}
				if !keep {
					continue
				}
				row.fields = append(row.fields, make([]string, max(0, len(r.columns)-len(row.fields)))...)
			}
			batch.set(row.line, row.fields[:len(r.columns)])
		}
		if err := r.addRows(&batch); err != nil {
			return nil, err
		}
		r.makeRoom(rs)
	}
}

func (r *tableReader) addRows(batch *rowBatch) error {
	rows := 1
	if len(r.columns) > 0 {
		rows = len(batch.fields) / len(r.columns)
	}
	for at, c := range r.columns {
		c.addEvery(batch.text, batch.fields[at:], len(r.columns))
	}
	r.lines.add(batch.firstLine, rows)
	if most := min(maxNames, maxCells/max(len(r.columns), 1)); r.lines.rows > most {
		return r.errorAt(r.lines.of(most), "%w: there are more than %d rows or %d cells; use a part of the rows or columns", ErrLimit, maxNames, maxCells)
	}
	return nil
}

// checkTableSize returns an error if a table is too large, given how many of its cells short rows lack. Those take
// memory though they take no text, so that one long row and many short ones could make gigabytes of a small file.
func checkTableSize(rows, columns int, lacking int64) error {
	const paddedPerCell = 10
	switch cells := int64(rows) * int64(columns); {
	case columns > maxColumns:
		return fmt.Errorf("%w: there are more than %d columns; read a cross table with Read, or a part of the columns", ErrLimit, maxColumns)
	case cells > int64(maxCells):
		return fmt.Errorf("%w: there are more than %d cells; use a part of the rows or columns", ErrLimit, maxCells)
	case lacking > int64(maxPaddedCells)+paddedPerCell*(cells-lacking):
		return fmt.Errorf("%w: short rows lack %d of %d cells; fill them up, or read lists of items as Baskets", ErrLimit, lacking, cells)
	}
	return nil
}

// recordsOf returns the rows that a function gives, and numbers them as lines.
func recordsOf(next func() ([]string, bool), keepBlank bool) *records {
	line := 0
	read := func() (record, bool) {
		for afterGap := false; ; afterGap = true {
			fields, ok := next()
			line++
			if r := (record{line: line, fields: fields, afterGap: afterGap}); !ok || keepBlank || !r.isBlank() {
				return r, ok
			}
		}
	}
	return &records{lookahead: lookahead[record]{read: read, clone: record.clone}}
}

// A rowBatch is some rows of equal width, on lines that follow each other.
type rowBatch struct {
	firstLine int
	text      []byte
	fields    []textRange // row by row
}

type textRange struct{ start, end int32 }

// set makes the batch one row.
func (b *rowBatch) set(line int, fields []string) {
	*b = rowBatch{firstLine: line, fields: b.fields[:0]}
	for _, field := range fields {
		b.fields = append(b.fields, textRange{int32(len(b.text)), int32(len(b.text) + len(field))})
		b.text = append(b.text, field...)
	}
}

// nextSimple takes as many of the next rows as are simple and at hand, which may be none. Nearly all rows of a
// large table are simple, and they are split several times as fast as by next. Such a row is one line with so many
// fields, and no field has a quote within it. isUsual must accept its first field, and never accepts a blank row's.
func (rs *records) nextSimple(b *rowBatch, width int, isUsual func(first []byte) bool) {
	*b = rowBatch{fields: b.fields[:0]}
	if rs.text == nil || rs.err != nil || len(rs.peeked) > 0 || width == 0 {
		return
	}
	b.firstLine, b.text = rs.text.line+1, rs.text.checkedLines()
	rows, taken := 0, 0
	for {
		b.fields = slices.Grow(b.fields, width)
		row := b.fields[rows*width : (rows+1)*width]
		end := splitSimple(b.text, taken, rs.separator, row)
		if end < 0 || !isUsual(b.text[row[0].start:row[0].end]) {
			break
		}
		b.fields, rows, taken = b.fields[:(rows+1)*width], rows+1, end
	}
	rs.text.skipLines(rows, taken)
}

// splitSimple fills in the fields of a row that starts at some place, and returns where the next starts, or -1 if
// the row is not simple.
func splitSimple(text []byte, at int, separator byte, fields []textRange) (next int) {
	for i := range fields {
		start, end := at, findSpecial(text, at, separator)
		if end < 0 || text[start] == ' ' {
			return -1
		}
		at = end
		if text[start] == '"' {
			start, end = start+1, findSpecial(text, start+1, '"')
			if end < 0 || text[end] != '"' {
				return -1
			}
			at = end + 1
		}
		fields[i] = textRange{int32(start), int32(end)}
		if i == len(fields)-1 {
			separator = '\n'
			if at < len(text) && text[at] == '\r' {
				at++
			}
		}
		if at == len(text) || text[at] != separator {
			return -1
		}
		at++
	}
	return at
}

// findSpecial returns the place, from some place on, of the first separator, quote or control character up to CR, or -1.
func findSpecial(text []byte, at int, separator byte) int {
	// Eight bytes at once. In (x-ones×n) &^ x, the lowest byte with its high bit set is the first of x that is below n.
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		x := binary.LittleEndian.Uint64(text[at:])
		separators, quotes := x^ones*uint64(separator), x^ones*'"'
		if found := ((separators-ones)&^separators | (quotes-ones)&^quotes | (x-ones*('\r'+1))&^x) & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for ; at < len(text); at++ {
		if c := text[at]; c == separator || c == '"' || c <= '\r' {
			return at
		}
	}
	return -1
}

// makeRoom sizes the columns for the whole file, once the first rows have shown how long a row is. Growing them
// step by step touches twice the memory.
func (r *tableReader) makeRoom(rs *records) {
	const sample, margin = 1 << 14, 1.03
	if r.fileBytes == 0 || r.lines.rows < sample || rs.text == nil {
		return
	}
	rows := margin * float64(r.lines.rows) * float64(r.fileBytes) / float64(rs.text.scanned.bytes)
	for _, c := range r.columns {
		c.makeRoom(int(min(rows, float64(r.fileBytes)/float64(len(r.columns)), float64(maxNames))))
	}
	r.fileBytes = 0
}

// scoreTable is highest where most rows have the same number of fields, at least two. Shorter rows count half.
func scoreTable(sample []record) (score int) {
	rowsByWidth := map[int]int{}
	for _, r := range sample {
		if len(r.fields) > 1 {
			rowsByWidth[len(r.fields)]++
		}
	}
	for width, rows := range rowsByWidth {
		points := rows
		for other, otherRows := range rowsByWidth {
			if other <= width {
				points += otherRows
			}
		}
		score = max(score, points)
	}
	return withTieBroken(score, sample)
}

// readHeader takes all that comes before the data. It returns the records that hold the data, and the names of the columns.
func (r *tableReader) readHeader(rs *records) (data *records, names []string, err error) {
	sample := rs.sample()
	if err := checkIsTable(sample); err != nil {
		return nil, nil, err
	}
	if err := checkTableSize(0, widest(sample), 0); err != nil && !r.Transpose {
		return nil, nil, r.errorAt(sample[0].line, "%w", err)
	}
	isGuess := !r.NoHeader && r.HeaderRows == 0
	if isGuess && !r.Transpose && looksLikeBaskets(sample) {
		return nil, nil, r.errorAt(sample[0].line, "%s; if this is a table, set TableOptions.HeaderRows", basketsAdvice)
	}
	isTitle := func(row record, rest []record) bool {
		return !r.NoHeader && (row.used() == 1 || r.HeaderRows <= 1) && isTitle(row, rest)
	}
	titles := rs.skipTitles(isTitle)
	for _, title := range titles {
		r.note("", "dropped a title or comment", title.line, title.fields[0])
	}
	if r.Transpose {
		if rs, err = r.transposed(rs); err != nil {
			return nil, nil, err
		}
	}
	sample = rs.sample()
	if len(sample) == 0 {
		return nil, nil, r.errorAt(1, "there is no table")
	}
	first := sample[0]
	if r.NoHeader {
		for at := range widest(sample) {
			names = append(names, "column "+strconv.Itoa(at+1))
		}
		return rs, names, nil
	}

	if isGuess && len(sample) == 1 && repeatsTitles(first, titles) {
		return nil, nil, r.errorAt(first.line, "%s", basketsAdvice)
	}
	rows := max(r.HeaderRows, 1)
	if rows > len(sample) {
		return nil, nil, r.errorAt(first.line, "the table ends within its header of %d rows", rows)
	}
	for isGuess && continuesHeader(sample, rows) {
		r.note("", "took a row for part of the header", sample[rows].line, "")
		rows++
	}
	for _, row := range sample[:rows] {
		rs.next()
		r.header = append(r.header, row.names())
	}
	if rows == 1 && lacksFirstCell(first, sample[1:]) {
		r.note("", "took the header to lack its first cell, as the rows are one longer", first.line, "")
		r.header[0] = slices.Insert(r.header[0], 0, "")
	}
	if isGuess && rows == 1 && looksLikeData(r.header[0], sample[1:]) {
		return nil, nil, r.errorAt(first.line, "the first row looks like data, not like the names of the columns; "+
			"set TableOptions.NoHeader if it is data, or HeaderRows if it is not; if each row lists items, read the file as Baskets")
	}
	return rs, joinHeader(r.header), nil
}

// transposed reads all records, and returns their columns as records.
func (r *tableReader) transposed(rs *records) (*records, error) {
	var rows []record
	width, given := 0, int64(0)
	for row, ok := rs.next(); ok; row, ok = rs.next() {
		rows, width = append(rows, row.clone()), max(width, len(row.fields))
		given += int64(len(row.fields))
		if err := checkTableSize(width, len(rows), int64(len(rows))*int64(width)-given); err != nil {
			return nil, r.errorAt(row.line, "%w", err)
		}
	}
	if len(rows) > 0 && lacksFirstCell(rows[0], rows[1:]) {
		rows[0].fields = slices.Insert(rows[0].fields, 0, "")
	}
	r.lineWord = "column"
	at, fields := -1, make([]string, len(rows))
	return recordsOf(func() ([]string, bool) {
		at++
		for i, row := range rows {
			fields[i] = row.field(at)
		}
		return fields, at < width
	}, false), nil
}

// joinHeader returns the name of each column. A blank cell above a name continues the group to its left,
// as a spreadsheet saves merged cells.
func joinHeader(header [][]string) (names []string) {
	cell := func(row, at int) string { return record{fields: header[row]}.field(at) }
	last := len(header) - 1
	groups := make([]string, len(header)) // the parts of the name of the column before
	for at := range len(slices.MaxFunc(header, func(a, b []string) int { return len(a) - len(b) })) {
		for row := range header {
			if cell(row, at) != "" || cell(last, at) == "" || row == last {
				groups[row] = cell(row, at)
				clear(groups[row+1:])
			}
		}
		parts := slices.Compact(slices.DeleteFunc(slices.Clone(groups), func(part string) bool { return part == "" }))
		if n := len(parts); n > 1 && parts[n-1] == "-" { // it has no unit
			parts = parts[:n-1]
		}
		names = append(names, strings.Join(parts, "/"))
		if len(parts) < 2 {
			clear(groups)
		}
	}
	return names
}

// mayBeNoData reports, quickly, whether a row with some first field could be a comment or a header.
func (r *tableReader) mayBeNoData(first []byte) bool {
	for _, header := range r.header {
		corner := header[0]
		if len(first) == 0 && corner == "" || len(first) > 0 && first[0] == '#' {
			return true
		}
		const lowerCase = 0x20 // the bit by which ASCII letters differ
		if corner != "" && len(first) >= len(corner) && first[0]|lowerCase == corner[0]|lowerCase && bytes.EqualFold(first[:len(corner)], []byte(corner)) {
			// Names such as "site12" under "site" are common, and are no header.
			rest := first[len(corner):]
			return len(bytes.TrimSpace(rest)) == 0 || rest[0] == '['
		}
	}
	return false
}

// checkRow looks at a row that is not plainly the next of the table.
func (r *tableReader) checkRow(row record, rs *records) (keep bool, err error) {
	if r.header != nil && row.isComment() && row.used() != len(r.columns) {
		r.note("", "dropped a title or comment", row.line, row.fields[0])
		return false, nil
	}
	names, beginsAlike := row.names()[:row.used()], false
	isSame := func(a, b string) bool { return strings.EqualFold(withoutFootnotes(a), withoutFootnotes(b)) }
	for _, header := range r.header {
		isRepeat := len(names) > 0 && slices.EqualFunc(names, header[:min(len(names), len(header))], isSame)
		if isRepeat && (len(header) > 1 || r.HeaderRows == 0) {
			r.note("", "dropped a repeat of the header", row.line, "")
			return false, nil
		}
		beginsAlike = beginsAlike || len(names) > 0 && header[0] != "" && names[0] == header[0]
	}
	isSuspect := row.afterGap || beginsAlike && !slices.ContainsFunc(names, isData)
	if isSuspect && beginsAlike && r.HeaderRows == 0 && rs.peek(0).fields != nil { // a last one is left to dropFooter
		return false, r.stackedError(row.line)
	}
	switch used := row.used(); {
	case used > len(r.columns) && row.afterGap:
		return false, r.stackedError(row.line)
	case used > len(r.columns):
		return false, r.errorAt(row.line, "the row has %d cells, but the table has %d columns; put a cell that has the separator in it "+
			"between quotes, or if each row lists items, read the file as Baskets", used, len(r.columns))
	case len(row.fields) < len(r.columns):
		r.lacking += int64(len(r.columns) - len(row.fields))
		if err := checkTableSize(r.lines.rows+1, len(r.columns), r.lacking); err != nil {
			return false, r.errorAt(row.line, "%w", err)
		}
		r.note("", "filled up a short row with blank cells", row.line, row.field(0))
	}
	if row.afterGap {
		r.note("", "dropped blank rows", row.line-1, "")
	}
	if isSuspect {
		r.suspects = append(r.suspects, r.lines.rows)
	}
	return true, nil
}

func (r *tableReader) stackedError(line int) error {
	return r.errorAt(line, "another table begins here; save each table in a file of its own, or if this row is data, set TableOptions.HeaderRows or NoHeader")
}

// finish makes the table of the rows that have been read.
func (r *tableReader) finish() (*Table, error) {
	if r.header != nil {
		r.dropFooter()
	}
	t := &Table{lines: r.lines, lineWord: r.lineWord, synonyms: r.synonyms}
	var given []string
	for _, b := range r.columns {
		c := b.finish(r.Separators)
		if c.name != "" || c.texts.n > 1 || c.texts.n == 1 && c.texts.at(0) != "" {
			t.columns, given = append(t.columns, c), append(given, nameOf(foldSpace(c.name)))
		}
	}
	given = r.withoutFootnotes("", given)
	for at, c := range t.columns {
		c.name = given[at]
	}
	keyAt, err := r.findKey(t.columns, given)
	if err != nil {
		return nil, err
	}
	t.objects = rowNumbers(r.lines.rows)
	if keyAt >= 0 {
		t.key, t.objects = t.columns[keyAt], r.namesOfRows(t.columns[keyAt])
		t.columns, given = slices.Delete(t.columns, keyAt, keyAt+1), slices.Delete(given, keyAt, keyAt+1)
	}
	for at := range given {
		given[at] = cmp.Or(given[at], "column "+strconv.Itoa(at+1))
	}
	t.names = newNames(given)
	for at, c := range t.columns {
		if c.name != t.names.at(at) {
			c.name = t.names.at(at)
			r.note(c.name, "numbered a column whose name is blank or repeated", 0, "")
		}
	}
	if err := cmp.Or(r.cleanColumns(t.columns), r.checkSuspects(t)); err != nil {
		return nil, err
	}
	t.notes = r.notes()
	return t, nil
}

// dropFooter drops a last row that rewords the header, or is called a total and has the sum of a column.
func (r *tableReader) dropFooter() {
	last := r.lines.rows - 1
	if last < 1 {
		return
	}
	fields := make([]string, len(r.columns))
	for at, c := range r.columns {
		fields[at] = c.text(last)
	}
	names := record{fields: fields}.names()
	isSum := func(c *columnBuilder, decimal byte) bool {
		const rounding = 1e-3
		number := func(g int) float64 {
			digits, _ := cutUnit(foldSpace(c.text(g)))
			number, _ := parseNumber(digits, decimal)
			return number
		}
		sum := 0.0
		for g := range last {
			sum += number(g)
		}
		return sum != 0 && math.Abs(sum-number(last)) <= rounding*math.Abs(sum)
	}
	switch {
	case slices.ContainsFunc(r.header, func(header []string) bool { return resembles(names, header) }):
		r.note("", "dropped a repeat of the header", r.lines.of(last), "")
	case last >= 2 && isOneOf(strings.TrimSuffix(names[0], ":"), []string{"total", "totals", "sum", "grand total"}) &&
		slices.ContainsFunc(r.columns, func(c *columnBuilder) bool { return isSum(c, '.') || isSum(c, ',') }):
		r.note("", "dropped a row of totals", r.lines.of(last), names[0])
	default:
		return
	}
	r.lines.rows--
	for _, c := range r.columns {
		c.dropLast()
	}
}

// checkSuspects returns an error if a row that may be a header has words in most columns of numbers, dates or answers.
func (r *tableReader) checkSuspects(t *Table) error {
	for _, g := range r.suspects {
		typed, words := 0, 0
		for _, c := range t.columns {
			if g < t.objects.n-1 && (c.kind == answerColumn || c.isOrdered()) {
				typed++
				if cell, ok := c.cell(c.rows[g]); ok && c.odd[cell.Text] {
					words++
				}
			}
		}
		if g > 0 && 2*words > typed && words >= min(2, len(t.columns)) {
			return r.stackedError(r.lines.of(g))
		}
	}
	return nil
}

// nameOf returns a folded text as the name of an object or a column.
func nameOf(text string) string { return csvName(strings.ReplaceAll(text, "\n", " ")) }

// withoutFootnotes drops the footnote marks of some names, in place, but never where that makes two names equal.
func (r *tableReader) withoutFootnotes(column string, names []string) []string {
	if r.Verbatim || !slices.ContainsFunc(names, func(name string) bool { return withoutFootnotes(name) != name }) {
		return names
	}
	first, isShared := map[string]string{}, map[string]bool{} // by the name without marks
	for _, name := range names {
		bare := withoutFootnotes(name)
		first[bare] = cmp.Or(first[bare], name)
		isShared[bare] = isShared[bare] || first[bare] != name
	}
	for at, name := range names {
		if bare := withoutFootnotes(name); bare != name && !isShared[bare] {
			r.note(column, "dropped footnote marks from names", 0, name)
			names[at] = bare
		}
	}
	return names
}

// findKey returns the place of the column that names the rows, or -1.
func (r *tableReader) findKey(columns []*column, names []string) (int, error) {
	if r.Key != "" {
		at := slices.Index(names, r.Key)
		if at < 0 {
			at = slices.IndexFunc(names, func(name string) bool { return matchesKey(name, r.Key) })
		}
		if at >= 0 {
			return at, nil
		}
		if !r.keyIsOptional {
			return -1, fmt.Errorf("TableOptions.Key: %w", unknownColumn(r.Key, names))
		}
	}
	if r.NoKey || len(columns) == 0 {
		return -1, nil
	}
	const fewestCounted, fewestCountedElsewhere = 3, 10 // fewer rows may go 1, 2, 3 by chance
	at := 0
	if len(columns) == 1 || !columns[0].holdsNames() {
		at = slices.IndexFunc(columns, func(c *column) bool { return strings.EqualFold(c.name, "id") && c.isDistinct() })
	}
	if at < 0 {
		at = slices.IndexFunc(columns, func(c *column) bool {
			isCount := len(c.rows) >= fewestCounted && c == columns[0] || len(c.rows) >= fewestCountedElsewhere && slices.IsSorted(c.wholes)
			return c.isDistinct() && (isKeyName(c.name) || isCount && c.countsRows() && len(columns) > 1)
		})
	}
	if at < 0 {
		r.note("", "numbered the rows, as no column names them", 0, "")
	} else {
		r.note(columns[at].name, "took this column for the names of the rows", 0, "")
	}
	return at, nil
}

func matchesKey(name, key string) bool {
	return strings.EqualFold(name, key) || strings.HasSuffix(name, "/"+key)
}

var keyName = regexp.MustCompile(`(?i:(?:^|[ _.-])(?:id|uuid|key))$|[a-z0-9](?:Id|ID|Key)$`)

// isKeyName reports whether a column is named like "id", "GenreId" or "member_id".
func isKeyName(name string) bool { return keyName.MatchString(name) }

// isDistinct reports whether each row has a text of its own that is not blank.
func (c *column) isDistinct() bool {
	if c.texts.n < len(c.rows) {
		return false
	}
	if c.wholes != nil {
		return !slices.Contains(c.wholes, blankWhole)
	}
	return !slices.Contains(c.texts.all(), "")
}

// countsRows reports whether a distinct column has the numbers from 0 or 1 on, in any order.
func (c *column) countsRows() bool {
	return len(c.wholes) > 0 && slices.Min(c.wholes) <= 1 && int(slices.Max(c.wholes)-slices.Min(c.wholes)) == len(c.wholes)-1
}

// holdsNames reports whether a first column is nearly all distinct, and is text or has no name.
func (c *column) holdsNames() bool {
	const sample = 100
	distinct, data, hasCode := c.texts.n, 0, false
	units := map[string]bool{}
	for i := range min(c.texts.n, sample) {
		text := c.texts.at(i)
		if isMissing(text) {
			distinct--
		} else if isData(text) {
			data++
		}
		if digits, unit := cutUnit(text); shapeOf(text) == numberShape {
			hasCode, units[unit] = hasCode || isCode(digits), true
		}
	}
	isText := 4*data < 3*min(distinct, sample) || hasCode || len(units) > 1 // as table_clean.go would find
	repeats := len(c.rows) - distinct
	return (isText || c.name == "") && repeats <= (len(c.rows)+6)/10 // one in ten, and one from four rows on
}

// namesOfRows returns the texts of the key, with blank and repeated ones numbered.
func (r *tableReader) namesOfRows(key *column) Names {
	if key.wholes != nil && key.isDistinct() {
		return key.texts.ofTable()
	}
	given := key.texts.all()
	for i, text := range given {
		given[i] = nameOf(text)
	}
	given = r.withoutFootnotes(key.name, given)
	list := nameList{distinct: *newNameIndex(len(given))}
	for g, i := range key.rows {
		name := given[i]
		if name == "" {
			name = "row " + strconv.Itoa(g+1)
			r.note(key.name, "numbered a row that has no name", r.lines.of(g), name)
		}
		list.add(name)
	}
	names := list.names()
	for g := range list.of {
		if name := names.at(g); name != list.given(g) {
			r.note(key.name, "numbered a repeated name", r.lines.of(g), name)
		}
	}
	return names.ofTable()
}
