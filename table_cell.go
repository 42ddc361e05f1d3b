package fca

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// This file reads the text of a single cell as a mark, an answer, a number, a date or a list.
// What a cell is taken for is decided by its whole column, in table_clean.go.

// cutWord splits a trimmed line after its first word.
func cutWord(line string) (word, rest string) {
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end], strings.TrimSpace(line[end:])
	}
	return line, ""
}

// foldSpace composes accents, trims a text and makes each run of white space one space, or one line feed if it has any.
// Two texts are the same name if they are equal after this.
func foldSpace(text string) string {
	if isFolded(text) {
		return text
	}
	isSpace := func(c rune) bool { return unicode.IsSpace(c) || c == '\u200b' }
	var folded strings.Builder
	for line := range strings.SplitSeq(norm.NFC.String(text), "\n") {
		separator := byte('\n')
		for word := range strings.FieldsFuncSeq(line, isSpace) {
			if folded.Len() > 0 {
				folded.WriteByte(separator)
			}
			folded.WriteString(word)
			separator = ' '
		}
	}
	return folded.String()
}

// isFolded reports whether a text is printable ASCII with single spaces between its words, as nearly all are.
func isFolded(text string) bool {
	previous := byte(' ')
	for at := range len(text) {
		c := text[at]
		if c < ' ' || c > '~' || c == ' ' && previous == ' ' {
			return false
		}
		previous = c
	}
	return text == "" || previous != ' '
}

// footnotes matches marks such as [3], [a], [note 2] and [citation needed] at the end of a word. Groups 1 and 2
// are the characters around them.
var footnotes = regexp.MustCompile(`([^\s\[])(?:\[(?:\d{1,4}|[a-z]{1,2}|[A-Z]|(?i:[a-z]*notes?|nb|fn|ref|[a-z]|(?:lower|upper)-[a-z]+) \d{1,3}|[a-z]+ needed)\])+($|[\s,;:.)/])`)

// unitInBrackets matches the end of a name such as "Mass[kg]", which only looks like a footnote.
var unitInBrackets = regexp.MustCompile(`\[(?:[ckmn]m|[km]g|ml|ms|ha)\]$`)

func withoutFootnotes(text string) string {
	if strings.IndexByte(text, '[') < 0 || unitInBrackets.MatchString(text) {
		return text
	}
	return footnotes.ReplaceAllString(text, "$1$2")
}

var missingWords = []string{"unknown", "n/a", "null", `\N`, "–", "—", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}

// isMissing reports whether a text leaves out a value, in a column of any type.
func isMissing(text string) bool { return strings.Trim(text, "?") == "" || isOneOf(text, missingWords) }

var gapWords = []string{"na", "n.a.", "nan", "-", "--", ".", "*"}

// isGap reports whether a text leaves out a number, a date or an answer. Among words it could be one itself.
func isGap(text string) bool { return isOneOf(text, gapWords) }

// isOneOf reports whether a text is one of some words, in any letter case.
func isOneOf(text string, words []string) bool {
	for _, word := range words {
		if len(word) == len(text) && strings.EqualFold(word, text) {
			return true
		}
	}
	return false
}

// A mark is what a cell of a cross table, or of a column of yes and no, says.
type mark uint8

const (
	badMark mark = iota // the cell is no mark
	blankMark
	noMark
	yesMark
	unknownMark
)

// A markStyle is one way to write yes and no. Every reader knows them all.
type markStyle struct {
	yes, no []string // in lower case
	// isCross tells a style in which a blank is the usual way to say no.
	isCross bool
	// isPlain tells a style that means yes and no wherever it stands. The others do so only among marks.
	isPlain bool
	// isLetter tells a style of single letters. Two of those are never mixed: x and y are different values.
	isLetter bool
}

var markStyles = []markStyle{
	{yes: []string{"x"}, isCross: true, isLetter: true},
	{yes: []string{"×"}, no: []string{".", "-"}, isCross: true},
	{yes: []string{"✓", "✔", "✔️", "✅"}, no: []string{"✗", "✘", "❌"}, isCross: true, isPlain: true},
	{yes: []string{"1", "1.0", "1,0", "1.00", "1,00"}, no: []string{"0", "0.0", "0,0", "0.00", "0,00"}},
	{yes: []string{"y"}, no: []string{"n"}, isLetter: true},
	{yes: []string{"t"}, no: []string{"f"}, isLetter: true},
	{yes: []string{"yes", "true"}, no: []string{"no", "false"}, isPlain: true},
	{yes: []string{"oui", "vrai", "ja", "wahr", "sí", "verdadero"}, no: []string{"non", "faux", "nein", "falsch", "falso"}},
}

