package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// A FIMI file has a line for each object, with the numbers of its attributes. The objects are named
// by their lines, from 1. The attributes are the numbers that occur, in ascending order.

// smallNumbers is the bound below which a number needs no map to find its attribute.
const smallNumbers = 1 << 18

func readFIMI(t *text) (*Context, error) {
	// Each number gets a key: a small one is its own, and the large ones follow.
	var (
		rows    [][]int32
		row     []int32
		keys    arena
		large   = map[uint64]int32{}
		largest int32
	)
	for line, ok := t.next(); ok; line, ok = t.next() {
		row = row[:0]
		for at := 0; at < len(line); at++ {
			if isSeparator(line[at]) {
				continue
			}
			start, number := at, uint64(0)
			for ; at < len(line) && line[at]-'0' <= 9; at++ {
				number = 10*number + uint64(line[at]-'0')
			}
			if at-start > 19 || at < len(line) && !isSeparator(line[at]) {
				field, _, _ := bytes.Cut(line[start:], []byte(" "))
				var err error
				if number, err = strconv.ParseUint(string(line[start:at]), 10, 64); err != nil || at < len(line) && !isSeparator(line[at]) {
					return nil, t.errorf("%s is not an attribute number, from 0 to 2⁶⁴−1", excerpt(field))
				}
			}
			key := int32(number)
			if number < smallNumbers {
				largest = max(largest, key)
			} else if key = large[number]; key == 0 {
				key = smallNumbers + int32(len(large))
				large[number], largest = key, key
			}
			row = append(row, key)
		}
		if !isAscending(row) {
			row = sortUnique(row)
		}
		rows = append(rows, keys.clone(row))
		if len(rows) > maxNames || len(large) > maxNames {
			return nil, cmp.Or(checkCount(t.line, len(rows), "objects"), checkCount(t.line, len(large), "attributes"))
		}
	}
	return fimiContext(rows, int(largest)+1, large), nil
}

func isSeparator(c byte) bool { return c == ' ' || c == '\t' }

// fimiContext numbers the attributes, given the keys of each row, their bound, and the keys of the large numbers.
func fimiContext(rows [][]int32, keys int, large map[uint64]int32) *Context {
	attributeOf := make([]int32, keys)
	for _, row := range rows {
		for _, key := range row {
			attributeOf[key] = 1
		}
	}
	var numbers []uint64
	for key, occurs := range attributeOf[:min(keys, smallNumbers)] {
		if occurs == 1 {
			attributeOf[key], numbers = int32(len(numbers)), append(numbers, uint64(key))
		}
	}
	for _, number := range slices.Sorted(maps.Keys(large)) {
		attributeOf[large[number]], numbers = int32(len(numbers)), append(numbers, number)
	}
	sets := buildMatrix(unbounded(), len(rows), func(a *arena, g int) Set {
		row := rows[g]
		for at, key := range row {
			row[at] = attributeOf[key]
		}
		if len(large) > 0 {
			slices.Sort(row)
		}
		return a.ofList(row)
	})
	objects := lazyNames(len(rows), func(g int) string { return strconv.Itoa(g + 1) })
	attributes := lazyNames(len(numbers), func(m int) string { return strconv.FormatUint(numbers[m], 10) })
	return contextOfRows(objects, attributes, sets)
}

// writeFIMI writes each attribute as its name if the names are ascending numbers, and else as its index.
func writeFIMI(w *bufio.Writer, k *Context) error {
	numbers, named := make([]uint64, k.attributes.n), true
	for m := 0; named && m < len(numbers); m++ {
		var err error
		numbers[m], err = strconv.ParseUint(k.attributes.at(m), 10, 64)
		named = err == nil && (m == 0 || numbers[m-1] < numbers[m])
	}
	var line []byte
	for _, row := range k.crosses.rows(nil) {
		line = line[:0]
		for m := range row.All() {
			number := uint64(m)
			if named {
				number = numbers[m]
			}
			line = append(strconv.AppendUint(line, number, 10), ' ')
		}
		line = append(bytes.TrimSuffix(line, []byte(" ")), '\n')
		if w.Write(line); failed(w) {
			break
		}
	}
	return nil
}
