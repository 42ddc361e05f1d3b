package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// This file holds the formats in which ConExp and Galicia keep a context: CXT and SLF, which are lines of text, and
// the XML of each.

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
	rows := 0
	for g, row := range t.ahead {
		if g == size.objects {
			return len(bytes.TrimSpace(row)) == 0
		}
		if len(row) < size.attributes {
			return false
		}
		cells, padding := row[:size.attributes], row[size.attributes:]
		if len(bytes.Trim(cells, "Xx ")) > 0 || len(bytes.TrimSpace(padding)) > 0 {
			return false
		}
		rows++
	}
	return rows == size.objects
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
	filled := 0 // the lines before the first blank one
	for _, line := range t.ahead {
		if len(bytes.TrimSpace(line)) == 0 || filled > end {
			break
		}
		filled++
	}
	return filled != end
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
	var names nameList
	for names.len() < n {
		line, ok := t.nextFilled()
		if !ok {
			return Names{}, size.errorf(t, "the text ends after %d %s names", names.len(), what)
		}
		names.addCopy(line)
	}
	return names.names(), nil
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
	if attributes.n == 0 {
		return contextOfColumns(objects, attributes, nil), nil
	}
	var rows rowList
	var crosses []int32
	for g := range objects.n {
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
		rows.add(crosses)
	}
	return contextOfRows(objects, attributes, rows.rows()), nil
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

// The other two formats are XML.

// An xmlVisitor is told of each element of a document, by its path, such as "/a/b".
type xmlVisitor interface {
	start(path []byte, element xml.StartElement, line int) error
	end(path, content []byte, line int) error // the content is the text since the last start tag, trimmed
}

const maxPathBytes = 4096 // of the names of an element and all that enclose it

// checkTags returns an error if there are more than maxTagQuotes quotes from one < to the next.
// That bounds the attributes of a tag, all of which package xml collects before it returns any.
func checkTags(data []byte) error {
	line := 1
	for tag := range bytes.SplitSeq(data, []byte("<")) {
		if len(tag) > maxTagQuotes && bytes.Count(tag, []byte(`"`))+bytes.Count(tag, []byte("'")) > maxTagQuotes {
			return lineError(line, "%w: an element has more than %d quotes; remove its extra attributes, or save the context as CXT", ErrLimit, maxTagQuotes)
		}
		line += bytes.Count(tag, []byte("\n"))
	}
	return nil
}

// walkXML visits the elements of a document. An error of the visitor must name its line.
func walkXML(t *text, visitor xmlVisitor) error {
	t.anyEncoding = true
	data, err := t.rest()
	if err := cmp.Or(err, checkTags(data)); err != nil {
		return err
	}
	notDecoded := t.notUTF8
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(declared string, r io.Reader) (io.Reader, error) {
		// A byte-order mark, the caller's decoder or an editor may have made the text UTF-8, and left the declaration as it was.
		enc, err := htmlindex.Get(declared)
		if notDecoded == nil || err != nil || strings.HasPrefix(strings.ToLower(declared), "utf") {
			return r, nil
		}
		notDecoded = nil
		return enc.NewDecoder().Reader(r), nil
	}
	var path, content []byte
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		switch syntax, isSyntax := errors.AsType[*xml.SyntaxError](err); {
		case err == io.EOF:
			return nil
		case isSyntax:
			return cmp.Or(notDecoded, lineError(line, "bad XML: %s", syntax.Msg))
		case err != nil:
			return lineError(line, "%w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			path = append(append(path, '/'), token.Name.Local...)
			if len(path) > maxPathBytes {
				return lineError(line, "%w: the elements nest too deeply; remove those that hold no context, or save it as CXT", ErrLimit)
			}
			content = content[:0]
			err = visitor.start(path, token, line)
		case xml.CharData:
			content = append(content, token...)
		case xml.EndElement:
			err = visitor.end(path, bytes.TrimSpace(content), line)
			path = path[:bytes.LastIndexByte(path, '/')]
		}
		if err != nil {
			return err
		}
	}
}

