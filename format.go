package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Format is a file format. With ".gz" added, as in CXT+".gz", it is that format in gzip.
//
// Readers take UTF-8, or UTF-16 with a byte-order mark, and any kind of line end; XML may declare
// another encoding. They trim names and keep their order. An error names the line and the cause. It wraps
// [ErrLimit] for more than 1 GiB of text, 100 million lines, 64 MiB in a line, or 10 million objects or attributes.
// docs/formats.md lists the other limits, such as 100,000 blank cells in a line.
//
// What a writer writes reads back equal. If the format cannot hold a name, or the text would exceed
// those limits, that is an error, and nothing is written.
type Format string

// The formats of contexts, for [Read] and [Context.Write].
const (
	CXT     Format = "cxt"     // Burmeister's format (.cxt, .ctx)
	CSV     Format = "csv"     // a cross table with names in the first row and column (.csv, .tsv)
	FIMI    Format = "fimi"    // an object on each line, as attribute numbers (.dat, .fimi); it keeps no names
	CEX     Format = "cex"     // the XML of ConExp (.cex)
	SLF     Format = "slf"     // the format of Galicia (.slf)
	Baskets Format = "baskets" // the names of an object's attributes on each line (.baskets); objects are numbered from 1
	Pairs   Format = "pairs"   // an object and an attribute on each line (.pairs); attributes come in the order of their first pair

	// JSON (.json) is read as conexp-clj or FCApy write it, and written as conexp-clj does.
	// For [Context.WriteRules], it is an array of objects with a premise, a conclusion, a support and a confidence.
	JSON Format = "json"

	GaliciaXML Format = "xml" // the XML of Galicia (.bin.xml, .xml); it is only read
)

// The formats of families, for [ReadRCF] and [RCF.Write].
const (
	RCFT  Format = "rcft"  // the tables of FCA4J and RCAExplore (.rcft, and .rcfgz for gzip)
	RCFAL Format = "rcfal" // the JSON of FCA4J (.rcfal, .json)

	GaliciaRCF Format = "rcf" // the families of Galicia (.rcf); it is only read
)

// Text is a format of rules and findings, for [Context.WriteRules] and [Report.Write], besides [CSV] and [JSON].
// It has a rule on each line, for people to read.
const Text Format = "text"

// A codec reads and writes one format.
type codec[T any] struct {
	read func(*text) (T, error)

	// write returns an error, before it writes anything, for a value that the format cannot hold.
	// The bufio.Writer keeps errors of writing until it is flushed. For a format that is only read, it is nil.
	write func(*bufio.Writer, T) error

	// most bounds the size of the text that write makes. It is nil for a format that is only read, or only written.
	most func(T) textSize
}

var (
	contextCodecs = map[Format]codec[*Context]{
		CXT:        {readCXT, writeCXT, textCost{perCell: 1}.ofContext},
		CSV:        {readCSV, writeCSV, textCost{perCell: 2}.ofContext},
		FIMI:       {readFIMI, writeFIMI, textCost{perCross: 21}.ofContext},
		CEX:        {readCEX, writeCEX, textCost{perCross: 48}.ofContext},
		SLF:        {readSLF, writeSLF, textCost{perCell: 2}.ofContext},
		Pairs:      {readPairs, writePairs, textCost{namesCrosses: true}.ofContext},
		Baskets:    {readBaskets, writeBaskets, textCost{namesCrosses: true}.ofContext},
		JSON:       {readJSONContext, writeJSONContext, textCost{namesCrosses: true}.ofContext},
		GaliciaXML: {read: readGaliciaXML},
	}
	familyCodecs = map[Format]codec[*RCF]{
		RCFT:       {readRCFT, writeRCFT, textCost{perCell: 2}.ofFamily},
		RCFAL:      {readRCFAL, writeRCFAL, textCost{perCross: 22}.ofFamily},
		GaliciaRCF: {read: readGaliciaRCF},
	}
	// otherExtensions holds those that are not the name of their format.
	otherExtensions = map[string]Format{"ctx": CXT, "tsv": CSV, "dat": FIMI, "json": RCFAL, "rcfgz": RCFT + gzipSuffix}
)

