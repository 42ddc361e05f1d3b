package fca

import (
	"bufio"
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// A CXT file is the letter B, a line for the context's name, the numbers of objects and of
// attributes, a blank line, the names of both, and a row of X and . for each object.
// The name line and the blank line may be missing.

func readCXT(t *text) (*Context, error) {
	switch first, _ := t.nextFilled(); {
	case bytes.HasPrefix(first, []byte("<")):
		return nil, t.errorf("the content is XML, not CXT; if ConExp wrote it, read it as CEX")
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
	return size.readRows(t, objects, attributes, 'X', '.')
}

// hasNameLine reports whether the next line is the context's name. That may be a number too.
func hasNameLine(t *text) bool {
	var numbers [3]int64
	for i := range numbers {
		line, _ := t.peek(i)
		n, err := strconv.ParseUint(string(bytes.TrimSpace(line)), 10, 62)
		if err != nil {
			return i == 0
		}
		numbers[i] = int64(n)
	}
	if line, _ := t.peek(3); len(bytes.TrimSpace(line)) == 0 {
		return true
	}
	// Three numbers and no blank line: without a name line, this is where the text would end.
	objects, attributes := numbers[0], numbers[1]
	if objects > int64(maxNames) || attributes > int64(maxNames) {
		return true
	}
	end := int(2 + objects + attributes + objects*int64(oneIf(attributes > 0)))
	last, _ := t.peek(end - 1)
	after, _ := t.peek(end)
	return len(bytes.TrimSpace(last)) == 0 || len(bytes.TrimSpace(after)) > 0
}

// A declaredSize is the numbers of objects and attributes that a header promises.
// No memory is set aside on its word.
type declaredSize struct{ objects, attributes int }

func readSize(t *text) (size declaredSize, err error) {
	count := func(what string) (int, error) {
		line, _ := t.nextFilled()
		n, err := strconv.ParseUint(string(line), 10, 63)
		if err != nil {
			return 0, t.errorf("expected the number of %s, not %s", what, excerpt(line))
		}
		return int(n), checkCount(t.line, int(min(n, maxIndex)), what)
	}
	if size.objects, err = count("objects"); err == nil {
		size.attributes, err = count("attributes")
	}
	return size, err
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

// readRows reads the rest of the text: for each object, a line with a character for each attribute.
func (size declaredSize) readRows(t *text, objects, attributes Names, yes, no byte) (*Context, error) {
	rows := make(matrix, objects.n)
	var a arena
	var crosses []int32
	for g := 0; g < objects.n && attributes.n > 0; g++ {
		line, ok := t.nextFilled()
		if !ok {
			return nil, size.errorf(t, "the text ends after %d rows of crosses", g)
		}
		cells := 0
		crosses = crosses[:0]
		for at, c := range line {
			switch {
			case c == no:
			case c == yes || c == 'x' && yes == 'X':
				crosses = append(crosses, int32(cells))
			case c == ' ' || c == '\t':
				continue
			default:
				bad, _ := utf8.DecodeRune(line[at:])
				return nil, size.errorf(t, "the row of %s has %q, which is neither %c nor %c", excerpt(objects.at(g)), bad, yes, no)
			}
			cells++
		}
		if cells != attributes.n {
			return nil, size.errorf(t, "the row of %s has %d cells", excerpt(objects.at(g)), cells)
		}
		rows[g] = a.copyList(crosses)
	}
	if line, ok := t.nextFilled(); ok {
		return nil, size.errorf(t, "%s follows the last row", excerpt(line))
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
	for _, row := range k.crosses.rows(nil) {
		if failed(w) {
			return
		}
		writeCells(w, row, k.attributes.n, yes, no)
		w.WriteByte('\n')
	}
}
