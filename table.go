package fca

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
)

// A Table is a many-valued table: objects in rows, and columns of words, lists, numbers, dates or yes and no.
// [ReadTable] or [NewTable] makes one, and a [Scale] for each column turns it into a [Context].
// It is immutable and safe for concurrent use.
type Table struct {
	objects  Names
	key      *column // nil if the rows are numbered; it has texts and rows, but no cells
	names    Names   // of the other columns
	columns  []*column
	lines    lineIndex
	lineWord string
	synonyms synonyms
	notes    []string
}

// TableOptions are the choices that a file does not make for you. A nil *TableOptions means the defaults.
type TableOptions struct {
	// Key is the column that names the rows. By default it is the first, if that is nearly all distinct and is
	// text or has no name; or else a column of distinct values that is named like "id" or "GenreId", or counts
	// the rows. With NoKey, or if there is none, the rows are numbered from 1.
	Key   string
	NoKey bool
	// HeaderRows is the number of rows that name the columns. Their parts are joined, as in "Lossy/MP3".
	// By default it is 1, and more where the next rows begin with the same cell as the first, or hold units.
	HeaderRows int
	// Synonyms replaces values, in any letter case, before anything else is made of them.
	// Replacing one by "" makes it missing.
	Synonyms map[string]string
	// Separators split lists, as commas, semicolons and line breaks do: "/", "&" or "and", say.
	Separators []string
	// BlankMeansNo makes a blank cell in a column of yes and no a no. By default it is missing, unless the
	// column has only crosses.
	BlankMeansNo bool
	// Decimal is the decimal mark, '.' or ','. By default the numbers in the file decide.
	Decimal rune

	// NoHeader says that the first row is data. The columns are then "column 1", "column 2", and so on.
	NoHeader bool
	// Verbatim keeps footnote marks and letter case, and takes only blank cells for missing.
	Verbatim bool
	// Transpose reads a table that has its objects in columns.
	Transpose bool
	// Encoding is that of a file with no byte-order mark, such as charmap.Windows1252. The default is UTF-8.
	Encoding encoding.Encoding
}

// A Cell is a cell of a [Table] that is not missing.
type Cell struct {
	Text   string   // as typed, but for white space, footnote marks, synonyms, and letter case that means nothing
	Values []string // the parts of a list, or else Text alone; they must not be changed
	// Number holds if IsNumber. It is without any unit, so 12.5 for "12.5%". For a date it is the seconds since
	// 1970 in UTC, and for a time of day those since midnight.
	Number   float64
	IsNumber bool
	Rows     int // how many rows of the column have this cell
}

// ReadTables reads each file of a folder that ends in .csv or .tsv, with or without .gz, as [ReadTable] does.
// A table is named by its file, without those endings. TableOptions.Key applies to the tables that have such a column.
func ReadTables(folder fs.FS, opts *TableOptions) (map[string]*Table, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, prefixed(err)
	}
	var files []tableFile
	for _, entry := range entries {
		parts := tableFileName.FindStringSubmatch(entry.Name())
		if parts == nil || entry.IsDir() {
			continue
		}
		if at := slices.IndexFunc(files, func(f tableFile) bool { return f.table == parts[1] }); at >= 0 {
			return nil, fmt.Errorf("fca: %s and %s would both be table %q; remove or rename one", files[at].name, entry.Name(), parts[1])
		}
		file := tableFile{name: entry.Name(), table: parts[1], gzipped: parts[2] != ""}
		if info, err := entry.Info(); err == nil {
			file.size = info.Size()
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, errors.New("fca: the folder has no .csv or .tsv file")
	}
	// The largest first, so that the workers end at about the same time.
	slices.SortStableFunc(files, func(a, b tableFile) int { return cmp.Compare(b.size, a.size) })
	read, errs := make([]*Table, len(files)), make([]error, len(files))
	// More workers than cores, or else the last of three large files would be read with one core idle.
	r := onAllCores()
	r.Workers *= 2
	r.eachLong(len(files), func(i int) { read[i], errs[i] = files[i].read(folder, opts) })
	tables := map[string]*Table{}
	for i, file := range files {
		if errs[i] != nil {
			return nil, fmt.Errorf("fca: %s: %w", file.name, errs[i])
		}
		tables[file.table] = read[i]
	}
	if opts != nil && opts.Key != "" && !slices.ContainsFunc(read, func(t *Table) bool { return t.key != nil && matchesKey(t.key.name, opts.Key) }) {
		return nil, fmt.Errorf("fca: TableOptions.Key: no table has a column %q", opts.Key)
	}
	return tables, nil
}

