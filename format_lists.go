package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bits-and-blooms/bitset"
	"golang.org/x/text/unicode/norm"
)

// This file holds the formats that have a list on each line: FIMI, pairs and baskets, and rules as they are read.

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
		keys, part.err = r.parse(part, lines, slices.Grow(keys[:0], len(lines)/2))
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

// take appends the next lines, and returns the part for them. At the end that is nil.
// A row ends in LF, and of a comment only a CR is left, so that an error can count the lines.
func (r *fimiReader) take(lines []byte) (*fimiPart, []byte) {
	r.Lock()
	defer r.Unlock()
	t, rows, firstLine := r.text, 0, r.text.line+1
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
			lines = append(lines, '\r')
			continue
		}
		if r.inHeader && len(line) > 0 {
			r.inHeader = false
			if r.hasHeader {
				r.parts, r.objects = nil, 0
				lines, rows, firstLine = lines[:0], 0, t.line
			}
		}
		lines = append(append(lines, line...), '\n')
		rows++
		r.err = checkCount(t.line, r.objects+rows, "objects")
	}
	if len(lines) == 0 {
		return nil, nil
	}
	part := &fimiPart{firstLine: firstLine, firstObject: r.objects, ends: make([]int32, 0, rows)}
	r.parts = append(r.parts, part)
	r.objects += rows
	return part, lines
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
		if number >= smallNumbers || at-start > safeDigits || after != ' ' && after != '\n' && after != '\t' && after != '\r' {
			key, err := r.largeKey(lines[start : at+bytes.IndexAny(lines[at:], " \t\n")])
			if err != nil {
				return nil, lineError(part.firstLine+len(part.ends)+bytes.Count(lines[:at], []byte("\r")), "%w", err)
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
			stride := len(part.bits) / max(len(part.ends), 1)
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

// A pair list has an object and an attribute on each line, as two fields of CSV or as two words.

func readPairs(t *text) (*Context, error) {
	var pairs pairList
	add := func(line, fields int, object, attribute string) error {
		if object == "" {
			fields-- // a blank one does not count
		}
		if fields != 2 || object == "" {
			return lineError(line, "expected an object and an attribute, but the line has %d fields", fields)
		}
		pairs.add(object, attribute)
		return checkSize(line, len(pairs.objects.list), len(pairs.attributes.list))
	}
	separator, score := chooseSeparator(t, usualSeparators, scorePairs)
	if score == 0 {
		for line, ok := t.nextFilled(); ok; line, ok = t.nextFilled() {
			var first, last []byte
			words := 0
			for word := range bytes.FieldsSeq(line) {
				if words == 0 {
					first = word
				}
				last = word
				words++
			}
			if err := add(t.line, words, string(first), string(last)); err != nil {
				return nil, err
			}
		}
		return pairs.context(), nil
	}
	rs := newRecords(t, separator)
	for r, ok := rs.next(); ok; r, ok = rs.next() {
		used := r.used()
		if err := add(r.line, used, csvName(r.fields[0]), csvName(r.fields[used-1])); err != nil {
			return nil, err
		}
	}
	return pairs.context(), rs.err
}

// scorePairs counts the rows that have a second field, and again those that have no third.
// It is 0 if most rows have no second field.
func scorePairs(sample []record) int {
	split, pairs := 0, 0
	for _, r := range sample {
		if r.used() >= 2 && strings.TrimSpace(r.fields[1]) != "" {
			split++
		}
		if r.used() == 2 {
			pairs++
		}
	}
	if 2*split < len(sample) {
		return 0
	}
	return split + pairs
}

// checkCrossed returns an error if a format that lists only the crosses would lose an object or an attribute.
func checkCrossed(k *Context, f Format) error {
	for _, side := range []*Context{k, k.Transpose()} {
		if at := slices.Index(side.crosses.rows(nil), Set{}); at >= 0 {
			return fmt.Errorf("format %q cannot hold %q, which has no cross", f, side.objects.at(at))
		}
	}
	return k.checkNames(f, "\r\n")
}

func writePairs(w *bufio.Writer, k *Context) error {
	if err := checkCrossed(k, Pairs); err != nil {
		return err
	}
	lineEnds := make([]string, k.attributes.n)
	for m, name := range k.attributes.All() {
		lineEnds[m] = "," + csvField(name) + "\n"
	}
	for g, row := range k.crosses.rows(nil) {
		object := csvField(k.objects.at(g))
		for m := range row.All() {
			w.WriteString(object)
			w.WriteString(lineEnds[m])
		}
		if failed(w) {
			break
		}
	}
	return nil
}

// A file of baskets has the items of one on each line. Lines may be padded with separators, and items may repeat.

func readBaskets(t *text) (*Context, error) {
	rs := openRecords(t, usualSeparators, scoreBaskets)
	items := new(nameIndex)
	var baskets rowList
	var basket []int32
	oneField := true // on each line
	for r, ok := rs.next(); ok; r, ok = rs.next() {
		if r.isRemark() {
			continue
		}
		oneField = oneField && len(r.fields) == 1
		basket = basket[:0]
		for _, field := range r.fields {
			if name := norm.NFC.String(csvName(field)); name != "" {
				basket = appendMember(basket, items.numberCopy([]byte(name)))
			}
		}
		baskets.add(sortUnique(basket))
		if err := checkSize(r.line, baskets.len(), len(items.list)); err != nil {
			return nil, err
		}
	}
	rows := baskets.rows()
	if oneField {
		// A spreadsheet that had each line in one cell has put quotes around it.
		parts := new(nameIndex)
		partsOf := buildMatrix(unbounded(), len(items.list), func(a *arena, m int) Set {
			basket = basket[:0]
			for part := range strings.FieldsFuncSeq(items.list[m], func(c rune) bool { return c == ',' || c == ';' }) {
				if part = strings.TrimSpace(part); part != "" {
					basket = append(basket, parts.number(part))
				}
			}
			return a.copyList(sortUnique(basket))
		})
		for g, row := range rows {
			rows[g] = partsOf[row.first()]
		}
		items = parts
	}
	return contextOfRows(rowNumbers(len(rows)), items.names(), rows), cmp.Or(rs.err, checkCount(t.line, len(items.list), "attributes"))
}

// scoreBaskets counts the rows that are split.
func scoreBaskets(sample []record) (split int) {
	for _, r := range sample {
		if len(r.fields) > 1 {
			split++
		}
	}
	return withTieBroken(split, sample)
}

const basketsAdvice = "the rows look like lists of items; read the file as Baskets"

// looksLikeBaskets reports whether some rows are filled from the left to different lengths, and the first that could
// be a header is just like the others: its items recur, or it is not the longest.
func looksLikeBaskets(sample []record) bool {
	sample = slices.DeleteFunc(slices.Clone(sample), record.isComment)
	first := slices.IndexFunc(sample, func(r record) bool { return r.used() > 1 })
	if first < 0 || len(sample)-first < 3 {
		return false
	}
	header, below := sample[first].names()[:sample[first].used()], sample[first+1:]
	lengths, recurs, shorter := map[int]bool{}, false, 0
	inHeader, width := &nameListOf(header).distinct, widest(sample)
	for _, row := range sample[first:] {
		items := row.names()[:row.used()]
		if slices.Contains(items, "") {
			return false
		}
		lengths[len(items)] = true
		if len(items) < width {
			shorter++
		}
		isRepeat := len(header) > 2 && resembles(items, header) && len(items) == len(header) || slices.Equal(items, header)
		recurs = recurs || !isRepeat && slices.ContainsFunc(items, func(item string) bool { return inHeader.find(item) >= 0 })
	}
	isRagged := 4*shorter >= len(sample)-first && !lacksFirstCell(sample[first], below)
	return isRagged && (recurs || len(lengths) > 3 && len(header) < widest(below)) && !standsOut(header, below)
}

// repeatsTitles reports whether what was taken for a title is an item of the only row after it.
func repeatsTitles(row record, titles []record) bool {
	names := row.names()
	return slices.ContainsFunc(titles, func(title record) bool { return slices.Contains(names, title.names()[0]) })
}

func writeBaskets(w *bufio.Writer, k *Context) error {
	if err := checkCrossed(k, Baskets); err != nil {
		return err
	}
	for _, name := range k.attributes.All() {
		if !norm.NFC.IsNormalString(name) {
			return fmt.Errorf("format %q cannot hold the name %s, as it composes accents", Baskets, excerpt(name))
		}
	}
	for g, row := range k.crosses.rows(nil) {
		fields := k.attributes.Of(row)
		for at, name := range fields {
			fields[at] = csvField(name)
		}
		// One field alone could be taken for a remark, and a comma within it for one between items.
		if len(fields) == 1 && (g == 0 || (record{fields: k.attributes.Of(row)}).isRemark()) {
			fields = append(fields, "")
		}
		w.WriteString(strings.Join(fields, ",") + "\n")
		if failed(w) {
			break
		}
	}
	return nil
}

// Rules as Text and as CSV share the way in which they list names.

// A ruleReader reads rules over the attributes of a context.
type ruleReader struct{ k *Context }

// A writtenRule is a rule as a file has it. A number that is left out is "".
type writtenRule struct {
	Premise, Conclusion ruleSide
	Support, Confidence json.Number
}

// A ruleSide is a premise or a conclusion. Its names are looked up as they come, and not kept.
type ruleSide struct {
	attributes []int32
	unknown    *string // the first name that is no attribute
}

func (s *ruleSide) add(attributes Names, name string) {
	if m := attributes.find(name, -1); m >= 0 {
		s.attributes = appendMember(s.attributes, m)
	} else if s.unknown == nil {
		s.unknown = new(name)
	}
}

func (r ruleReader) readText(t *text) (rules []Rule, err error) {
	for line, ok := t.nextFilled(); ok; line, ok = t.nextFilled() {
		rule, err := r.parseLine(string(line))
		if err != nil {
			return nil, t.errorf("%w", err)
		}
		rules = appendDoubling(rules, rule)
	}
	return rules, nil
}

// ruleFigures matches the end of a line of Text, from its last bracket.
var ruleFigures = regexp.MustCompile(`^\[support\s+([^\s,]+)(?:,\s*confidence\s+(\S+))?\]$`)

func (r ruleReader) parseLine(line string) (_ Rule, err error) {
	var written writtenRule
	bracket := max(strings.LastIndexByte(line, '['), 0)
	if figures := ruleFigures.FindStringSubmatch(line[bracket:]); figures != nil {
		line, written.Support, written.Confidence = line[:bracket], json.Number(figures[1]), json.Number(cmp.Or(figures[2], "1"))
	}
	arrow := "→"
	if !strings.Contains(line, arrow) {
		arrow = "->" // only then, as a name is not quoted for having this in it
	}
	var rest string
	if written.Premise, rest, err = r.readSide(line, arrow); err != nil {
		return Rule{}, err
	}
	conclusion, found := strings.CutPrefix(rest, arrow)
	if !found {
		return Rule{}, fmt.Errorf(`%s is not a rule such as "a, b → c" or "a, b -> c"`, excerpt(line))
	}
	if written.Conclusion, rest, err = r.readSide(conclusion, arrow); err != nil {
		return Rule{}, err
	}
	if rest != "" {
		return Rule{}, fmt.Errorf("a second arrow, at %s; write one rule on each line", excerpt(rest))
	}
	return r.resolve(written)
}

// readSide undoes namedRules.join for the start of a text. It returns the rest, which is empty or begins with the arrow.
func (r ruleReader) readSide(text, arrow string) (side ruleSide, rest string, err error) {
	endsList := func(rest string) bool { return rest == "" || strings.HasPrefix(rest, arrow) }
	rest = strings.TrimSpace(text)
	if after, found := strings.CutPrefix(rest, "{}"); found && endsList(strings.TrimSpace(after)) {
		return side, strings.TrimSpace(after), nil
	}
	for !endsList(rest) {
		var name string
		if rest[0] == '"' {
			quoted, err := strconv.QuotedPrefix(rest)
			if err != nil {
				return side, "", fmt.Errorf("%s is not quoted as in Go", excerpt(rest))
			}
			name, _ = strconv.Unquote(quoted)
			rest = strings.TrimSpace(rest[len(quoted):])
			if !endsList(rest) && rest[0] != ',' {
				return side, "", fmt.Errorf("a comma is missing before %s", excerpt(rest))
			}
		} else {
			// A plain name may have a comma within parentheses, or with no space after it, or at its end.
			end, depth := 0, 0
			for ; !endsList(rest[end:]); end++ {
				if rest[end] == '(' {
					depth++
				} else if rest[end] == ')' {
					depth--
				} else if depth == 0 && strings.HasPrefix(rest[end:], listNotation.separator) && !endsList(strings.TrimSpace(rest[end+1:])) {
					break
				}
			}
			name, rest = strings.TrimSpace(rest[:end]), rest[end:]
		}
		side.add(r.k.attributes, name)
		rest = strings.TrimSpace(strings.TrimPrefix(rest, ","))
	}
	return side, rest, nil
}

// resolve checks the names of a rule, and reads its numbers.
func (r ruleReader) resolve(written writtenRule) (rule Rule, err error) {
	const mostListed = 10
	if name := cmp.Or(written.Premise.unknown, written.Conclusion.unknown); name != nil {
		return rule, fmt.Errorf("unknown attribute %s; the attributes are %s", excerpt(*name), shortList(r.k.attributes.all(), mostListed))
	}
	rule.Premise = setOfList(slices.Clone(sortUnique(written.Premise.attributes)))
	both := rule.Premise.Union(setOfList(sortUnique(written.Conclusion.attributes)))
	rule.Conclusion = both.Difference(rule.Premise)

	if written.Support == "" && written.Confidence == "" {
		rule.Support, rule.Confidence = r.k.Extent(both).Len(), 1
		return rule, nil
	}
	rule.Support, err = strconv.Atoi(written.Support.String())
	if err != nil || rule.Support < 0 {
		return rule, fmt.Errorf("the support is %s, not a count", excerpt(written.Support.String()))
	}
	// A spreadsheet may have written a decimal comma.
	rule.Confidence, err = strconv.ParseFloat(strings.Replace(written.Confidence.String(), ",", ".", 1), 64)
	if err != nil || !(0 <= rule.Confidence && rule.Confidence <= 1) {
		return rule, fmt.Errorf("the confidence is %s, not a fraction from 0 to 1", excerpt(written.Confidence.String()))
	}
	return rule, nil
}

func (r ruleReader) readCSV(t *text) (rules []Rule, err error) {
	columnOf := func(header record, name string) int {
		return slices.IndexFunc(header.names(), func(field string) bool { return strings.EqualFold(field, name) })
	}
	isHeader := func(row record) bool { return columnOf(row, "premise") >= 0 && columnOf(row, "conclusion") >= 0 }
	rows := openRecords(t, usualSeparators, func(sample []record) int {
		if slices.ContainsFunc(sample, isHeader) {
			return 1
		}
		return 0
	})
	header, found := rows.next()
	for found && !isHeader(header) { // a title
		header, found = rows.next()
	}
	if !found {
		return nil, cmp.Or(rows.err, lineError(1, `no row names the columns "premise" and "conclusion"`))
	}
	premise, conclusion := columnOf(header, "premise"), columnOf(header, "conclusion")
	support, confidence, width := columnOf(header, "support"), columnOf(header, "confidence"), header.used()

	parseRow := func(row record) (Rule, error) {
		if row.used() > width {
			return Rule{}, fmt.Errorf("%d fields for %d columns; put a list of names in quotes", row.used(), width)
		}
		number := func(column int) json.Number {
			if column < 0 {
				return ""
			}
			return json.Number(strings.TrimSpace(row.field(column)))
		}
		var sides [2]ruleSide
		for side, column := range []int{premise, conclusion} {
			names, rest, err := r.readSide(csvName(row.field(column)), "→")
			if err != nil || rest != "" {
				return Rule{}, cmp.Or(err, fmt.Errorf("an arrow among the names, at %s", excerpt(rest)))
			}
			sides[side] = names
		}
		return r.resolve(writtenRule{sides[0], sides[1], number(support), number(confidence)})
	}
	for row, ok := rows.next(); ok; row, ok = rows.next() {
		rule, err := parseRow(row)
		if err != nil {
			return nil, lineError(row.line, "%w", err)
		}
		rules = appendDoubling(rules, rule)
	}
	return rules, rows.err
}