const (
	gzipSuffix      = ".gz"
	fileBufferBytes = 32 << 10
)

// Read reads a context.
func Read(r io.Reader, f Format) (*Context, error) {
	k, err := decode(contextCodecs, r, f)
	return k, prefixed(err)
}

// ReadFile reads a context in the format that the file's extension names. It may end in ".gz" as well.
func ReadFile(path string) (*Context, error) { return decodeFile(contextCodecs, path) }

// Write writes the context.
func (k *Context) Write(w io.Writer, f Format) error { return prefixed(encode(contextCodecs, w, f, k)) }

// ReadRCF reads a family.
func ReadRCF(r io.Reader, f Format) (*RCF, error) {
	family, err := decode(familyCodecs, r, f)
	return family, prefixed(err)
}

// ReadRCFFile reads a family in the format that the file's extension names. It may end in ".gz" as well.
func ReadRCFFile(path string) (*RCF, error) { return decodeFile(familyCodecs, path) }

// Write writes the family. No format holds Cumulative or Depth, which are ways to analyse it.
func (f *RCF) Write(w io.Writer, format Format) error {
	return prefixed(encode(familyCodecs, w, format, f))
}

// ReadRules reads what [Context.WriteRules] writes, as [Text], [CSV] or [JSON]. Each name must be an attribute of the
// context, but the rules need not hold in it. Support and confidence are taken as written; Text has four digits of the latter.
//
// Typed rules may leave both out, as in "a, b -> c". Such a rule is an implication, with its support in the context.
func (k *Context) ReadRules(r io.Reader, f Format) ([]Rule, error) {
	reader := ruleReader{k}
	codecs := map[Format]codec[[]Rule]{Text: {read: reader.readText}, CSV: {read: reader.readCSV}, JSON: {read: reader.readJSON}}
	rules, err := decode(codecs, r, f)
	return rules, prefixed(err)
}

func findCodec[T any](codecs map[Format]codec[T], f Format) (c codec[T], gzipped bool, err error) {
	name, gzipped := strings.CutSuffix(string(f), gzipSuffix)
	c, found := codecs[Format(name)]
	if !found && slices.Contains([]string{"xlsx", "xlsm", "ods"}, name) {
		return c, gzipped, errWorkbook
	}
	if !found && name == "arff" {
		return c, gzipped, errARFF
	}
	if found {
		return c, gzipped, nil
	}
	advice := "to read a file with another extension, give its format to Read or ReadRCF"
	if _, isFamily := familyCodecs[Format(name)]; isFamily {
		advice = "for a family of contexts use ReadRCF, ReadRCFFile or RCF.Write"
	} else if _, isContext := contextCodecs[Format(name)]; isContext {
		advice = "for a single context use Read, ReadFile or Context.Write"
	}
	return c, gzipped, fmt.Errorf("unknown format %q: the formats here are %q; %s", name, slices.Sorted(maps.Keys(codecs)), advice)
}

func decode[T any](codecs map[Format]codec[T], r io.Reader, f Format) (none T, err error) {
	c, gzipped, err := findCodec(codecs, f)
	if err != nil {
		return none, err
	}
	if gzipped {
		if r, err = gzip.NewReader(r); err != nil {
			return none, fmt.Errorf("not a gzip file: %w", err)
		}
	}
	t := newText(r)
	value, err := c.read(t)
	if t.err != nil {
		err = t.err // to the format's reader, it looked as if the text had ended
	}
	if err != nil {
		return none, err
	}
	return value, nil
}