// parseMark returns what a cell says and, for a yes or a no, in which style.
func parseMark(cell string) (mark, *markStyle) {
	if len(cell) == 1 { // as nearly all cells of a cross table are
		known := &oneByteMarks[cell[0]]
		return known.mark, known.style
	}
	return findMark(cell)
}

type styledMark struct {
	mark  mark
	style *markStyle
}

var oneByteMarks = func() (marks [256]styledMark) {
	for c := range utf8.RuneSelf {
		marks[c].mark, marks[c].style = findMark(string(rune(c)))
	}
	return marks
}()

func findMark(cell string) (mark, *markStyle) {
	cell = strings.TrimSpace(cell)
	if cell == "" {
		return blankMark, nil
	}
	for at := range markStyles {
		style := &markStyles[at]
		if isOneOf(cell, style.yes) {
			return yesMark, style
		}
		if isOneOf(cell, style.no) {
			return noMark, style
		}
	}
	if cell == "*" || cell == "NA" || isMissing(cell) {
		return unknownMark, nil
	}
	return badMark, nil
}

// The answers in a column of yes and no.
const (
	yes     = "Yes"
	no      = "No"
	partial = "Partial"
)

// parseAnswer returns the answer that a text gives, or "", and any condition that it comes with, as in
// "Yes, with plugin".
func parseAnswer(text string) (answer, condition string) {
	switch m, _ := parseMark(text); m {
	case yesMark:
		return yes, ""
	case noMark:
		return no, ""
	}
	rest := strings.TrimLeftFunc(text, unicode.IsLetter)
	if rest != "" && strings.IndexByte(" \n,;:(.", rest[0]) < 0 {
		return "", ""
	}
	switch strings.ToLower(text[:len(text)-len(rest)]) {
	case "yes":
		answer = yes
	case "partial", "partially":
		answer = partial
	case "no":
		if rest != "." && strings.IndexAny(strings.TrimSpace(rest), ",;:([-") != 0 {
			return "", "" // as in "No limit" and "No. 5"
		}
		answer = no
	default:
		return "", ""
	}
	condition = strings.TrimLeft(strings.ReplaceAll(rest, "\n", " "), " ,;:./-")
	if strings.HasPrefix(condition, "(") && strings.IndexByte(condition, ')') == len(condition)-1 {
		condition = condition[1 : len(condition)-1]
	}
	if isMissing(condition) || withoutFootnotes(answer+condition) == answer {
		condition = ""
	}
	return answer, condition
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// digitsAt returns the number of digits that a text begins with.
func digitsAt(text string) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// parseNumber reads a number with the given decimal mark. The other mark, a space or an apostrophe may group thousands.
func parseNumber(text string, decimal byte) (number float64, ok bool) {
	const mostDigits = 15 // a longer run is a code, which a float64 would not keep apart from its neighbours
	var buffer [40]byte
	plain := buffer[:0] // the number as strconv reads it
	if rest, isMinus := strings.CutPrefix(text, "−"); isMinus {
		plain, text = append(plain, '-'), rest
	} else if text != "" && (text[0] == '-' || text[0] == '+') {
		plain, text = append(plain, text[0]), text[1:]
	}
	digits := digitsAt(text)
	mayGroup := 1 <= digits && digits <= 3 && text[0] != '0'
	plain, text = append(plain, text[:digits]...), text[digits:]
	for mayGroup && text != "" && text[0] != decimal && strings.IndexByte(".,' ", text[0]) >= 0 && digitsAt(text[1:]) == 3 {
		plain, text = append(plain, text[1:4]...), text[4:]
		digits += 3
	}
	if text != "" && text[0] == decimal {
		plain, text = append(plain, '.'), text[1:]
	}
	// What is left is the decimals and the exponent. ParseFloat checks them, but it would take "Inf" and "0x10" too.
	decimals := digitsAt(text)
	if digits > mostDigits || digits+decimals == 0 || strings.Trim(text[decimals:], "0123456789eE+-") != "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(append(plain, text...)), 64)
	return number, err == nil
}

func isNumber(text string, decimal byte) bool {
	_, ok := parseNumber(text, decimal)
	return ok
}

// isCode reports whether a number has a leading zero, as 007 and 0171 have.
func isCode(number string) bool { return digitsAt(number) > 1 && number[0] == '0' }

func formatNumber(number float64) string {
	size := math.Abs(number)
	switch {
	case size == 0:
		return "0" // not "-0"
	case size < 1e-6 || size >= 1e15:
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// cutUnit splits a text such as "-$5", "12,5 %" or "3 mg/l" into what may be a number, and its currency or unit.
func cutUnit(text string) (number, unit string) {
	const longestUnit = 12
	isCurrency := func(c rune) bool { return unicode.Is(unicode.Sc, c) }
	unsigned := strings.TrimPrefix(text, "-")
	if first, size := utf8.DecodeRuneInString(unsigned); isCurrency(first) {
		sign := text[:len(text)-len(unsigned)]
		return sign + strings.TrimSpace(unsigned[size:]), unsigned[:size]
	}
	number = strings.TrimRightFunc(text, func(c rune) bool {
		return unicode.IsLetter(c) || isCurrency(c) || strings.ContainsRune("%‰°/²³", c)
	})
	if unit = text[len(number):]; len(unit) > longestUnit {
		return text, ""
	}
	return strings.TrimSuffix(number, " "), unit
}

// The layouts of dates and times, for package time. Those of dates with the month as a number come in both orders.
var (
	clearDates = []string{"2006-1-2", "2006/1/2", "2.1.2006", "02.01.06", "2006-01", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
		"January 2 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2006", "January 2006"}
	dayFirstDates   = slices.Concat(clearDates, []string{"2/1/2006", "2-1-2006", "2/1/06"})
	monthFirstDates = slices.Concat(clearDates, []string{"1/2/2006", "1-2-2006", "1/2/06"})
	clockLayouts    = []string{"15:04:05", "15:04", "15:04:05Z07:00", "15:04:05Z07", "15:04:05 -0700", "15:04:05 MST",
		"3:04:05 PM", "3:04 PM", "3:04PM", "3:04 pm", "3:04pm"}
)

// A dateParser reads dates and times of day. It tries first the layouts that fitted last.
type dateParser struct {
	layouts             []string
	lastDate, lastClock int
}

// parse returns the seconds since 1970 in UTC or, for a time without a date, since midnight.
func (p *dateParser) parse(text string) (seconds float64, ok bool) {
	const shortest, longest = len("1:00"), 48
	if len(text) < shortest || len(text) > longest || !strings.ContainsAny(text, "0123456789") {
		return 0, false
	}
	date, clock := text, ""
	if before, _, found := strings.Cut(text, ":"); found {
		hour := len(strings.TrimRight(before, "0123456789"))
		date, clock = strings.TrimRight(text[:hour], " T,"), text[hour:]
	}
	if date != "" && !isDigit(date[0]) { // one failure to find a month spares one for each layout
		if _, err := time.Parse("Jan", date[:min(len(date), len("Jan"))]); err != nil {
			return 0, false
		}
	}
	if date != "" {
		day, ok := parseInLayouts(date, p.layouts, &p.lastDate)
		if !ok {
			return 0, false
		}
		seconds = float64(day.Unix())
	}
	if clock != "" {
		moment, ok := parseInLayouts(clock, clockLayouts, &p.lastClock)
		if !ok {
			return 0, false
		}
		midnight := time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC) // of the day that package time assumes
		seconds += moment.Sub(midnight).Seconds()
	}
	return seconds, true
}

func parseInLayouts(text string, layouts []string, last *int) (time.Time, bool) {
	for tried := range layouts {
		at := (*last + tried) % len(layouts)
		if t, err := time.ParseInLocation(layouts[at], text, time.UTC); err == nil {
			*last = at
			return t, true
		}
	}
	return time.Time{}, false
}

var (
	// continuation matches the start of a part that goes on from the one before, rather than being the next of a list.
	continuation = regexp.MustCompile(`^(?i:but|while|with|without|which|where|except|although|though|if|when|since|however|not|inc\.?|ltd\.?|llc|jr\.?)( |$)`)
	// monthAndDay matches the end of a part that a year may follow.
	monthAndDay = regexp.MustCompile(`(?:^| )(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d{1,2}$`)
	// entity matches the start of an HTML entity, whose semicolon comes next.
	entity = regexp.MustCompile(`&#?\w{2,8}$`)
	// bracketedItem matches the next item of a list in braces or brackets: in either kind of quotes, or bare.
	bracketedItem = regexp.MustCompile(`^\s*(?:'([^']*)'|"([^"]*)"|([^,'"\[\]{}:]+?))\s*(?:,|$)`)
)

// splitBracketed returns the values of a list such as {a,b} or ['a', 'b'], as databases and programs write them.
func splitBracketed(text string) (values []string, ok bool) {
	if len(text) < 2 || (text[0] != '{' || text[len(text)-1] != '}') && (text[0] != '[' || text[len(text)-1] != ']') {
		return nil, false
	}
	values = []string{}
	for rest := text[1 : len(text)-1]; strings.TrimSpace(rest) != ""; {
		item := bracketedItem.FindStringSubmatch(rest)
		if item == nil {
			return nil, false
		}
		values = append(values, item[1]+item[2]+item[3])
		rest = rest[len(item[0]):]
	}
	return values, true
}

// splitList returns the values of a list, or nil if the text is none. It splits at commas, semicolons, line
// breaks and the other separators, but not within brackets, a number such as 1,024, a date, a sentence or "&amp;".
func splitList(text string, separators []string) (values []string) {
	if len(separators) == 0 && !strings.ContainsAny(text, ",;\n") {
		return nil
	}
	add := func(part string) {
		part = strings.TrimSpace(part)
		if len(values) > 0 {
			part = strings.TrimPrefix(strings.TrimPrefix(part, "and "), "or ")
		}
		if part != "" {
			values = append(values, strings.ReplaceAll(part, "\n", " "))
		}
	}
	start, depth := 0, 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '(', '[':
			depth++
		case ')', ']':
			depth = max(0, depth-1)
		}
		if size := separatorAt(text, at, separators); size > 0 && depth == 0 {
			add(text[start:at])
			start = at + size
			at = start - 1
		}
	}
	if start == 0 {
		return nil
	}
	add(text[start:])
	if slices.ContainsFunc(values, func(value string) bool { return !strings.ContainsFunc(value, isWordy) && !isMissing(value) }) {
		return nil // it lists punctuation, so there is no telling which is the separator
	}
	return values
}