// xmlAttribute returns what an element has under a key, trimmed.
func xmlAttribute(element xml.StartElement, key string) (value string, found bool) {
	at := slices.IndexFunc(element.Attr, func(attr xml.Attr) bool { return attr.Name.Local == key })
	if at < 0 {
		return "", false
	}
	return strings.TrimSpace(element.Attr[at].Value), true
}

func lastElement(path []byte) []byte { return path[bytes.LastIndexByte(path, '/')+1:] }

var errSecondContext = errors.New("a second context begins here; save each in a file of its own")

// A CEX file is the XML of ConExp and ConExp-NG. Only its context is read, and saved diagrams are skipped.

const (
	cexContext   = "/ConceptualSystem/Contexts/Context"
	cexAttribute = cexContext + "/Attributes/Attribute"
	cexObject    = cexContext + "/Objects/Object"
)

// A cexReader collects a context from the elements of a CEX file. An object may mention an attribute
// before that is declared, so the rows number the attributes' identifiers in the order of their first mention.
type cexReader struct {
	contexts            int
	objects, attributes []string
	name                string // of the present object or attribute
	identifiers         nameIndex
	firstUse            []int   // the line on which each identifier is first mentioned
	declared            []int32 // the identifier of each attribute
	row                 []int32
	rows                matrix
	arena               arena
}

func readCEX(t *text) (*Context, error) {
	var c cexReader
	if err := walkXML(t, &c); err != nil {
		return nil, err
	}
	if c.contexts == 0 {
		return nil, t.errorf("there is no element %s, so this is not a CEX file; if Galicia wrote it, give Read the format GaliciaXML", cexContext[1:])
	}
	return c.context()
}

func (c *cexReader) start(path []byte, element xml.StartElement, line int) error {
	switch string(path) {
	case cexContext:
		c.contexts++
		if c.contexts > 1 {
			return lineError(line, "%w", errSecondContext)
		}
	case cexAttribute:
		id, err := c.identifier(element, "Identifier", line)
		c.declared = append(c.declared, id)
		return err
	case cexObject + "/Intent/HasAttribute":
		id, err := c.identifier(element, "AttributeIdentifier", line)
		c.row = appendMember(c.row, id)
		return err
	}
	return nil
}

// identifier returns the number of the identifier that an element has under a key.
func (c *cexReader) identifier(element xml.StartElement, key string, line int) (int32, error) {
	identifier, found := xmlAttribute(element, key)
	if !found {
		return 0, lineError(line, "<%s> has no %s", element.Name.Local, key)
	}
	id := c.identifiers.number(identifier)
	if int(id) == len(c.firstUse) {
		c.firstUse = append(c.firstUse, line)
	}
	return id, checkCount(line, len(c.firstUse), "attributes")
}

func (c *cexReader) end(path, content []byte, line int) error {
	switch string(path) {
	case cexAttribute + "/Name", cexObject + "/Name":
		c.name = string(content)
		return nil
	case cexAttribute:
		c.attributes = append(c.attributes, c.name)
	case cexObject:
		c.objects = append(c.objects, c.name)
		c.rows = append(c.rows, c.arena.copyList(sortUnique(c.row)))
		c.row = c.row[:0]
	default:
		return nil
	}
	if c.name == "" {
		return lineError(line, "<%s> has no name", lastElement(path))
	}
	c.name = ""
	return checkSize(line, len(c.objects), len(c.attributes))
}

func (c *cexReader) context() (*Context, error) {
	declarations := make([]int, len(c.firstUse))
	for _, id := range c.declared {
		declarations[id]++
	}
	for id, n := range declarations {
		if n != 1 {
			return nil, lineError(c.firstUse[id], "%d attributes have the identifier %s", n, excerpt(c.identifiers.list[id]))
		}
	}
	if !isAscending(c.declared) {
		c.rows = c.rows.pickColumns(unbounded(), len(c.declared), c.declared)
	}
	return contextOfRows(newNames(c.objects), newNames(c.attributes), c.rows), nil
}

// notInXML is the characters that XML cannot hold, even escaped.
const notInXML = "\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0c\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\ufffe\uffff"