func decodeFile[T any](codecs map[Format]codec[T], path string) (none T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return none, prefixed(err)
	}
	defer file.Close()
	name, gzipped := strings.CutSuffix(strings.ToLower(path), gzipSuffix)
	extension := strings.TrimPrefix(filepath.Ext(name), ".")
	f := Format(extension)
	if _, found := codecs[f]; !found { // so .json is JSON for a context, and RCFAL for a family
		f = cmp.Or(otherExtensions[extension], f)
	}
	if gzipped {
		f += gzipSuffix
	}
	value, err := decode(codecs, bufio.NewReaderSize(file, fileBufferBytes), f)
	if err != nil {
		return none, fmt.Errorf("fca: %s: %w", path, err)
	}
	return value, nil
}

func encode[T any](codecs map[Format]codec[T], w io.Writer, f Format, value T) error {
	c, gzipped, err := findCodec(codecs, f)
	if err != nil {
		return err
	}
	if c.write == nil {
		writable := slices.DeleteFunc(slices.Sorted(maps.Keys(codecs)), func(f Format) bool { return codecs[f].write == nil })
		return fmt.Errorf("format %q is only read; write one of %q", f, writable)
	}
	write := func(b *bufio.Writer) error { return c.write(b, value) }
	// Only the text itself tells its size exactly, and it may be too large to keep. So one that may be past a limit is made twice.
	if c.most != nil && c.most(value).isTooLarge() {
		if err := buffered(&textMeter{format: f}, write); err != nil {
			return err
		}
	}
	if !gzipped {
		return buffered(w, write)
	}
	zipper := gzip.NewWriter(w)
	if err := buffered(zipper, write); err != nil {
		return err
	}
	return zipper.Close()
}

// A textCost is the most bytes that a format spends on a cell and on a cross, and whether it adds the names to each cross.
type textCost struct {
	perCell, perCross int64
	namesCrosses      bool
}

// The most bytes around all of a table, and around a name where it is declared.
const mostHeadingBytes, mostMarkupBytes = 1000, 64

// mostEscaped is the most bytes that a name takes in any format, with quotes and separators.
func mostEscaped(name string) int64 { return int64(len(`\u0001`))*int64(len(name)) + 8 }

// ofContext bounds the size of a context's text.
func (c textCost) ofContext(k *Context) textSize {
	const past = math.MaxInt32 // beyond any limit; it keeps the products below from overflowing
	var longest [2]int64
	var nameLines int64 // a name may have line breaks
	for side, names := range []Names{k.objects, k.attributes} {
		for _, name := range names.All() {
			longest[side] = min(max(longest[side], mostEscaped(name)), past)
			nameLines += 2 + int64(strings.Count(name, "\n"))
		}
	}
	objects, attributes, crosses := int64(k.objects.n), int64(k.attributes.n), k.crosses.compact().rows(nil).crosses()
	if c.namesCrosses {
		c.perCross = longest[0] + longest[1]
	}
	header := attributes*(longest[1]+mostMarkupBytes) + mostHeadingBytes
	rows := objects*(longest[0]+mostMarkupBytes) + min(objects*attributes, past)*c.perCell + min(crosses, past)*min(c.perCross, past)
	return textSize{bytes: header + min(rows, past), lines: int(min(nameLines+2*crosses+mostHeadingBytes, past)), lineBytes: int(min(header+longest[0], past))}
}

// ofFamily bounds the size of a family's text. It stops once that is too large.
func (c textCost) ofFamily(f *RCF) (size textSize) {
	add := func(k *Context, heading string) {
		if !size.isTooLarge() {
			size = size.and(c.ofContext(k)).and(sizeOfLine(2*mostEscaped(heading) + mostHeadingBytes)) // a name may come with an alias
		}
	}
	for _, name := range f.Contexts() {
		add(f.Context(name), name)
	}
	for _, link := range f.Links() {
		for range link.Quantifiers {
			add(link.Pairs, link.Name+link.From+link.To)
		}
	}
	return size.and(sizeOfLine(mostHeadingBytes))
}

// A textMeter is a writer that keeps nothing, and fails where a reader would at the size of the text.
type textMeter struct {
	format Format
	size   textSize
	inLine bool
}

