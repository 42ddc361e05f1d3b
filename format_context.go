package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"
)

// A CXT file is the letter B, a line for the context's name, the numbers of objects and of
// attributes, a blank line, the names of both, and a row of X and . for each object.
// The name line and the blank line may be missing.

func readCXT(t *text) (*Context, error) {
	switch first, _ := t.nextFilled(); {
	case bytes.HasPrefix(first, []byte("<")):
		return nil, t.errorf("the content is XML, not CXT; give Read the format CEX if ConExp wrote it, or GaliciaXML")
	case !bytes.EqualFold(first, []byte("B")):
		return nil, t.errorf("a CXT file begins with the line B, not %s", excerpt(first))
	}
	if hasNameLine(t) {
		t.next()
	}
	size, err := readSize(t)
	if err != nil {
		return nil, err
	}
	objects, err := size.readNames(t, size.objects, "object")
	if err != nil {
		return nil, err
	}
	attributes, err := size.readNames(t, size.attributes, "attribute")
	if err != nil {
		return nil, err
	}
	cells := cellCharacters{yes: 'X', no: '.'}
	if size.spacesAreCells(t) {
		cells.no = ' '
	}
	return size.readLastRows(t, objects, attributes, cells)
}

// spacesAreCells reports whether the rows that come next have a space for no cross, as ConExp allows. Spaces may also
// stand between cells or pad a row, so they are cells only if that gives every row its length, and no row has a dot.
// It takes the blank lines that are too short to be rows.
func (size declaredSize) spacesAreCells(t *text) bool {
	for t.lines.peek(0) != nil && t.peekTrimmed(0) == "" && len(t.lines.peek(0)) < size.attributes {
		t.next()
	}
	for g := range size.objects {
		row := t.lines.peek(g)
		if row == nil || len(row) < size.attributes {
			return false
		}
		cells, padding := row[:size.attributes], row[size.attributes:]
		if len(bytes.Trim(cells, "Xx ")) > 0 || len(bytes.TrimSpace(padding)) > 0 {
			return false
		}
	}
	return t.peekTrimmed(size.objects) == ""
}

// hasNameLine reports whether the next line is the context's name. That may be a number too.
func hasNameLine(t *text) bool {
	var numbers [3]uint64
	for i := range numbers {
		n, err := strconv.ParseUint(t.peekTrimmed(i), 10, 63)
		if err != nil {
			return i == 0
		}
		numbers[i] = n
	}
	// Three numbers are a name and the counts, or else the counts and the name of the first object.
	// It is the latter only if no blank line follows, and the text ends where those counts say.
	if t.peekTrimmed(len(numbers)) == "" || max(numbers[0], numbers[1]) > uint64(maxNames) {
		return true
	}
	const countLines = 2
	objects, attributes := int(numbers[0]), int(numbers[1])
	end := countLines + objects + attributes
	if attributes > 0 {
		end += objects // the rows of crosses
	}
	for i := range end {
		if len(bytes.TrimSpace(t.lines.peek(i))) == 0 {
			return true
		}
	}
	return t.peekTrimmed(end) != ""
}

// A declaredSize is the numbers of objects and attributes that a header promises.
// It may be wrong, so no memory is set aside for it.
type declaredSize struct{ objects, attributes int }

func readSize(t *text) (declaredSize, error) {
	objects, err := readCount(t, "objects")
	if err != nil {
		return declaredSize{}, err
	}
	attributes, err := readCount(t, "attributes")
	return declaredSize{objects, attributes}, err
}

func readCount(t *text, what string) (int, error) {
	line, _ := t.nextFilled()
	n, err := strconv.ParseUint(string(line), 10, 63)
	if err != nil {
		return 0, t.errorf("expected the number of %s, not %s", what, excerpt(line))
	}
	count := int(min(n, maxIndex))
	return count, checkCount(t.line, count, what)
}

func (size declaredSize) errorf(t *text, format string, args ...any) error {
	return t.errorf("%s; the header declares %d objects and %d attributes", fmt.Sprintf(format, args...), size.objects, size.attributes)
}

func (size declaredSize) readNames(t *text, n int, what string) (Names, error) {
	var names []string
	for len(names) < n {
		line, ok := t.nextFilled()
		if !ok {
			return Names{}, size.errorf(t, "the text ends after %d %s names", len(names), what)
		}
		names = append(names, string(line))
	}
	return newNames(names), nil
}

