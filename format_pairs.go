package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A pair list has an object and an attribute on each line, as two fields of CSV or as two words.

func readPairs(t *text) (*Context, error) {
	var pairs pairList
	add := func(line, fields int, object, attribute string) error {
		if fields != 2 || object == "" {
			return lineError(line, "expected an object and an attribute, but the line has %d fields", fields-oneIf(object == ""))
		}
		pairs.add(object, attribute)
		return cmp.Or(checkCount(line, len(pairs.objects.list), "objects"), checkCount(line, len(pairs.attributes.list), "attributes"))
	}
	separator, score := chooseSeparator(t, func(sample []record) int {
		pairs, split := 0, 0
		for _, r := range sample {
			pairs, split = pairs+oneIf(r.used() == 2), split+oneIf(r.used() >= 2 && strings.TrimSpace(r.fields[1]) != "")
		}
		return (pairs + split) * oneIf(2*split >= len(sample))
	})
	if score == 0 {
		for line, ok := t.nextFilled(); ok; line, ok = t.nextFilled() {
			words := bytes.Fields(line)
			if err := add(t.line, len(words), string(words[0]), string(words[len(words)-1])); err != nil {
				return nil, err
			}
		}
		return pairs.context(), nil
	}
	rs := newRecords(t, separator)
	for r, ok := rs.next(); ok; r, ok = rs.next() {
		if err := add(r.line, r.used(), csvName(r.fields[0]), csvName(r.fields[r.used()-1])); err != nil {
			return nil, err
		}
	}
	return pairs.context(), rs.err
}

func writePairs(w *bufio.Writer, k *Context) error {
	if err := k.checkNames(Pairs, "\r\n"); err != nil {
		return err
	}
	for _, side := range []*Context{k, k.Transpose()} {
		if at := slices.Index(side.crosses.rows(nil), Set{}); at >= 0 {
			return fmt.Errorf("format %q cannot hold %q, which has no cross", Pairs, side.objects.at(at))
		}
	}
	attribute := memoized(k.attributes.n, func(m int) string { return "," + csvField(k.attributes.at(m)) + "\n" })
	for g, row := range k.crosses.rows(nil) {
		object := csvField(k.objects.at(g))
		for m := range row.All() {
			w.WriteString(object)
			w.WriteString(attribute(m))
		}
		if failed(w) {
			break
		}
	}
	return nil
}
