package fca

import (
	"bufio"
	"fmt"
	"strings"
)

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
	var names [2]Names
	for side, n := range []int{size.objects, size.attributes} {
		if err := heading([]string{"[Objects]", "[Attributes]"}[side]); err != nil {
			return nil, err
		}
		if names[side], err = size.readNames(t, n, []string{"object", "attribute"}[side]); err != nil {
			return nil, err
		}
	}
	if err := heading("[relation]"); err != nil {
		return nil, err
	}
	return size.readRows(t, names[0], names[1], '1', '0')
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
