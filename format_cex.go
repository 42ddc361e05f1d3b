package fca

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A CEX file is the XML of ConExp and ConExp-NG. Only its context is read, and saved diagrams are skipped.

const (
	cexContext   = "/ConceptualSystem/Contexts/Context"
	cexAttribute = cexContext + "/Attributes/Attribute"
	cexObject    = cexContext + "/Objects/Object"
)

// A cexReader collects a context from the elements of a CEX file.
type cexReader struct {
	contexts            int
	objects, attributes []string
	name                []byte // of the present object or attribute
	identifiers         namer  // in the order of their first mention
	declared            []int32
	firstUse            []int // the line on which each identifier is first mentioned
	row                 []int32
	rows                matrix
	arena               arena
}

func readCEX(t *text) (*Context, error) {
	decoder := xml.NewDecoder(t.reader(nil))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var c cexReader
	for path := []byte{}; ; {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if syntax, is := errors.AsType[*xml.SyntaxError](err); is {
			return nil, lineError(line, "bad XML: %s", syntax.Msg)
		} else if err == io.EOF {
			return c.context(line)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if path = append(append(path, '/'), token.Name.Local...); len(path) > 4096 {
				err = fmt.Errorf("%w: the elements nest too deeply", ErrLimit)
			} else {
				err = c.start(string(path), token, line)
			}
		case xml.CharData:
			if string(path) == cexAttribute+"/Name" || string(path) == cexObject+"/Name" {
				c.name = append(c.name, token...)
			}
		case xml.EndElement:
			err = c.end(string(path))
			path = path[:len(path)-len(token.Name.Local)-1]
		}
		if err != nil {
			return nil, lineError(line, "%w", err)
		}
		if err := cmp.Or(checkCount(line, len(c.objects), "objects"), checkCount(line, len(c.firstUse), "attributes")); err != nil {
			return nil, err
		}
	}
}

func (c *cexReader) start(path string, element xml.StartElement, line int) error {
	identifier := func(key string) (int32, error) {
		for _, attr := range element.Attr {
			if attr.Name.Local == key {
				id := c.identifiers.number(strings.TrimSpace(attr.Value))
				if int(id) == len(c.firstUse) {
					c.firstUse = append(c.firstUse, line)
				}
				return id, nil
			}
		}
		return 0, fmt.Errorf("<%s> has no %s", element.Name.Local, key)
	}
	switch path {
	case cexContext:
		if c.contexts++; c.contexts > 1 {
			return errors.New("a second context begins here; save each in a file of its own")
		}
	case cexAttribute:
		id, err := identifier("Identifier")
		c.declared = append(c.declared, id)
		return err
	case cexObject + "/Intent/HasAttribute":
		id, err := identifier("AttributeIdentifier")
		c.row = append(c.row, id)
		return err
	}
	return nil
}

func (c *cexReader) end(path string) error {
	if path != cexAttribute && path != cexObject {
		return nil
	}
	name := strings.TrimSpace(string(c.name))
	if c.name = c.name[:0]; name == "" {
		return fmt.Errorf("<%s> has no name", path[strings.LastIndexByte(path, '/')+1:])
	} else if path == cexAttribute {
		c.attributes = append(c.attributes, name)
	} else {
		c.objects, c.rows, c.row = append(c.objects, name), append(c.rows, c.arena.copyList(sortUnique(c.row))), c.row[:0]
	}
	return nil
}

func (c *cexReader) context(lastLine int) (*Context, error) {
	if c.contexts == 0 {
		return nil, lineError(lastLine, "there is no element %s, so this is not a CEX file", cexContext[1:])
	}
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
			fmt.Fprintf(w, `<HasAttribute AttributeIdentifier="%d"/>`, m)
		}
		if w.WriteString("</Intent></Object>\n"); failed(w) {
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