func (m *textMeter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if !m.inLine {
			m.size.lines++
			m.size.lineBytes = 0
		}
		content, isEnded := bytes.CutSuffix(line, []byte("\n"))
		m.inLine = !isEnded
		m.size.lineBytes += len(content)
		m.size.bytes += int64(len(line))
		if m.size.isTooLarge() {
			err := unreadable(m.format, lineError(m.size.lines, "%w", m.size.limitError()))
			return 0, fmt.Errorf("%w; write it in parts, or a wide or sparse table as JSON or RCFAL", err)
		}
	}
	return len(p), nil
}

// unreadable is a writer's error for a limit of its reader.
func unreadable(f Format, limit error) error {
	return fmt.Errorf("format %q cannot hold so much, as it would not read back: %w", f, limit)
}

// writeInt writes a number with no allocation.
func writeInt(w *bufio.Writer, n int) { w.Write(strconv.AppendInt(w.AvailableBuffer(), int64(n), 10)) }

// buffered calls write with a buffer in front of w, and returns its error or else the first of w.
func buffered(w io.Writer, write func(*bufio.Writer) error) error {
	b := bufio.NewWriter(w)
	if err := write(b); err != nil {
		return err
	}
	return b.Flush()
}

// failed reports whether a write has failed, so that there is no use in going on.
func failed(w *bufio.Writer) bool {
	_, err := w.Write(nil)
	return err != nil
}

// checkName returns an error if a name would not read back from a format that forbids some characters.
func checkName(f Format, forbidden, name string) error {
	var fault string
	switch at := strings.IndexAny(name, forbidden); {
	case name == "":
		fault = "is empty"
	case name != strings.TrimSpace(name):
		fault = "begins or ends with white space"
	case at >= 0:
		fault = fmt.Sprintf("has %q in it", []rune(name[at:])[0])
	case !utf8.ValidString(name) || strings.Contains(name, "\x00"): // isText, with no copy of the name
		fault = "is not UTF-8 text"
	case len(name) > maxLineBytes/2 && f == CSV && strings.Contains(name, "\n"): // with its escapes, such a field must fit a line
		return unreadable(f, fmt.Errorf("%w: the name %s is too long; shorten it, or write JSON", ErrLimit, excerpt(name)))
	default:
		return nil
	}
	return fmt.Errorf("format %q cannot hold the name %q, which %s", f, name, fault)
}

// checkCounts returns an error if a context has too many objects or attributes to read back.
func (k *Context) checkCounts(f Format) error {
	if max(k.objects.n, k.attributes.n) > maxNames {
		return unreadable(f, errTooMany("objects or attributes"))
	}
	return nil
}