// cellCharacters stand for a cross and for no cross.
type cellCharacters struct{ yes, no byte }

var zeroAndOne = cellCharacters{yes: '1', no: '0'}

// readLastRows is readRows for rows that end the text.
func (size declaredSize) readLastRows(t *text, objects, attributes Names, characters cellCharacters) (*Context, error) {
	k, err := readRows(t, objects, attributes, characters)
	if err != nil {
		return nil, size.errorf(t, "%v", err)
	}
	if line, ok := t.nextFilled(); ok {
		return nil, size.errorf(t, "%s follows the last row", excerpt(line))
	}
	return k, nil
}

// readRows reads a line for each object, with a character for each attribute. An error is about the line that was read last.
func readRows(t *text, objects, attributes Names, characters cellCharacters) (*Context, error) {
	yes, no := characters.yes, characters.no
	nextRow := t.nextFilled
	if no == ' ' {
		nextRow = func() ([]byte, bool) {
			line, ok := t.next()
			return line[:attributes.n], ok // spacesAreCells has seen that the rest is padding
		}
	}
	rows := make(matrix, objects.n)
	var a arena
	var crosses []int32
	for g := 0; g < objects.n && attributes.n > 0; g++ {
		line, ok := nextRow()
		if !ok {
			return nil, fmt.Errorf("the text ends after %d rows of crosses", g)
		}
		cells := 0
		crosses = crosses[:0]
		for at, c := range line {
			switch {
			case c == no:
			case c == yes || c == 'x' && yes == 'X':
				if cells < attributes.n { // a longer row is only counted
					crosses = append(crosses, int32(cells))
				}
			case isBlank(c):
				continue
			default:
				bad, _ := utf8.DecodeRune(line[at:])
				return nil, fmt.Errorf("the row of %s has %q, which is neither %c nor %c", excerpt(objects.at(g)), bad, yes, no)
			}
			cells++
		}
		if cells != attributes.n {
			err := fmt.Errorf("the row of %s has %d cells", excerpt(objects.at(g)), cells)
			if no == '.' && cells < attributes.n && bytes.IndexByte(line, no) < 0 {
				err = fmt.Errorf("%w (a space is a cell only if every row has its full length, and none has a dot)", err)
			}
			return nil, err
		}
		rows[g] = a.copyList(crosses)
	}
	return contextOfRows(objects, attributes, rows), nil
}

func writeCXT(w *bufio.Writer, k *Context) error {
	if err := k.checkNames(CXT, "\r\n"); err != nil {
		return err
	}
	fmt.Fprintf(w, "B\n\n%d\n%d\n\n", k.objects.n, k.attributes.n)
	writeNameLines(w, k.objects)
	writeNameLines(w, k.attributes)
	writeRowLines(w, k, "X", ".")
	return nil
}

func writeNameLines(w *bufio.Writer, names Names) {
	for i := range names.n {
		w.WriteString(names.at(i))
		w.WriteByte('\n')
	}
}

func writeRowLines(w *bufio.Writer, k *Context, yes, no string) {
	cells := newCellWriter(w, k.attributes.n, yes, no)
	for _, row := range k.crosses.rows(nil) {
		if failed(w) {
			return
		}
		cells.write(row)
		w.WriteByte('\n')
	}
}

// An SLF file, as Galicia writes it, is like a CXT file with headings, and with rows of 0 and 1.

func readSLF(t *text) (*Context, error) {
	heading := func(want string) error {
		if line, _ := t.nextFilled(); !strings.EqualFold(string(line), want) {
			return t.errorf("expected %s, not %s; check the two counts above", want, excerpt(line))
		}
		return nil
	}
	if line, _ := t.nextFilled(); !strings.EqualFold(string(line), "[Lattice]") {
		return nil, t.errorf("an SLF file begins with the line [Lattice], not %s", excerpt(line))
	}
	size, err := readSize(t)
	if err != nil {
		return nil, err
	}
	if err := heading("[Objects]"); err != nil {
		return nil, err
	}
	objects, err := size.readNames(t, size.objects, "object")
	if err := cmp.Or(err, heading("[Attributes]")); err != nil {
		return nil, err
	}
	attributes, err := size.readNames(t, size.attributes, "attribute")
	if err := cmp.Or(err, heading("[relation]")); err != nil {
		return nil, err
	}
	return size.readLastRows(t, objects, attributes, zeroAndOne)
}