// tableFileName leaves out the hidden and temporary files that systems and spreadsheets put beside others.
var tableFileName = regexp.MustCompile(`(?i)^([^.~].*?)\.[ct]sv(\.gz)?$`)

type tableFile struct {
	name, table string
	gzipped     bool
	size        int64
}

func (f tableFile) read(folder fs.FS, opts *TableOptions) (*Table, error) {
	reader, err := newTableReader(opts, "line")
	if err != nil {
		return nil, err
	}
	reader.keyIsOptional = true
	file, err := folder.Open(f.name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !f.gzipped {
		return reader.readCSV(file)
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("not a gzip file: %w", err)
	}
	return reader.readCSV(unzipped)
}

// Objects returns the names of the rows.
func (t *Table) Objects() Names { return t.objects }

// Columns returns the names of the columns, without the one that names the rows.
func (t *Table) Columns() Names { return t.names }

// Cell returns a cell by its places in [Table.Objects] and [Table.Columns], or false if it is missing.
func (t *Table) Cell(row, column int) (Cell, bool) {
	mustBeBelow(row, t.objects.n, "row")
	mustBeBelow(column, t.names.n, "column")
	c := t.columns[column]
	return c.cell(c.rows[row])
}

// Notes returns what was changed or guessed in reading, and where. Changes of one kind to one column share a note.
func (t *Table) Notes() []string { return slices.Clone(t.notes) }

// A column holds each distinct text once. Most of its slices are indexed like these.
type column struct {
	name   string
	texts  Names   // as typed, with their white space folded, in the order in which they first come
	wholes []int32 // the texts as numbers, if each is a whole number or blank
	rows   []int32 // the text of each row

	// Cleaning adds the rest.
	kind    columnType
	cellOf  []int32         // the first text that means the same, which stands for the cell; or -1 if it is missing
	counts  []int32         // for a text that stands for a cell, the rows that have the cell
	values  []string        // the cleaned texts; nil for a long column of whole numbers
	numbers []float64       // NaN for a value that is no number; nil if none is
	lists   [][]string      // the cleaned parts, in a column of lists
	odd     map[string]bool // the values that do not have the column's type

	separators                    []string
	splitsBrackets, splitsNumbers bool // the lists are like {a,b}, or like 101,205
}

func (c *column) isOrdered() bool { return c.kind == numberColumn || c.kind == dateColumn }

// isMissing reports whether a text says nothing. In the key, only a blank one does.
func (c *column) isMissing(text int) bool {
	if c.cellOf == nil {
		return c.texts.at(text) == ""
	}
	return c.cellOf[text] < 0
}

// cell returns the cell of a text.
func (c *column) cell(text int32) (Cell, bool) {
	i := c.cellOf[text]
	if i < 0 {
		return Cell{}, false
	}
	cell := Cell{Rows: int(c.counts[i])}
	if c.values == nil {
		cell.Text, cell.Number, cell.IsNumber = c.texts.at(int(i)), float64(c.wholes[i]), true
		cell.Values = []string{cell.Text}
		return cell, true
	}
	cell.Text, cell.Values = c.values[i], c.values[i:i+1:i+1]
	if c.numbers != nil && !math.IsNaN(c.numbers[i]) {
		cell.Number, cell.IsNumber = c.numbers[i], true
	} else if c.lists != nil {
		cell.Values = c.lists[i]
	} else if c.kind == textColumn || c.kind == uniqueColumn {
		// No list was guessed, but a scale may know better.
		if parts := c.split(cell.Text); parts != nil {
			cell.Values = slices.DeleteFunc(parts, isMissing)
		}
	}
	return cell, true
}

// cells yields each cell once.
func (c *column) cells(yield func(Cell) bool) {
	for i, first := range c.cellOf {
		if int(first) == i {
			if cell, _ := c.cell(first); !yield(cell) {
				return
			}
		}
	}
}

// split returns the parts of a text of the column, or nil if it is no list.
func (c *column) split(text string) []string {
	if c.splitsNumbers && strings.Contains(text, ",") {
		return strings.Split(text, ",")
	}
	if c.splitsBrackets {
		parts, _ := splitBracketed(text)
		return parts
	}
	return splitList(text, c.separators)
}

// A columnBuilder gathers the cells of a column. As long as all are whole numbers or blank, as keys mostly are,
// it keeps the numbers and spares the look-up of each text.
type columnBuilder struct {
	name    string
	rows    []int32 // numbers or, once spelled, indexes of texts
	spelled bool
	texts   nameIndex
}

const blankWhole = -1

// parseWhole reads a text that spellWhole would write: a number of up to nine digits, with no sign or leading zero.
func parseWhole(text []byte) (number int32, ok bool) {
	if len(text) == 0 {
		return blankWhole, true
	}
	if len(text) > 9 || text[0] == '0' && len(text) > 1 {
		return 0, false
	}
	for _, c := range text {
		if !isDigit(c) {
			return 0, false
		}
		number = 10*number + int32(c-'0')
	}
	return number, true
}

func spellWhole(number int32) string {
	if number == blankWhole {
		return ""
	}
	return strconv.Itoa(int(number))
}

func (b *columnBuilder) add(text string) {
	b.addEvery([]byte(text), []textRange{{0, int32(len(text))}}, 1)
}

// addEvery adds the first of some fields of a text, and from there one in so many.
func (b *columnBuilder) addEvery(text []byte, fields []textRange, step int) {
	at := 0
	for ; at < len(fields) && !b.spelled; at += step {
		number, ok := parseWhole(text[fields[at].start:fields[at].end])
		if !ok {
			for _, number := range numberDistinct(b.rows) {
				b.texts.number(spellWhole(number))
			}
			b.spelled = true
			break
		}
		b.rows = appendDoubling(b.rows, number)
	}
	for ahead := at; ahead < len(fields) && b.texts.isLarge(); ahead += step {
		b.texts.prefetch(text[fields[ahead].start:fields[ahead].end])
	}
	for ; at < len(fields); at += step {
		b.rows = appendDoubling(b.rows, b.texts.numberCopy(text[fields[at].start:fields[at].end]))
	}
}

// makeRoom prepares for so many rows in all. If no text has come twice so far, it expects that none will.
func (b *columnBuilder) makeRoom(rows int) {
	if len(b.texts.list) == len(b.rows) {
		b.texts.makeRoom(rows)
	}
	b.rows = withRoom(b.rows, rows)
}

// text returns the cell of a row.
func (b *columnBuilder) text(row int) string {
	if b.spelled {
		return b.texts.list[b.rows[row]]
	}
	return spellWhole(b.rows[row])
}

func (b *columnBuilder) dropLast() {
	last := b.rows[len(b.rows)-1]
	b.rows = b.rows[:len(b.rows)-1]
	if b.spelled && !slices.Contains(b.rows, last) {
		b.texts.list = b.texts.list[:last] // it came last
	}
}

func (b *columnBuilder) finish(separators []string) *column {
	c := &column{name: b.name, rows: b.rows, separators: separators}
	texts := b.texts.list
	if b.spelled && slices.ContainsFunc(texts, func(text string) bool { return !isFolded(text) }) {
		// Folding may make texts equal, and may leave only whole numbers.
		folded := columnBuilder{name: b.name}
		for _, text := range texts {
			folded.add(foldSpace(unescapeInnerFormulas(text)))
		}
		b, texts = &folded, folded.texts.list
		translate(c.rows, folded.rows)
	}
	if b.spelled {
		c.texts = lazyNames(len(texts), func(i int) string { return texts[i] })
	} else {
		wholes := numberDistinct(c.rows)
		c.wholes, c.texts = wholes, lazyNames(len(wholes), func(i int) string { return spellWhole(wholes[i]) })
	}
	return c
}

// A wholeIndex leads from whole numbers, blankWhole among them, to indexes. It is an array where they are dense.
type wholeIndex struct {
	dense  []int32 // for each number from blankWhole on, one more than its index
	sparse map[int32]int32
}

func newWholeIndex(numbers []int32) wholeIndex {
	const slotsPerNumber = 8 // a map takes about as much room
	largest := int32(0)
	for _, number := range numbers {
		largest = max(largest, number)
	}
	if int(largest) <= slotsPerNumber*len(numbers) {
		return wholeIndex{dense: makeWritten[int32](int(largest) - blankWhole + 1)}
	}
	return wholeIndex{sparse: map[int32]int32{}}
}

// find returns the index of a number, or -1.
func (x *wholeIndex) find(number int32) int32 {
	if at := int(number - blankWhole); at < len(x.dense) {
		return x.dense[at] - 1
	}
	return x.sparse[number] - 1
}

func (x *wholeIndex) set(number, index int32) {
	if x.dense != nil {
		x.dense[number-blankWhole] = index + 1
	} else {
		x.sparse[number] = index + 1
	}
}

// numberDistinct returns the distinct numbers in the order in which they first come, and replaces each by its place there.
func numberDistinct(numbers []int32) (distinct []int32) {
	index := newWholeIndex(numbers)
	distinct = make([]int32, 0, min(len(numbers), len(index.dense)))
	for at, number := range numbers {
		i := index.find(number)
		if i < 0 {
			i = int32(len(distinct))
			index.set(number, i)
			distinct = append(distinct, number)
		}
		numbers[at] = i
	}
	return distinct
}

// A lineIndex tells on which line each row stood. It keeps only the rows that do not follow on from the one before.
type lineIndex struct {
	rows  int
	jumps []lineJump
}

type lineJump struct{ row, line int }

// add adds some rows that stand on the lines from one on.
func (x *lineIndex) add(line, rows int) {
	if n := len(x.jumps); n == 0 || line-x.jumps[n-1].line != x.rows-x.jumps[n-1].row {
		x.jumps = appendDoubling(x.jumps, lineJump{x.rows, line})
	}
	x.rows += rows
}

func (x *lineIndex) of(row int) int {
	jump := x.jumps[sort.Search(len(x.jumps), func(at int) bool { return x.jumps[at].row > row })-1]
	return jump.line + row - jump.row
}

func (t *Table) cellError(c *column, row int, cause error) error {
	return fmt.Errorf("%s %d, row %s, column %q: %w", t.lineWord, t.lines.of(row), excerpt(t.objects.at(row)), c.name, cause)
}

// column returns the column with a name. If withKey, that may be the key.
func (t *Table) column(name string, withKey bool) (*column, error) {
	if at, found := t.names.Index(name); found {
		return t.columns[at], nil
	}
	names := t.names.all()
	if t.key != nil && withKey {
		if name == t.key.name {
			return t.key, nil
		}
		names = slices.Insert(names, 0, t.key.name)
	}
	if t.key != nil && name == t.key.name {
		return nil, fmt.Errorf("column %q names the rows; to use it as data, set TableOptions.NoKey or another Key", name)
	}
	return nil, unknownColumn(name, names)
}

func unknownColumn(name string, names []string) error {
	const most = 30
	return fmt.Errorf("unknown column %q: the table has %s", name, cmp.Or(shortList(names, most), "none"))
}

// checkColumns returns an error if a key of the map is no column.
func checkColumns[T any](t *Table, byColumn map[string]T) error {
	for _, name := range slices.Sorted(maps.Keys(byColumn)) {
		if _, err := t.column(name, false); err != nil {
			return err
		}
	}
	return nil
}

// Pairs makes a context of two columns of a long table, such as one with a row for each item of each order.
// Each row gives the object that the first names the attribute that the second does. The names are the cells as
// typed, in the order in which they first come. A row whose attribute is missing gives only the object.
// For a junction, the result is links for [RCF.Relate].
func (t *Table) Pairs(objects, attributes string) (*Context, error) {
	from, err := t.column(objects, true)
	if err != nil {
		return nil, prefixed(err)
	}
	to, err := t.column(attributes, true)
	if err != nil {
		return nil, prefixed(err)
	}
	objectNames, objectOf := from.asNames(func(_ int, text string) bool { return text == "" })
	attributeNames, attributeOf := to.asNames(func(i int, text string) bool { return text == "" || to.isMissing(i) })
	for row := range objectOf {
		if objectOf[row] < 0 && attributeOf[row] >= 0 {
			return nil, prefixed(t.cellError(from, row, fmt.Errorf("the cell is blank, so %s belongs to no object", excerpt(attributeNames.at(int(attributeOf[row]))))))
		}
	}
	return contextOfPairs(objectNames, attributeNames, objectOf, attributeOf), nil
}

// asNames returns the texts of a column as names, but for some that are left out, and the name of each row or -1.
func (c *column) asNames(leaveOut func(i int, text string) bool) (names Names, ofRow []int32) {
	var list []string
	number := make([]int32, c.texts.n)
	for i, text := range c.texts.All() {
		number[i] = -1
		if !leaveOut(i, text) {
			number[i] = int32(len(list))
			list = append(list, nameOf(text))
		}
	}
	return newNames(list).ofTable(), pick(number, c.rows)
}

// Relation turns a column whose values name the objects of another context into links for [RCF.Relate].
// It also returns the values that match no object, or several.
//
// A cell links to the object that has exactly its text as a name, so "007" never links to "7". Only if there is
// none does a list link to each of its values, and a value to the one object that differs from it in a footnote
// mark, in letter case, as "3" does from "3.0", or by a remark in parentheses, as "C++" does from "C++ (Qt)".
//
// Rows that were merely numbered match no value. That is an error, which TableOptions.Key for their table mends.
func (t *Table) Relation(column string, target Names) (links *Context, unmatched []string, err error) {
	c, err := t.column(column, true)
	if err != nil {
		return nil, nil, prefixed(err)
	}
	if target.origin == numberedRows {
		return nil, nil, fmt.Errorf("fca: column %q: %w", column, errNumberedRows)
	}
	linked, unmatched := t.match(c, &nameMatcher{target: target})
	return contextOfRows(t.objects, target, pick(linked, c.rows)), unmatched, nil
}

// match returns the objects that each text of a column names, and the values that name none.
func (t *Table) match(c *column, m *nameMatcher) (linked matrix, unmatched []string) {
	var strangers nameIndex
	var list []int32
	linked = buildMatrix(unbounded(), c.texts.n, func(a *arena, i int) Set {
		text, _ := t.synonyms.of(c.texts.at(i))
		if g := m.findExact(text); g >= 0 { // though it may look like a list, or like a missing value
			return a.copyList([]int32{g})
		}
		if text == "" || c.isMissing(i) {
			return Set{}
		}
		parts := c.split(text)
		if parts == nil || m.find(text) >= 0 {
			parts = []string{text}
		}
		list = list[:0]
		for _, part := range parts {
			part, _ = t.synonyms.of(part)
			if g := m.find(part); g >= 0 {
				list = append(list, g)
			} else if !isMissing(part) {
				strangers.number(part)
			}
		}
		return a.copyList(sortUnique(list))
	})
	return linked, strangers.list
}

// A nameMatcher finds the object that a value names.
type nameMatcher struct {
	target Names
	// The objects by their loose names, with and without remarks, or -1 where several have the same. Most
	// columns never need these.
	loose, unremarked map[string]int32
}

// findExact returns the object whose name is the value or, as names lose them too, the value without footnote marks; or -1.
func (m *nameMatcher) findExact(value string) int32 {
	if g := m.target.find(nameOf(value), -1); g >= 0 {
		return g
	}
	return m.target.find(withoutFootnotes(nameOf(value)), -1)
}

// find returns the object, or -1.
func (m *nameMatcher) find(value string) int32 {
	if g := m.findExact(value); g >= 0 {
		return g
	}
	if m.loose == nil {
		m.loose, m.unremarked = indexBy(m.target, looseName), indexBy(m.target, func(name string) string { return withoutRemark(looseName(name)) })
	}
	value = looseName(withoutFootnotes(nameOf(value)))
	for _, key := range []string{value, withoutRemark(value)} {
		if g, found := m.loose[key]; found {
			return g
		}
	}
	// Two different remarks may well tell two things apart, so only the object's is dropped here.
	if g, found := m.unremarked[value]; found {
		return g
	}
	return -1
}

func indexBy(names Names, key func(string) string) map[string]int32 {
	index := make(map[string]int32, names.n)
	for g, name := range names.All() {
		name = key(name)
		if _, taken := index[name]; taken {
			index[name] = -1
		} else {
			index[name] = int32(g)
		}
	}
	return index
}

// looseName returns a name in lower case, and "3" for "3.0".
func looseName(name string) string {
	if whole, decimals, found := strings.Cut(name, "."); found && digitsAt(whole) == len(whole) && decimals != "" && strings.Trim(decimals, "0") == "" {
		return whole
	}
	return strings.ToLower(foldSpace(name))
}

// withoutRemark drops what a name ends with in parentheses.
func withoutRemark(name string) string {
	if start := strings.Index(name, " ("); start > 0 && strings.HasSuffix(name, ")") {
		return name[:start]
	}
	return name
}

// Levels splits a matrix of numbers, such as sites × species, into one relation for each level. Relation i
// links a row to a column where cuts[i] ≤ number < cuts[i+1]; the last has no upper bound. A number below
// the first cut, like a missing cell, makes no link: with cuts 1 and 3, an abundance of 0 is no link at all.
//
// A column has the cuts that byColumn gives it, or else the shared ones. One with no cuts is left out.
// The results are links for [RCF.Relate].
func (t *Table) Levels(shared []float64, byColumn map[string][]float64) ([]*Context, error) {
	if err := checkColumns(t, byColumn); err != nil {
		return nil, prefixed(err)
	}
	var names []string
	var levels []matrix
	for _, c := range t.columns {
		cuts, own := byColumn[c.name]
		if !own {
			cuts = shared
		}
		if len(cuts) == 0 {
			continue
		}
		bins, err := t.scale(c, Bins(cuts...))
		if err != nil {
			return nil, prefixed(err)
		}
		for level, rows := range bins.extents[1:] {
			if level == len(levels) {
				levels = append(levels, make(matrix, len(t.columns)))
			}
			levels[level][len(names)] = rows
		}
		names = append(names, c.name)
	}
	if len(names) == 0 {
		return nil, errors.New("fca: no column has cut points")
	}
	relations, targets := make([]*Context, len(levels)), newNames(names).ofTable()
	for level, columns := range levels {
		relations[level] = contextOfColumns(t.objects, targets, columns[:len(names)])
	}
	return relations, nil
}
