package fca

import (
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Names holds the names of a context's objects or attributes, in order. They are distinct:
// where a name was given again, it became "Price (2)", then "Price (3)".
// Names are immutable and safe for concurrent use.
type Names struct {
	n      int
	at     func(i int) string
	index  func() *nameIndex
	guess  func(name string) int32 // if not nil, spares the index: it returns the only index that may have a name, or -1
	origin nameOrigin
	id     *byte // copies share it, which spares comparing millions of names with themselves
}

// A nameOrigin tells the row numbers that a reader made up from the names in a table, which they must never match.
type nameOrigin uint8

const (
	givenNames nameOrigin = iota
	tableNames
	numberedRows
)

var errNumberedRows = errors.New("the rows of a table were merely numbered, and those numbers match no name; " +
	"set TableOptions.Key to the column that names them")

func (n Names) ofTable() Names {
	n.origin = tableNames
	return n
}

// rowNumbers returns the names 1, 2, 3 and so on.
func rowNumbers(n int) Names {
	names := lazyNames(n, func(g int) string { return strconv.Itoa(g + 1) })
	names.origin = numberedRows
	return names
}

// Len returns the number of names.
func (n Names) Len() int { return n.n }

// At returns the name with index i.
func (n Names) At(i int) string {
	mustBeBelow(i, n.n, "name")
	return n.at(i)
}

// All yields each index with its name, in order.
func (n Names) All() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := range n.n {
			if !yield(i, n.at(i)) {
				return
			}
		}
	}
}

// Index returns the index of a name, or -1 and false if there is no such name.
func (n Names) Index(name string) (int, bool) {
	i := n.find(name, -1)
	return int(i), i >= 0
}

// Of returns the names of the members of s, in order.
func (n Names) Of(s Set) []string {
	names := make([]string, 0, s.Len())
	for i := range s.All() {
		names = append(names, n.At(i))
	}
	return names
}

// Lookup returns the set of the indexes of the given names. An unknown name is an error.
func (n Names) Lookup(names ...string) (Set, error) {
	list := make([]int32, len(names))
	for at, name := range names {
		list[at] = n.find(name, -1)
		if list[at] < 0 {
			return Set{}, fmt.Errorf("fca: unknown name %q", name)
		}
	}
	return setOfList(sortUnique(list)), nil
}

// find returns the index of a name, or -1. It tries index guess first.
func (n Names) find(name string, guess int) int32 {
	if n.guess != nil {
		guess = int(n.guess(name))
	}
	if 0 <= guess && guess < n.n && n.at(guess) == name {
		return int32(guess)
	}
	if n.n == 0 || n.guess != nil {
		return -1
	}
	return n.index().find(name)
}

func (n Names) all() []string { return n.Of(span(0, n.n)) }

// pick returns the names at the given distinct indexes.
func (n Names) pick(indexes []int32) Names {
	picked := lazyNames(len(indexes), func(i int) string { return n.at(int(indexes[i])) })
	picked.origin = n.origin
	return picked
}

// lazyNames returns n names that are made only when asked for. They must be distinct.
func lazyNames(n int, at func(i int) string) Names {
	return Names{id: new(byte), n: n, at: at, index: sync.OnceValue(func() *nameIndex {
		index := newNameIndex(n)
		for i := range n {
			index.number(at(i))
		}
		return index
	})}
}

// deferredNames is newNames for a list of n names that is made only when one is asked for.
func deferredNames(n int, list func() []string) Names {
	names := sync.OnceValue(func() Names { return newNames(list()) })
	return Names{id: new(byte), n: n, at: func(i int) string { return names().at(i) }, index: func() *nameIndex { return names().index() }}
}

// newNames returns the names in list, with the repeated ones numbered.
func newNames(list []string) Names { return nameListOf(list).names() }

// A nameList gathers names as they are given. One that is repeated takes four bytes. The zero value is empty.
type nameList struct {
	distinct nameIndex
	of       []int32 // for each place, its name among the distinct ones; nil until one is repeated
}