func writeSLF(w *bufio.Writer, k *Context) error {
	if err := k.checkNames(SLF, "\r\n"); err != nil {
		return err
	}
	fmt.Fprintf(w, "[Lattice]\n%d\n%d\n[Objects]\n", k.objects.n, k.attributes.n)
	writeNameLines(w, k.objects)
	w.WriteString("[Attributes]\n")
	writeNameLines(w, k.attributes)
	w.WriteString("[relation]\n")
	writeRowLines(w, k, "1 ", "0 ")
	return nil
}

// A FIMI file has a line for each object, with the numbers of its attributes. The objects are numbered
// from 1. The attributes are the numbers that occur, in ascending order. SPMF adds comment lines, which
// begin with #, % or @. One such as "@ITEM=1=tea" names an attribute.

// Reading is much of the time that it takes to mine such a file, so it uses all cores:
//
//  1. Workers take turns to copy some lines from the text, and each parses its own into a fimiPart. The attributes are
//     known only at the end, so a part holds a key for each number.
//  2. The keys that occur are numbered, and the workers make sets of the rows.

// A number below smallNumbers is its own key. Larger ones get the keys from there up, as they first occur.
const smallNumbers = 1 << 18

var fimiPartBytes = 32 << 10 // tests lower it

// A fimiReader is what the workers share.
type fimiReader struct {
	sync.Mutex
	text                *text
	parts               []*fimiPart
	objects             int
	inHeader, hasHeader bool // a header is the comments before the first number, and the empty lines among them
	largeKeys           map[uint64]int32
	names               map[uint64]string // of the numbers that have one
	occurs              bitset.BitSet     // by key
	err                 error
}

// A fimiPart is the rows of some lines that follow each other.
type fimiPart struct {
	firstLine, firstObject int
	ends                   []int32  // of each row among the keys
	keys                   []int32  // nil if they take less room as bits
	bits                   []uint64 // then a vector for each row, all equally long
	err                    error
}