func writeCEX(w *bufio.Writer, k *Context) error {
	if err := k.checkNames(CEX, notInXML); err != nil {
		return err
	}
	w.WriteString(xml.Header + `<ConceptualSystem><Version MajorNumber="1" MinorNumber="0"/><Contexts><Context Identifier="0" Type="Binary">` + "\n<Attributes>\n")
	for m := range k.attributes.n {
		fmt.Fprintf(w, "<Attribute Identifier=\"%d\"><Name>%s</Name></Attribute>\n", m, escapeXML(k.attributes.at(m)))
	}
	w.WriteString("</Attributes>\n<Objects>\n")
	for g, row := range k.crosses.rows(nil) {
		fmt.Fprintf(w, "<Object><Name>%s</Name><Intent>", escapeXML(k.objects.at(g)))
		for m := range row.All() {
			w.WriteString(`<HasAttribute AttributeIdentifier="`)
			writeInt(w, m)
			w.WriteString(`"/>`)
		}
		w.WriteString("</Intent></Object>\n")
		if failed(w) {
			break
		}
	}
	w.WriteString("</Objects>\n" + `</Context></Contexts><RecalculationPolicy Value="Clear"/><Lattices/></ConceptualSystem>` + "\n")
	return nil
}

func escapeXML(text string) string {
	var escaped strings.Builder
	xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	return escaped.String()
}

// Galicia's XML lists the objects, the attributes, and then the crosses, as pairs of indexes. Its versions differ
// in the names of the elements. FCA4J writes the first of them, with pairs of names.

// A galiciaSide is the objects or the attributes of a context in Galicia's XML.
type galiciaSide struct {
	what     string
	declared string // their number, if the file gives it
	listedNames
	crosses []int32 // this side of each cross
}

type galiciaReader struct {
	contextLine         int
	crosses             int
	objects, attributes galiciaSide
}

const (
	galiciaContext = "/Galicia_Document/BinaryContext"
	galiciaBIN     = "/BIN"
)

func readGaliciaXML(t *text) (*Context, error) {
	r := galiciaReader{objects: galiciaSide{what: "object"}, attributes: galiciaSide{what: "attribute"}}
	if err := walkXML(t, &r); err != nil {
		return nil, err
	}
	if r.contextLine == 0 {
		return nil, t.errorf("there is no element %s or %s, so this is not a context of Galicia; if ConExp wrote it, give Read the format CEX",
			galiciaContext[1:], galiciaBIN[1:])
	}
	for _, side := range []galiciaSide{r.objects, r.attributes} {
		if side.declared != "" && side.declared != strconv.Itoa(side.len()) {
			return nil, lineError(r.contextLine, "the context declares %s %ss, but lists %d", excerpt(side.declared), side.what, side.len())
		}
	}
	return contextOfPairs(r.objects.names(), r.attributes.names(), r.objects.crosses, r.attributes.crosses), nil
}

func (r *galiciaReader) start(path []byte, element xml.StartElement, line int) error {
	// value returns what the element has under the key of either version.
	value := func(key, otherKey string) string {
		first, _ := xmlAttribute(element, key)
		second, _ := xmlAttribute(element, otherKey)
		return cmp.Or(first, second)
	}
	switch string(path) {
	case galiciaContext, galiciaBIN:
		if r.contextLine > 0 {
			return lineError(line, "%w", errSecondContext)
		}
		r.contextLine = line
		r.objects.declared = value("numberObj", "nbObj")
		r.attributes.declared = value("numberAtt", "nbAtt")
	case galiciaBIN + "/OBJS/OBJ":
		return r.objects.checkID(element, line)
	case galiciaBIN + "/ATTS/ATT":
		return r.attributes.checkID(element, line)
	case galiciaContext + "/BinRel", galiciaBIN + "/RELS/REL":
		if g, m := value("idxO", "idObj"), value("idxA", "idAtt"); g != "" || m != "" {
			return cmp.Or(r.objects.crossAt(g, line), r.attributes.crossAt(m, line))
		}
	}
	return nil
}