func nameListOf(names []string) *nameList {
	const mostRoom = 1 << 20 // as the names may all be the same
	l := &nameList{distinct: *newNameIndex(min(len(names), mostRoom))}
	for _, name := range names {
		l.add(name)
	}
	return l
}

func (l *nameList) len() int { return max(len(l.of), len(l.distinct.list)) }

// given returns the name at a place, without a number.
func (l *nameList) given(at int) string {
	if l.of == nil {
		return l.distinct.list[at]
	}
	return l.distinct.list[l.of[at]]
}

func (l *nameList) add(name string) { l.addNumber(l.len(), l.distinct.number(name)) }

// addCopy is add for a name that is part of a long text, which it must not keep in memory.
func (l *nameList) addCopy(name []byte) { l.addNumber(l.len(), l.distinct.numberCopy(name)) }

func (l *nameList) addNumber(place int, i int32) {
	if l.of == nil && int(i) < place {
		l.of = sequence(0, place)
	}
	if l.of != nil {
		l.of = appendDoubling(l.of, i)
	}
}

// timesGiven tells how often the list has a name. One that it lacks, such as "a (2)", counts once.
func (l *nameList) timesGiven() func(name string) int32 {
	if l.of == nil {
		return func(string) int32 { return 1 }
	}
	times := make([]int32, len(l.distinct.list))
	for _, i := range l.of {
		times[i]++
	}
	return func(name string) int32 {
		if i := l.distinct.find(name); i >= 0 {
			return times[i]
		}
		return 1
	}
}

// names returns the names with the repeated ones numbered. No more may be added.
func (l *nameList) names() Names {
	if l.of == nil {
		return l.distinct.names()
	}
	numbered := func(at int, number int32) string {
		if number == 1 {
			return l.given(at)
		}
		return l.given(at) + " (" + strconv.Itoa(int(number)) + ")"
	}
	// The first of a name keeps it. The others get the next number that makes a name which was not given.
	mayBeGiven := slices.ContainsFunc(l.distinct.list, func(name string) bool { return strings.HasSuffix(name, ")") })
	numbers, last := make([]int32, len(l.of)), make([]int32, len(l.distinct.list))
	for at, i := range l.of {
		last[i]++
		for last[i] > 1 && mayBeGiven && l.distinct.find(numbered(at, last[i])) >= 0 {
			last[i]++
		}
		numbers[at] = last[i]
	}
	return lazyNames(len(numbers), func(at int) string { return numbered(at, numbers[at]) })
}

// A nameIndex numbers names in the order in which it first meets them. The zero value is empty.
type nameIndex struct {
	list    []string
	table   hashTable
	copies  strings.Builder
	fetched uint32 // only keeps the compiler from dropping what prefetch reads
}

func newNameIndex(room int) *nameIndex {
	return &nameIndex{list: make([]string, 0, room), table: newHashTable(room)}
}

// find returns the number of a name, or -1.
func (n *nameIndex) find(name string) int32 {
	i, _ := n.table.find(maphash.String(hashSeed, name), func(i int32) bool { return n.list[i] == name })
	return i
}

func (n *nameIndex) number(name string) int32 {
	i, isNew := n.table.number(maphash.String(hashSeed, name), func(i int32) bool { return n.list[i] == name })
	if isNew {
		n.list = appendDoubling(n.list, name)
	}
	return i
}

// numberCopy is number for a name that is part of a long text, which it must not keep in memory.
func (n *nameIndex) numberCopy(name []byte) int32 {
	i, isNew := n.table.number(maphash.Bytes(hashSeed, name), func(i int32) bool { return n.list[i] == string(name) })
	if isNew {
		// The copies share blocks, which spares an allocation for each. A Builder never changes what it has written.
		const mostBlockBytes = 64 << 10
		if size := n.copies.Cap(); size-n.copies.Len() < len(name) {
			n.copies = strings.Builder{}
			n.copies.Grow(max(len(name), min(2*size, mostBlockBytes)))
		}
		n.copies.Write(name)
		n.list = appendDoubling(n.list, n.copies.String()[n.copies.Len()-len(name):])
	}
	return i
}