func isWordy(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// separatorAt returns the length of the separator at some place of a text, or 0.
func separatorAt(text string, at int, separators []string) int {
	const sight = 14 // enough bytes on either side for the patterns
	before, after := text[max(0, at-sight):at], text[at+1:min(len(text), at+sight)]
	switch text[at] {
	case ',':
		next := strings.TrimLeft(after, " ")
		inNumber := digitsAt(after) == 3 && before != "" && isDigit(before[len(before)-1])
		inDate := digitsAt(next) == 4 && monthAndDay.MatchString(before)
		if inNumber || inDate || continuation.MatchString(next) {
			return 0
		}
		return 1
	case ';':
		if strings.Contains(before, "&") && entity.MatchString(before) {
			return 0
		}
		return 1
	case '\n':
		return 1
	}
	for _, separator := range separators {
		end := at + len(separator)
		if separator == "" || end > len(text) || !strings.EqualFold(text[at:end], separator) {
			continue
		}
		isWholeWord := strings.HasSuffix(before, " ") && strings.HasPrefix(text[end:], " ")
		if isWholeWord || !strings.ContainsFunc(separator, isWordy) {
			return len(separator)
		}
	}
	return 0
}

// A cellShape is a rough type of a field, by which a header is told from data before the columns are known.
type cellShape uint8

const (
	blankShape cellShape = iota
	wordShape
	numberShape
	dateShape
	answerShape
)

func shapeOf(field string) cellShape {
	text := withoutFootnotes(foldSpace(field))
	number, _ := cutUnit(text)
	if isMissing(text) || isGap(text) {
		return blankShape
	}
	if isNumber(number, '.') || isNumber(number, ',') {
		return numberShape
	}
	if answer, _ := parseAnswer(text); answer != "" {
		return answerShape
	}
	for _, layouts := range [][]string{dayFirstDates, monthFirstDates} {
		if _, isDate := (&dateParser{layouts: layouts}).parse(text); isDate {
			return dateShape
		}
	}
	return wordShape
}

// isData reports whether a field is a number, a date or an answer, which names seldom are. One letter may well be a name.
func isData(field string) bool {
	_, style := parseMark(field)
	return shapeOf(field) > wordShape && (style == nil || !style.isLetter)
}

// The shapes of cells tell a title or a header from the rows of data below it.

// shapeOfColumn returns the shape of most of the first filled cells in a column of some rows.
func shapeOfColumn(rows []record, at int) cellShape {
	const enough = 9
	var counts [answerShape + 1]int
	filled := 0
	for i := 0; i < len(rows) && filled < enough; i++ {
		if shape := shapeOf(rows[i].field(at)); shape != blankShape {
			counts[shape]++
			filled++
		}
	}
	for shape, count := range counts {
		if 2*count > filled {
			return cellShape(shape)
		}
	}
	return wordShape
}

// standsOut reports whether a row has a cell that is unlike the numbers, dates or answers below it, as a name is.
func standsOut(fields []string, below []record) bool {
	for at, field := range fields {
		own, column := shapeOf(field), shapeOfColumn(below, at)
		if own != blankShape && column != wordShape && own != column {
			return true
		}
	}
	return false
}

// recursBelow reports whether a text is in some column of some rows.
func recursBelow(text string, at int, below []record) bool {
	return text != "" && slices.ContainsFunc(below, func(row record) bool { return foldSpace(row.field(at)) == text })
}

// isTitle reports whether a row is narrower than the table below it, and the header is yet to come.
func isTitle(row record, rest []record) bool {
	const mostTitleCells = 3
	used, width, next := row.used(), widest(rest), rest[0]
	if used >= width {
		return false
	}
	nextIsHeader := next.used() == width && next.field(0) != "" && !slices.ContainsFunc(next.fields, isData) && standsOut(next.fields, rest[1:])
	return used == 1 || used <= min(mostTitleCells, width/2) && used+1 < width || nextIsHeader && (used <= mostTitleCells || next.afterGap)
}

// continuesHeader reports whether a row of the sample belongs to the header above it. It has no data, and
// nothing that recurs in its column. And it begins like the header, or with a blank where rows have names.
func continuesHeader(sample []record, row int) bool {
	const mostRows = 4
	if row >= min(len(sample)-1, mostRows) || sample[row].used() < 2 || slices.ContainsFunc(sample[row].fields, isData) {
		return false
	}
	names, above := sample[row].names(), sample[row-1].names()
	below := slices.DeleteFunc(slices.Clone(sample[row+1:]), func(r record) bool { return r.names()[0] == names[0] && names[0] != "" })
	for at, name := range names {
		if recursBelow(name, at, below) {
			return false
		}
	}
	if names[0] == "" {
		return row == 1 && sample[row+1].field(0) != "" && standsOut(names, below)
	}
	hasGroups := len(slices.Compact(slices.Clone(above))) < len(above) || slices.Contains(above, "")
	return names[0] == above[0] && !slices.Equal(names, above) && (hasGroups || standsOut(names, below))
}

// looksLikeData reports whether what would be the header is rather the first row of data: nothing in it stands
// out, and it has the numbers or dates that its columns have, or most of its cells recur below.
func looksLikeData(names []string, below []record) bool {
	// Repeats of the header, and a reworded one at the end, are no sign of data.
	below = slices.DeleteFunc(slices.Clone(below), func(row record) bool { return len(names) > 1 && slices.Equal(row.names(), names) })
	if n := len(below); n > 0 && resembles(below[n-1].names(), names) {
		below = below[:n-1]
	}
	if len(below) == 0 || names[0] == "" || standsOut(names, below) {
		return false
	}
	var belowNames nameIndex
	for _, row := range below {
		for _, name := range row.names() {
			belowNames.number(name)
		}
	}
	var numbers []float64
	filled, recurring := 0, 0
	for at, name := range names {
		shape := shapeOf(name)
		if shape > wordShape && shape == shapeOfColumn(below, at) {
			number, ok := parseNumber(name, '.')
			if !ok {
				return true
			}
			numbers = append(numbers, number)
		} else if name != "" {
			filled++
			if belowNames.find(name) >= 0 {
				recurring++
			}
		}
	}
	return len(numbers) > 0 && !areLabels(numbers) || recurring > 0 && 2*recurring >= filled
}

// areLabels reports whether numbers could name columns: they are different years, or three or more in even steps.
func areLabels(numbers []float64) bool {
	const firstYear, lastYear = 1800, 2100
	areYears, areEven := true, len(numbers) >= 3
	for at, number := range numbers {
		areYears = areYears && number == math.Trunc(number) && firstYear <= number && number <= lastYear
		if at > 0 {
			step, firstStep := number-numbers[at-1], numbers[1]-numbers[0]
			areYears = areYears && step*firstStep > 0
			areEven = areEven && math.Abs(step-firstStep) < 1e-9*math.Abs(firstStep)
		}
	}
	return areYears || areEven
}

// resembles reports whether a row has no data, and most of the names of a header of several columns in their places.
func resembles(row, header []string) bool {
	same := 0
	for at, name := range row[:min(len(row), len(header))] {
		if name != "" && strings.EqualFold(name, header[at]) {
			same++
		}
	}
	return same >= 2 && 2*same >= len(header) && !slices.ContainsFunc(row, isData)
}