func (r *galiciaReader) end(path, content []byte, line int) error {
	switch string(path) {
	case galiciaContext + "/Object", galiciaBIN + "/OBJS/OBJ":
		return r.objects.add(string(content), line)
	case galiciaContext + "/Attribute", galiciaBIN + "/ATTS/ATT":
		return r.attributes.add(string(content), line)
	case galiciaContext + "/BinRel/Object_Ref":
		return r.objects.crossNamed(string(content), line)
	case galiciaContext + "/BinRel/Attribute_Ref":
		return r.attributes.crossNamed(string(content), line)
	case galiciaContext + "/BinRel", galiciaBIN + "/RELS/REL":
		r.crosses++
		if len(r.objects.crosses) != r.crosses || len(r.attributes.crosses) != r.crosses {
			return lineError(line, "<%s> needs one object and one attribute", lastElement(path))
		}
	}
	return nil
}

// checkID returns an error unless the id of the next name is its index, as the crosses are read so.
func (s *galiciaSide) checkID(element xml.StartElement, line int) error {
	if id, found := xmlAttribute(element, "id"); found && id != strconv.Itoa(s.len()) {
		return lineError(line, "the %s has the id %s, not %d; ids count from 0", s.what, excerpt(id), s.len())
	}
	return nil
}

func (s *galiciaSide) add(name string, line int) error {
	if name == "" {
		return lineError(line, "the %s has no name", s.what)
	}
	s.listedNames.add(name)
	return checkCount(line, s.len(), s.what+"s")
}

func (s *galiciaSide) crossAt(index string, line int) error {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= s.len() {
		return lineError(line, "%s is not the index, from 0, of one of the %d %ss above", excerpt(index), s.len(), s.what)
	}
	s.crosses = append(s.crosses, int32(i))
	return nil
}

func (s *galiciaSide) crossNamed(name string, line int) error {
	i, err := s.indexOf(name, s.what)
	if err != nil {
		return lineError(line, "%w", err)
	}
	s.crosses = append(s.crosses, i)
	return nil
}

// listedNames are the objects or the attributes of a file whose crosses refer to them by name.
type listedNames struct {
	nameList
	places []int32 // of each distinct name; -1 for one that is repeated
}

func (l *listedNames) add(name string) {
	place, i := l.len(), l.distinct.number(name)
	l.addNumber(place, i)
	if int(i) < len(l.places) {
		l.places[i] = -1
	} else {
		l.places = appendDoubling(l.places, int32(place))
	}
}

func (l *listedNames) indexOf(name, what string) (int32, error) {
	switch i := l.distinct.find(name); {
	case i < 0:
		return 0, fmt.Errorf("%s is not among the %ss", excerpt(name), what)
	case l.places[i] < 0:
		return 0, fmt.Errorf("several %ss are called %s, so a cross cannot tell which it means; rename one", what, excerpt(name))
	default:
		return l.places[i], nil
	}
}

// A rowList gathers the rows of a context. A small file can have millions only if most are the same, and such a row takes four bytes.
type rowList struct {
	sets  matrix
	of    []int32 // for each row after the first plainRows, its set
	table hashTable
	arena arena
}

// plainRows is how many rows are kept without a look for the same. Tests lower it.
var plainRows = 1 << 18

func (l *rowList) len() int { return min(len(l.sets), plainRows) + len(l.of) }

// add takes the ascending attributes of the next row.
func (l *rowList) add(attributes []int32) {
	row, isNew := l.arena.copyList(attributes), true
	if len(l.sets) >= plainRows {
		var i int32
		i, isNew = l.table.number(row.hash(), func(i int32) bool { return l.sets[plainRows+int(i)] == row })
		l.of = appendDoubling(l.of, int32(plainRows)+i)
	}
	if isNew {
		l.sets = appendDoubling(l.sets, row)
	}
}

func (l *rowList) rows() matrix {
	if l.len() == len(l.sets) {
		return l.sets
	}
	rows := withRoom(l.sets[:plainRows:plainRows], l.len())
	for _, i := range l.of {
		rows = append(rows, l.sets[i])
	}
	return rows
}