// isLarge reports whether the index is too large for the processor's nearer caches.
func (n *nameIndex) isLarge() bool { return len(n.table.slots) > 1<<17 }

// prefetch brings the slot of a name into the cache. Done for many names in a row, the waits for memory overlap.
func (n *nameIndex) prefetch(name []byte) {
	n.fetched += n.table.slots[int(uint32(maphash.Bytes(hashSeed, name)))&(len(n.table.slots)-1)].hash
}

func (n *nameIndex) makeRoom(names int) {
	n.list = withRoom(n.list, names)
	n.table.makeRoom(names)
}

func (n *nameIndex) names() Names {
	return Names{id: new(byte), n: len(n.list), at: func(i int) string { return n.list[i] }, index: func() *nameIndex { return n }}
}

// appendDoubling is append for a list that may grow very long, which append would copy five times over.
func appendDoubling[T any](list []T, element T) []T {
	if len(list) == cap(list) {
		list = withRoom(list, 2*len(list)+1)
	}
	return append(list, element)
}

// withRoom returns a list with room for so many elements in all. Unlike slices.Grow, it leaves the new room untouched.
func withRoom[T any](list []T, room int) []T {
	if room <= cap(list) {
		return list
	}
	return append(make([]T, 0, room), list...)
}

// makeWritten is make for a table whose elements are read before they are written. A page of new memory costs a
// fault when it is first read, and a slower one when it is then written, unless it is written first.
func makeWritten[T any](n int) []T {
	table := make([]T, n)
	clear(table)
	return table
}

// A hashTable numbers values that its user keeps, by their hashes, with linear probing. It holds no pointer, and grows
// without a look at the values. That makes it 2.4 to 4 times as fast as a map on the rows of real contexts.
// The zero value is empty.
type hashTable struct {
	slots []hashSlot // a power of two of them, at most half in use
	count int32
}

type hashSlot struct {
	hash   uint32
	number int32 // plus one, so that 0 is an empty slot
}

var hashSeed = maphash.MakeSeed()

func newHashTable(room int) hashTable {
	return hashTable{slots: makeWritten[hashSlot](2 << bits.Len(uint(room)))}
}

// find returns the number of a value, or -1 and the slot for it. isSame tells whether it is the value with some number.
func (t *hashTable) find(hash uint64, isSame func(number int32) bool) (number int32, free *hashSlot) {
	for at := int(uint32(hash)); len(t.slots) > 0; at++ {
		slot := &t.slots[at&(len(t.slots)-1)]
		if slot.number == 0 {
			return -1, slot
		}
		if slot.hash == uint32(hash) && isSame(slot.number-1) {
			return slot.number - 1, nil
		}
	}
	return -1, nil
}

// makeRoom makes room for more than so many values.
func (t *hashTable) makeRoom(values int) {
	old := t.slots
	t.slots = newHashTable(max(values, int(t.count))).slots
	for _, slot := range old {
		if slot.number != 0 {
			_, free := t.find(uint64(slot.hash), func(int32) bool { return false })
			*free = slot
		}
	}
}

// number is find, but gives a new value the next number.
func (t *hashTable) number(hash uint64, isSame func(number int32) bool) (number int32, isNew bool) {
	if 2*int(t.count) >= len(t.slots) {
		t.makeRoom(int(t.count))
	}
	number, free := t.find(hash, isSame)
	if number >= 0 {
		return number, false
	}
	t.count++
	*free = hashSlot{uint32(hash), t.count}
	return t.count - 1, true
}

// A notation is a way to write several names in one text. It says what else has a meaning there.
type notation struct {
	symbols   string                 // characters beyond ASCII that no plain name may have
	separator string                 // unless "", text that a plain name may have only within parentheses
	reserved  func(name string) bool // reports any other name that would be misread
}