func readFIMI(t *text) (*Context, error) {
	r := &fimiReader{text: t, inHeader: true, largeKeys: map[uint64]int32{}, names: map[uint64]string{}}
	cores := onAllCores()
	cores.together(cores.Workers-1, soloTime, r.work, func() { r.work(func() {}) })
	for _, part := range r.parts {
		if part.err != nil {
			t.err = nil // any is from a later line
			return nil, part.err
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.context(cores), nil
}

// work is step 1 for one worker.
func (r *fimiReader) work(startHelpers func()) {
	var lines []byte
	var keys []int32
	for {
		var part *fimiPart
		if part, lines = r.take(lines[:0]); part == nil {
			return
		}
		startHelpers()
		keys, part.err = r.parse(part, lines, keys[:0])
		occurring := part.keep(keys)
		r.Lock()
		r.occurs.InPlaceUnion(bitset.From(occurring))
		r.err = cmp.Or(r.err, part.err)
		r.Unlock()
	}
}

// keep stores the keys of a part, and returns those that occur as bits.
func (p *fimiPart) keep(keys []int32) (occurring []uint64) {
	if len(keys) == 0 {
		return nil
	}
	stride := wordsFor(slices.Max(keys) + 1)
	occurring = make([]uint64, stride)
	if keysPerWord := 2; len(keys)/len(p.ends) < keysPerWord*stride {
		p.keys = slices.Clone(keys)
		setBits(occurring, keys)
		return occurring
	}
	p.bits = make([]uint64, stride*len(p.ends))
	start := int32(0)
	for at, end := range p.ends {
		row := p.bits[at*stride:][:stride]
		setBits(row, keys[start:end])
		orWords(occurring, row)
		start = end
	}
	return occurring
}

// take appends the next lines that are rows, up to a comment, and returns the part for them. At the end that is nil.
func (r *fimiReader) take(lines []byte) (*fimiPart, []byte) {
	r.Lock()
	defer r.Unlock()
	t, rows := r.text, 0
	for r.err == nil && len(lines) < fimiPartBytes {
		line, ok := t.next()
		if !ok {
			break
		}
		for len(line) > 0 && isBlank(line[0]) {
			line = line[1:]
		}
		if len(line) > 0 && (line[0] == '#' || line[0] == '%' || line[0] == '@') {
			r.hasHeader = r.hasHeader || r.inHeader
			r.err = r.readComment(t, string(line))
			if rows > 0 {
				return r.addPart(t.line-rows, rows), lines
			}
			continue
		}
		if r.inHeader && len(line) > 0 {
			r.inHeader = false
			if r.hasHeader {
				r.parts, r.objects, rows, lines = nil, 0, 0, lines[:0]
			}
		}
		lines = append(append(lines, line...), '\n')
		rows++
		r.err = checkCount(t.line, r.objects+rows, "objects")
	}
	if rows == 0 {
		return nil, nil
	}
	return r.addPart(t.line+1-rows, rows), lines
}

func (r *fimiReader) addPart(firstLine, rows int) *fimiPart {
	part := &fimiPart{firstLine: firstLine, firstObject: r.objects, ends: make([]int32, 0, rows)}
	r.parts = append(r.parts, part)
	r.objects += rows
	return part
}

// readComment takes the name of an attribute from a comment line, if it gives one.
func (r *fimiReader) readComment(t *text, line string) error {
	item, isItem := strings.CutPrefix(line, "@ITEM=")
	if !isItem {
		return nil
	}
	digits, name, _ := strings.Cut(item, "=")
	name = strings.TrimSpace(name)
	number, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 64)
	if err != nil {
		return t.errorf("%w", notAttributeNumber(digits))
	}
	if earlier, found := r.names[number]; found && earlier != name {
		return t.errorf("item %d is called %s here, and %s before", number, excerpt(name), excerpt(earlier))
	}
	r.names[number] = name
	return checkCount(t.line, len(r.names), "attributes")
}

func notAttributeNumber(field string) error {
	return fmt.Errorf("%s is not an attribute number, from 0 to 2⁶⁴−1; for lines of names, give Read the format Baskets", excerpt(field))
}

// parse appends the keys of some lines, and tells their part where each row ends. It adds up the digits
// itself: with bytes.FieldsSeq and strconv.ParseUint, it takes three times as long.
func (r *fimiReader) parse(part *fimiPart, lines []byte, keys []int32) ([]int32, error) {
	const safeDigits = 19 // so many cannot overflow a uint64
	for at := 0; at < len(lines); at++ {
		start, number := at, uint64(0)
		for ; lines[at]-'0' <= 9; at++ { // a byte below '0' wraps around to more than 9
			number = 10*number + uint64(lines[at]-'0')
		}
		after := lines[at]
		if number >= smallNumbers || at-start > safeDigits || after != ' ' && after != '\n' && after != '\t' {
			key, err := r.largeKey(lines[start : at+bytes.IndexAny(lines[at:], " \t\n")])
			if err != nil {
				return nil, lineError(part.firstLine+len(part.ends), "%w", err)
			}
			number = uint64(key)
		}
		if at > start {
			keys = append(keys, int32(number))
		}
		if after == '\n' {
			part.ends = append(part.ends, int32(len(keys)))
		}
	}
	return keys, nil
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// largeKey returns the key of a field that is not plainly a small number.
func (r *fimiReader) largeKey(field []byte) (int32, error) {
	number, err := strconv.ParseUint(string(field), 10, 64)
	if err != nil {
		return 0, notAttributeNumber(string(field))
	}
	r.Lock()
	defer r.Unlock()
	key := r.key(number)
	if len(r.largeKeys) > maxNames {
		return 0, errTooMany("attributes")
	}
	return key, nil
}

func (r *fimiReader) key(number uint64) int32 {
	if number < smallNumbers {
		return int32(number)
	}
	key, found := r.largeKeys[number]
	if !found {
		key = smallNumbers + int32(len(r.largeKeys))
		r.largeKeys[number] = key
	}
	return key
}

// context is step 2.
func (r *fimiReader) context(cores *run) *Context {
	var numbers []uint64
	for key := range r.occurs.EachSet() {
		if key < smallNumbers {
			numbers = append(numbers, uint64(key))
		}
	}
	numbers = append(numbers, slices.Sorted(maps.Keys(r.largeKeys))...)
	attributeOf := make([]int32, r.occurs.Len())
	for m, number := range numbers {
		attributeOf[r.key(number)] = int32(m)
	}
	// Mostly the numbers count from 0 or 1 with no gap, and then a row of bits need only be shifted.
	n := len(numbers)
	isCount := n > 0 && len(r.largeKeys) == 0 && numbers[n-1]-numbers[0] == uint64(n-1)
	rows := make(matrix, r.objects)
	cores.each("", len(r.parts), 1, func() func(int) {
		var a arena
		var list []int32
		return func(p int) {
			part, start := r.parts[p], int32(0)
			stride := len(part.bits) / len(part.ends)
			for at, end := range part.ends {
				switch row, bits := &rows[part.firstObject+at], part.bits[at*stride:][:stride]; {
				case part.bits == nil:
					*row = a.ofList(ascending(translate(part.keys[start:end], attributeOf)))
				case isCount && numbers[0] < wordBits:
					*row = a.ofWords(shiftDown(bits, numbers[0]))
				default:
					list = appendBits(list[:0], bits)
					*row = a.copyList(ascending(translate(list, attributeOf)))
				}
				start = end
			}
		}
	})
	objects := lazyNames(len(rows), func(g int) string { return strconv.Itoa(g + 1) })
	return contextOfRows(objects, itemNames(numbers, r.names), rows)
}

// ascending is sortUnique for a list that is likely to need no sorting.
func ascending(list []int32) []int32 {
	if isAscending(list) {
		return list
	}
	return sortUnique(list)
}

// shiftDown moves the bits of a vector by less than a word, in place.
func shiftDown(words []uint64, by uint64) []uint64 {
	var above uint64
	for w, x := range slices.Backward(words) {
		words[w], above = x>>by|above<<(wordBits-by), x
	}
	return words
}

// itemNames calls each number by its name, or else by its digits.
func itemNames(numbers []uint64, names map[uint64]string) Names {
	digits := lazyNames(len(numbers), func(m int) string { return strconv.FormatUint(numbers[m], 10) })
	if len(names) == 0 {
		return digits
	}
	list := digits.all()
	for m, number := range numbers {
		list[m] = cmp.Or(names[number], list[m])
	}
	return newNames(list)
}

// writeFIMI writes each attribute as its name if the names are ascending numbers, and else as its index.
func writeFIMI(w *bufio.Writer, k *Context) error {
	if err := k.checkCounts(FIMI); err != nil {
		return err
	}
	numbers := ascendingNumbers(k.attributes)
	var line []byte
	for _, row := range k.crosses.rows(nil) {
		if failed(w) {
			break
		}
		line = line[:0]
		for m := range row.All() {
			number := uint64(m)
			if numbers != nil {
				number = numbers[m]
			}
			line = append(strconv.AppendUint(line, number, 10), ' ')
		}
		w.Write(bytes.TrimSuffix(line, []byte(" ")))
		w.WriteByte('\n')
	}
	return nil
}

// ascendingNumbers returns the names as numbers, or nil unless they are numbers that ascend.
func ascendingNumbers(names Names) (numbers []uint64) {
	for i, name := range names.All() {
		number, err := strconv.ParseUint(name, 10, 64)
		if err != nil || i > 0 && number <= numbers[i-1] {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// listedNames are the objects or the attributes of a file whose crosses refer to them by name.
type listedNames struct {
	names []string
	index map[string]int32 // -1 for a name that is repeated
}

func (l *listedNames) add(name string) {
	if l.index == nil {
		l.index = map[string]int32{}
	}
	i := int32(len(l.names))
	if _, repeated := l.index[name]; repeated {
		i = -1
	}
	l.index[name] = i
	l.names = append(l.names, name)
}

func (l *listedNames) indexOf(name, what string) (int32, error) {
	switch i, found := l.index[name]; {
	case !found:
		return 0, fmt.Errorf("%s is not among the %ss", excerpt(name), what)
	case i < 0:
		return 0, fmt.Errorf("several %ss are called %s, so a cross cannot tell which it means; rename one", what, excerpt(name))
	default:
		return i, nil
	}
}