// checkNames is checkCounts, and checkName for all the names of a context.
func (k *Context) checkNames(f Format, forbidden string) error {
	if err := k.checkCounts(f); err != nil {
		return err
	}
	for _, names := range []Names{k.objects, k.attributes} {
		for i := range names.n {
			if err := checkName(f, forbidden, names.at(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// A lookahead is a stream of lines or records that can be looked at before they are taken.
type lookahead[T any] struct {
	read   func() (T, bool) // what it returns may share memory with what it returns next
	clone  func(T) T
	peeked []T
}

// next takes the next item. It lasts until the next call of next or peek.
func (l *lookahead[T]) next() (item T, ok bool) {
	if len(l.peeked) == 0 {
		return l.read()
	}
	item, l.peeked = l.peeked[0], l.peeked[1:]
	return item, true
}

// peek returns the item that comes after i others, without taking it. Past the end it returns the zero value.
func (l *lookahead[T]) peek(i int) (none T) {
	for len(l.peeked) <= i {
		item, ok := l.read()
		if !ok {
			return none
		}
		l.peeked = append(l.peeked, l.clone(item))
	}
	return l.peeked[i]
}

// A text is the input of every reader: decoded, checked, bounded and cut into lines.
type text struct {
	lines lookahead[[]byte]
	line  int   // the number of the line that next returned last
	err   error // why the text ended early

	// The scanner gives blocks of whole lines, so that short lines need not be checked one by one.
	scanner   *bufio.Scanner
	searched  int // so many bytes that the scanner holds are known to have no line end
	block     []byte
	blockText string // the block as a string, once that is asked for
	start     int    // of the next line in the block
	isChecked bool   // all of the block is text
	hasCR     bool

	scanned textSize
	advice  string // how the caller can read another encoding

	// With anyEncoding, a line that is not UTF-8 does not end the text. The error of the first is kept in notUTF8.
	anyEncoding bool
	notUTF8     error
}

func newText(r io.Reader) *text {
	return newDecodedText(r, nil, "give Read or ReadRCF a decoder, such as charmap.Windows1252.NewDecoder().Reader(file)")
}

// newDecodedText takes the encoding of a text that has no byte-order mark. If that is nil, it is UTF-8.
func newDecodedText(r io.Reader, enc encoding.Encoding, advice string) *text {
	decoder := cmp.Or(enc, encoding.Nop).NewDecoder()
	t := &text{scanner: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(decoder))), advice: advice}
	t.scanner.Split(t.splitBlock)
	t.scanner.Buffer(nil, math.MaxInt) // splitBlock applies the limit
	t.lines = lookahead[[]byte]{read: t.scanLine, clone: bytes.Clone}
	return t
}

// textOfLines returns a function that makes a text of some lines, which another text has checked. All share one copy.
func textOfLines(lines []byte) func() *text {
	asString := string(lines)
	return func() *text {
		t := newText(strings.NewReader(""))
		t.block, t.blockText, t.isChecked = lines, asString, true
		return t
	}
}

// next returns the next line without its end. The bytes last until the next line is taken or peeked at.
func (t *text) next() (line []byte, ok bool) {
	line, ok = t.lines.next()
	if ok {
		t.line++
	}
	return line, ok
}

// nextString is next for a reader that wants strings. They share the memory of their block.
func (t *text) nextString() (string, bool) {
	if len(t.lines.peeked) > 0 {
		line, ok := t.next()
		return string(line), ok
	}
	start, end, ok := t.cutLine()
	if !ok {
		return "", false
	}
	if t.blockText == "" {
		t.blockText = string(t.block)
	}
	t.line++
	return t.blockText[start:end], true
}

// checkedLines returns the lines that are left in the block, ends and all, if none of them can be an error.
// They are not taken until skipLines is called.
func (t *text) checkedLines() []byte {
	if t.err != nil || len(t.lines.peeked) > 0 || t.start >= len(t.block) && !t.scanBlock() || !t.isChecked {
		return nil
	}
	rest := t.block[t.start:]
	if len(rest) > maxLineBytes || t.scanned.bytes+int64(len(rest)) > maxTextBytes || t.scanned.lines+len(rest) > maxLines {
		return nil
	}
	return rest
}

func (t *text) skipLines(lines, bytes int) {
	t.line += lines
	t.scanned.lines += lines
	t.start += bytes
	t.scanned.bytes += int64(bytes)
}

// nextFilled returns the next line that is not blank, trimmed.
func (t *text) nextFilled() ([]byte, bool) {
	for line, ok := t.next(); ok; line, ok = t.next() {
		if trimmed := bytes.TrimSpace(line); len(trimmed) > 0 {
			return trimmed, true
		}
	}
	return nil, false
}

// peekTrimmed returns the line that comes after i others, trimmed. Past the end it is empty.
func (t *text) peekTrimmed(i int) string { return string(bytes.TrimSpace(t.lines.peek(i))) }

func (t *text) scanLine() ([]byte, bool) {
	start, end, ok := t.cutLine()
	return t.block[start:end:end], ok
}

// cutLine returns the place in the block of the next line, which may end in LF, CRLF or CR.
func (t *text) cutLine() (start, end int, ok bool) {
	if t.err != nil || t.start >= len(t.block) && !t.scanBlock() {
		return 0, 0, false
	}
	rest := t.block[t.start:]
	length := bytes.IndexByte(rest, '\n')
	if length < 0 {
		length = len(rest)
	}
	next := length + 1
	var err error
	if t.hasCR || !t.isChecked {
		if at := bytes.IndexByte(rest[:length], '\r'); at >= 0 {
			if at+1 < length { // else an LF or the end follows
				next = at + 1
			}
			length = at
		}
		switch line := rest[:length]; {
		case t.isChecked || isText(line):
		case !t.anyEncoding || bytes.IndexByte(line, 0) >= 0:
			err = t.notTextError(rest)
		case t.notUTF8 == nil:
			t.notUTF8 = lineError(t.scanned.lines+1, "%w", t.notTextError(rest))
		}
	}
	t.scanned.lines++
	t.scanned.bytes += int64(next)
	t.scanned.lineBytes = length
	if t.scanned.isTooLarge() {
		err = t.scanned.limitError()
	}
	if err != nil {
		t.err = lineError(t.scanned.lines, "%w", err)
		return 0, 0, false
	}
	start = t.start
	t.start += next
	return start, start + length, true
}

// A textSize is the size of a text so far, and of its last line.
type textSize struct {
	bytes            int64
	lines, lineBytes int
}

func sizeOfLine(bytes int64) textSize { return textSize{bytes, 1, int(min(bytes, math.MaxInt32))} }

// and returns the size of two texts together, with the longer of their lines.
func (s textSize) and(t textSize) textSize {
	return textSize{s.bytes + t.bytes, int(min(int64(s.lines)+int64(t.lines), math.MaxInt32)), max(s.lineBytes, t.lineBytes)}
}

func (s textSize) isTooLarge() bool {
	return s.lineBytes > maxLineBytes || s.bytes > maxTextBytes || s.lines > maxLines
}

// limitError says why a text is too large.
func (s textSize) limitError() error {
	switch {
	case s.lineBytes > maxLineBytes:
		return errLongLine()
	case s.bytes > maxTextBytes:
		return fmt.Errorf("%w: the text is longer than %d bytes; use a part of the data", ErrLimit, maxTextBytes)
	}
	return fmt.Errorf("%w: there are more than %d lines; use a part of the data", ErrLimit, maxLines)
}

func errLongLine() error {
	return fmt.Errorf("%w: the line is longer than %d bytes; use shorter names, or a format that lists pairs", ErrLimit, maxLineBytes)
}

func (t *text) scanBlock() bool {
	if !t.scanner.Scan() {
		if err := t.scanner.Err(); err != nil {
			t.err = lineError(t.scanned.lines+1, "%w", err)
		}
		return false
	}
	t.block, t.blockText, t.start = t.scanner.Bytes(), "", 0
	t.isChecked, t.hasCR = isText(t.block), bytes.IndexByte(t.block, '\r') >= 0
	return true
}

var (
	errWorkbook = errors.New("this is a workbook or a zip file, not text; save the sheet as CSV, or give its rows to NewTable")
	errARFF     = errors.New("this is an ARFF file; save it as CSV, which Weka can do, and read that with ReadTable")
)

// notTextError says what a file is, given the data from its first line that is no text.
func (t *text) notTextError(data []byte) error {
	const zipMagic, oldOfficeMagic, gzipMagic = "PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b"
	begins := func(magic string) bool { return t.scanned.lines == 0 && bytes.HasPrefix(data, []byte(magic)) }
	switch {
	case begins(zipMagic), begins(oldOfficeMagic):
		return errWorkbook
	case begins(gzipMagic):
		return fmt.Errorf("this is gzip, not text; add %q to the format or to the file's name, or read through gzip.NewReader", gzipSuffix)
	}
	return fmt.Errorf("this is not UTF-8 text; save the file as UTF-8, or %s from golang.org/x/text/encoding/charmap", t.advice)
}

// splitBlock is a [bufio.SplitFunc] for all the whole lines that the scanner has.
func (t *text) splitBlock(data []byte, atEOF bool) (advance int, block []byte, err error) {
	// The scanner offers a long line again after each read. Searching it from the start would take quadratic time.
	// And a CR at the very end may yet turn out to be half of a CRLF.
	unsure := len(bytes.TrimSuffix(data, []byte("\r")))
	// Within a long line, IndexByte tells ten times as fast as LastIndexAny that there is no end.
	if fresh := data[t.searched:unsure]; bytes.IndexByte(fresh, '\n') >= 0 || bytes.IndexByte(fresh, '\r') >= 0 {
		advance = t.searched + bytes.LastIndexAny(fresh, "\r\n") + 1
	} else if atEOF && t.scanner.Err() == nil { // the last line needs no end, unless a failed read has cut it short
		advance = len(data)
	} else if unsure > maxLineBytes {
		return 0, nil, errLongLine()
	}
	if advance == 0 {
		t.searched = unsure
		return 0, nil, nil
	}
	t.searched = 0
	return advance, data[:advance], nil
}

// isText reports whether bytes are UTF-8 with no NUL, which would be a sign of another encoding.
func isText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// rest returns the rest of the text, with each line ended by a line feed.
func (t *text) rest() ([]byte, error) {
	const partBytes = 1 << 20 // one buffer that doubles would take up to four times the text
	var parts [][]byte
	var part []byte
	for line, ok := t.next(); ok; line, ok = t.next() {
		if len(part)+len(line) >= partBytes {
			parts, part = append(parts, part), make([]byte, 0, max(partBytes, len(line)+1))
		}
		part = append(append(part, line...), '\n')
	}
	if t.err != nil {
		return nil, t.err
	}
	return bytes.Join(append(parts, part), nil), nil
}

// ahead yields the lines that are left, each with the number before it, and takes none of them.
func (t *text) ahead(yield func(int, []byte) bool) {
	const mostPeeked = 1000 // a line that is peeked at takes some 50 bytes more; beyond these, the rest becomes one block
	for i := range mostPeeked {
		if line := t.lines.peek(i); line == nil || !yield(i, line) {
			return
		}
	}
	taken := t.line
	rest, _ := t.rest() // the text keeps the error
	t.line, t.scanned = taken, textSize{}
	t.block, t.blockText, t.start, t.isChecked, t.hasCR = rest, "", 0, true, false
	i := 0
	for line := range bytes.Lines(rest) {
		if i >= mostPeeked && !yield(i, line[:len(line)-1]) {
			return
		}
		i++
	}
}

// errorf returns an error about the line that next returned last.
func (t *text) errorf(format string, args ...any) error {
	return lineError(max(t.line, 1), format, args...)
}

func lineError(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", line, fmt.Errorf(format, args...))
}

// checkCount returns an error if a context may not have n objects, or n attributes.
func checkCount(line, n int, what string) error {
	if n > maxNames {
		return lineError(line, "%w", errTooMany(what))
	}
	return nil
}

func errTooMany(what string) error {
	return fmt.Errorf("%w: there are more than %d %s; use a part of the data", ErrLimit, maxNames, what)
}

func errTooManyBlanks(most int) error {
	return fmt.Errorf("%w: there are more than %d blank cells in the line; remove the blank columns", ErrLimit, most)
}

// checkSize is checkCount for both sides of a context.
func checkSize(line, objects, attributes int) error {
	if err := checkCount(line, objects, "objects"); err != nil {
		return err
	}
	return checkCount(line, attributes, "attributes")
}

// appendMember is append for the members of a set, which a file may repeat. It drops repeats before a long list grows.
func appendMember(list []int32, member int32) []int32 {
	const long = 1024
	if len(list) == cap(list) && len(list) >= long {
		list = sortUnique(list)
		list = slices.Grow(list, len(list))
	}
	return append(list, member)
}