// listNotation is that of "a, b → c", where "{}" is the empty list.
var listNotation = notation{symbols: "→", separator: ", ", reserved: func(name string) bool { return name == "{}" }}

// quoteName quotes a name as in Go if it would not read as one name in a notation. In all of them, a plain
// name is printable, has no space around it, does not begin with a quote, and has balanced parentheses.
func quoteName(name string, in notation) string {
	depth := 0
	for at, c := range name {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		isSymbol := c > unicode.MaxASCII && strings.ContainsRune(in.symbols, c)
		separates := in.separator != "" && depth == 0 && strings.HasPrefix(name[at:], in.separator)
		if depth < 0 || isSymbol || separates || !strconv.IsPrint(c) {
			return strconv.Quote(name)
		}
	}
	if depth != 0 || name == "" || name[0] == '"' || name != strings.TrimSpace(name) || !utf8.ValidString(name) || in.reserved(name) {
		return strconv.Quote(name)
	}
	return name
}

// readName reads the name that quoteName has written at the start of a text, and returns the rest.
// A plain name ends at a separator, or at a parenthesis that it has not opened.
func readName(text, separator string) (name, rest string) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		name, _ = strconv.Unquote(quoted)
		return name, text[len(quoted):]
	}
	end := 0
	for depth := 0; end < len(text) && !strings.HasPrefix(text[end:], separator); end++ {
		if text[end] == '(' {
			depth++
		} else if text[end] == ')' {
			if depth--; depth < 0 {
				break
			}
		}
	}
	return text[:end], text[end:]
}

// String lists the names, as in "flies, swims, hunts".
func (n Names) String() string { return n.list(span(0, n.n)) }

// list joins the names of the members of s.
func (n Names) list(s Set) string {
	names := n.Of(s)
	for at, name := range names {
		names[at] = quoteName(name, listNotation)
	}
	return strings.Join(names, ", ")
}

// Names and numbers in messages.

// excerpt quotes the start of some input for a message.
func excerpt[T string | []byte](input T) string {
	const most = 60
	if len(input) > most {
		return strconv.Quote(strings.ToValidUTF8(string(input[:most]), "") + "…")
	}
	return strconv.Quote(string(input))
}

// shortList quotes the first few of some names.
func shortList(names []string, most int) string {
	var parts []string
	for _, name := range names[:min(most, len(names))] {
		parts = append(parts, excerpt(name))
	}
	if len(names) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(parts, ", ")
}

// plural returns an English noun in the plural, if it is not so already.
func plural(noun string) string {
	lower := strings.ToLower(noun)
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(lower, end) })
	}
	for singular, irregular := range map[string]string{"taxon": "taxa", "person": "people", "child": "children"} {
		if endsIn(singular) && len(lower) == len(noun) {
			return noun[:len(noun)-len(singular)+1] + irregular[1:]
		}
	}
	last, _ := utf8.DecodeLastRuneInString(lower)
	switch {
	case endsIn("ss", "us", "x", "ch") || endsIn("sh") && !endsIn("fish"):
		return noun + "es"
	case endsIn("s", "fish", "taxa", "people", "children", "staff", "data", "media") || last < 'a' || last > 'z':
		return noun
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		return noun[:len(noun)-1] + "ies"
	}
	return noun + "s"
}

func verb(subjects int, singular, plural string) string {
	if subjects == 1 {
		return singular
	}
	return plural
}

// inDigits writes a whole number with commas between its thousands.
func inDigits[N int | float64](n N) string {
	digits := strconv.FormatFloat(float64(n), 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// inPercent writes a share as in "70%". One near none or all keeps enough digits not to be taken for it.
func inPercent(part, whole int) string {
	percent := 100 * float64(part) / float64(whole)
	decimals := 0
	for gap := min(percent, 100-percent); gap > 0 && gap < 1; gap *= 10 {
		decimals++
	}
	return strconv.FormatFloat(percent, 'f', decimals, 64) + "%"
}
