package fca

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file makes a family of some tables.
//
//  1. Find the foreign keys: those that are declared, and the columns whose values and name point to a table.
//  2. A table with two foreign keys and no key is a junction, and one whose columns are the keys of another is a matrix.
//     Each becomes a relation.
//  3. Link the tables that have the same keys one to one.
//  4. Scale the columns that are left.
//
// A missing link is better than a wrong one, so what is only likely gets a note that says how to declare it.

// A ForeignKey says that the values in a column of one table name the rows of another, or of the same.
// Target is that table or, where its key is not the column that is meant, "table.column".
// With no Target, it says that the column is no foreign key.
type ForeignKey struct{ Table, Column, Target string }

// LinkTables makes a family of some tables, with a note for each decision. Declared keys win, and the rest is inferred:
//
//   - A foreign key is a column of which nine values in ten are keys of a table, and whose name points to it, as
//     "GenreId" or "category_id" do. Text needs no such name. It becomes a relation that is named like the column.
//   - A junction has two foreign keys and no key of its own. It becomes a relation, and its other columns are left out.
//   - A matrix has numbers or marks, and columns that are the keys of another table. Above zero is a link.
//   - Tables with the same keys are linked one to one.
//
// The other columns are scaled as [Table.Guess] proposes; keys make no attributes. A table that only lists names, such as
// genres, has these as its attributes. Relations point from child to parent, so that [RCF.Run] settles, and
// [RCF.Findings] follows them both ways.
func LinkTables(tables map[string]*Table, declared ...ForeignKey) (family *RCF, notes []string, err error) {
	l := &linker{}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if tables[name] == nil {
			return nil, nil, fmt.Errorf("fca: table %q is nil", name)
		}
		l.tables = append(l.tables, newLinkedTable(name, tables[name]))
	}
	for _, key := range declared {
		if err := l.declare(key); err != nil {
			return nil, nil, fmt.Errorf("fca: foreign key %s.%s: %w", key.Table, key.Column, err)
		}
	}
	l.eachTable(l.inferForeignKeys)
	for _, t := range l.tables {
		for _, ref := range t.references {
			ref.to.table.isTarget = true
		}
	}
	for _, t := range l.tables {
		t.isJunction = len(t.references) == 2 && !t.isTarget && (t.key == nil || t.referenceIn(t.key) != nil) &&
			!t.references[0].hasLists && !t.references[1].hasLists
	}
	for _, t := range l.tables {
		l.findMatrix(t)
	}
	for _, t := range l.tables {
		l.findTwin(t)
	}
	l.eachTable(l.scale)
	if family, err = l.family(); err != nil {
		return nil, nil, prefixed(err)
	}
	for _, t := range l.tables {
		notes = append(notes, t.notes...)
	}
	return family, notes, nil
}

type linker struct{ tables []*linkedTable }

type linkedTable struct {
	*Table
	name       string
	noun       string      // the words of its name, joined and in the plural
	keys       []*tableKey // the columns that could name its rows
	references []*reference
	settled    []*column // the columns that are declared
	notes      []string

	isTarget, isJunction bool
	matrix               *matrixLinks
	scaled               *Context
	err                  error
}

// A tableKey is a column with a value of its own for each row.
type tableKey struct {
	*column
	table *linkedTable
	names Names
	stem  []string           // of its own name
	index func() *wholeIndex // if it has whole numbers
}

// A reference is a column that names the rows of a table.
type reference struct {
	column   *column
	to       *tableKey
	from     []int32 // a row for each link, or nil if there is one for each row
	targets  []int32 // for each link; without from, -1 for none
	hasLists bool
	// Of the rows that are filled in, the number that name nothing, and the first few of their values.
	filled, unmatched int
	strangers         []string
}

func newLinkedTable(name string, table *Table) *linkedTable {
	t := &linkedTable{Table: table, name: name, noun: plural(strings.Join(wordsOf(name), ""))}
	for at, c := range t.allColumns() {
		if c == t.key || (at == 0 || isKeyName(c.name) || t.isNamedBy(c.name)) && c.isDistinct() {
			t.keys = append(t.keys, t.keyOf(c))
		}
	}
	return t
}

// keyOf takes the key, or a column whose texts are all different, and so come in the order of the rows.
func (t *linkedTable) keyOf(c *column) *tableKey {
	key := &tableKey{column: c, table: t, names: c.texts}
	key.stem, _ = stemOf(c.name)
	if c == t.key {
		key.names = t.objects
	}
	key.index = sync.OnceValue(func() *wholeIndex {
		index := newWholeIndex(c.wholes)
		for row, i := range slices.Backward(c.rows) {
			index.set(c.wholes[i], int32(row))
		}
		return &index
	})
	return key
}

func (l *linker) eachTable(do func(*linkedTable)) {
	onAllCores().eachLong(len(l.tables), func(i int) { do(l.tables[i]) })
}

func (l *linker) table(name string) (*linkedTable, error) {
	var names []string
	for _, t := range l.tables {
		if t.name == name {
			return t, nil
		}
		names = append(names, t.name)
	}
	return nil, fmt.Errorf("unknown table %q: there are %s", name, shortList(names, len(names)))
}

func (t *linkedTable) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *linkedTable) referenceIn(c *column) *reference {
	for _, ref := range t.references {
		if ref.column == c {
			return ref
		}
	}
	return nil
}

// allColumns returns the key, if there is one, and the other columns.
func (t *linkedTable) allColumns() []*column {
	if t.key == nil {
		return t.columns
	}
	return append([]*column{t.key}, t.columns...)
}

func (l *linker) declare(key ForeignKey) error {
	t, err := l.table(key.Table)
	if err != nil {
		return err
	}
	c, err := t.declaredColumn(key.Column)
	if err != nil {
		return err
	}
	if slices.Contains(t.settled, c) {
		return errors.New("it is declared twice")
	}
	t.settled = append(t.settled, c)
	if key.Target == "" {
		return nil
	}
	to, err := l.declaredTarget(key.Target, c.name)
	if err != nil {
		return err
	}
	ref := t.follow(c, to)
	if ref.filled > 0 && ref.unmatched == ref.filled {
		return fmt.Errorf("none of its values, such as %s, is in %s.%s; name the column that they are in as %q",
			excerpt(ref.strangers[0]), to.table.name, to.name, to.table.name+".COLUMN")
	}
	t.references = append(t.references, ref)
	return nil
}

// declaredColumn takes the name of a column as the table has it, or as its file or its database does.
func (t *linkedTable) declaredColumn(name string) (*column, error) {
	folded := nameOf(foldSpace(name))
	for _, name := range []string{name, folded, withoutFootnotes(folded)} {
		if c, err := t.column(name, true); err == nil {
			return c, nil
		}
	}
	return t.column(name, true)
}

func (l *linker) declaredTarget(target, column string) (*tableKey, error) {
	t, err := l.table(target)
	if err == nil {
		// A column of the same name, else one that is named like a key, else the key.
		for _, fits := range []func(*tableKey) bool{
			func(key *tableKey) bool { return key.name == column },
			func(key *tableKey) bool {
				return key.column == t.key && key.wholes != nil || strings.EqualFold(key.name, "id")
			},
			func(key *tableKey) bool { return key.column == t.key || isKeyName(key.name) },
		} {
			if at := slices.IndexFunc(t.keys, fits); at >= 0 {
				return t.keys[at], nil
			}
		}
		return nil, fmt.Errorf("%w, or give the target as %q", errNumberedRows, target+".COLUMN")
	}
	for _, t := range slices.Backward(l.tables) { // they are sorted, so "a.b" is tried before "a"
		name, found := strings.CutPrefix(target, t.name+".")
		if !found {
			continue
		}
		c, err := t.declaredColumn(name)
		if err != nil {
			return nil, err
		}
		key := t.keyOf(c)
		if key.names.n != t.objects.n {
			return nil, fmt.Errorf("%s has the same value in several rows, or is blank in several, so it names no row", target)
		}
		return key, nil
	}
	return nil, err
}

// follow finds the rows that a column names.
func (t *linkedTable) follow(c *column, to *tableKey) *reference {
	const examples = 3
	ref := &reference{column: c, to: to}
	target := make([]int32, c.texts.n) // for each text: a row, or one of these
	const none, stranger, several = -1, -2, -3
	var linked matrix
	if c.wholes != nil && to.wholes != nil {
		index := to.index()
		for i, number := range c.wholes {
			target[i] = index.find(number)
			if number == blankWhole {
				target[i] = none
			} else if target[i] < 0 {
				target[i] = stranger
				if len(ref.strangers) < examples {
					ref.strangers = append(ref.strangers, spellWhole(number))
				}
			}
		}
	} else {
		linked, ref.strangers = t.match(c, &nameMatcher{target: to.names})
		ref.strangers = ref.strangers[:min(len(ref.strangers), examples)]
		for i, rows := range linked {
			switch target[i] = rows.first(); {
			case rows.Len() > 1:
				target[i], ref.hasLists = several, true
			case rows.Len() == 0 && !c.isMissing(i):
				target[i] = stranger
			}
		}
	}
	ref.targets = pick(target, c.rows)
	for row, target := range ref.targets {
		if target != none {
			ref.filled++
		}
		if target == stranger {
			ref.targets[row] = none
			ref.unmatched++
		}
	}
	if ref.hasLists {
		ref.targets = nil
		for row, i := range c.rows {
			for target := range linked[i].All() {
				ref.from, ref.targets = append(ref.from, int32(row)), append(ref.targets, int32(target))
			}
		}
	}
	return ref
}

// fits reports whether nine values in ten name a row.
func (ref *reference) fits() bool { return ref.filled > 0 && 10*ref.unmatched <= ref.filled }

// mayFit is a quick look at the first values of a column, before all of them are followed.
func mayFit(c *column, to *tableKey) bool {
	const look = 50
	if (c.wholes == nil) != (to.wholes == nil) && to.wholes != nil {
		return false // text that is linked without a name must be linked to text
	}
	found, filled := 0, 0
	for i := range min(c.texts.n, look) {
		if c.isMissing(i) {
			continue
		}
		filled++
		text := c.texts.at(i)
		if parts := c.split(text); c.kind == listColumn && len(parts) > 0 {
			text = parts[0]
		}
		if to.wholes != nil && to.index().find(c.wholes[i]) >= 0 || to.wholes == nil && to.names.find(nameOf(text), -1) >= 0 {
			found++
		}
	}
	return found > 0 && 2*found >= filled
}

var (
	wordBreak = regexp.MustCompile(`(\p{Ll}|\d)(\p{Lu})`)
	keyWords  = []string{"id", "key", "code", "no", "nr", "number", "fk", "ref", "uuid", "name"}
	// referringWords end the names of columns that are likely to name a row, as ReportsTo does.
	referringWords = []string{"id", "key", "to", "by", "of", "for", "from", "parent", "manager", "boss", "owner", "mother", "father"}
)

// wordsOf returns the words of a name such as "GenreId" or "order_id", in lower case.
func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2")), func(c rune) bool { return !isWordy(c) })
}

// stemOf returns the words of a name without one such as "id" at either end, and whether it had one.
func stemOf(name string) (words []string, isKeyName bool) {
	words = wordsOf(name)
	switch n := len(words); {
	case n > 0 && slices.Contains(keyWords, words[n-1]):
		return words[:n-1], true
	case n > 1 && slices.Contains(keyWords, words[0]):
		return words[1:], true
	case n == 1 && strings.HasSuffix(words[0], "id"): // as in "trackid"
		return []string{strings.TrimSuffix(words[0], "id")}, true
	}
	return words, false
}

// nounsIn returns the nouns of the tables that a column is named like: "categories" for "category", "category_id" or "main_category_id".
func nounsIn(column string) []string {
	nouns := []string{plural(strings.Join(wordsOf(column), ""))}
	stem, isKeyName := stemOf(column)
	for first := range stem {
		if first == 0 || isKeyName {
			nouns = append(nouns, plural(strings.Join(stem[first:], "")))
		}
	}
	return nouns
}

func (t *linkedTable) isNamedBy(column string) bool { return slices.Contains(nounsIn(column), t.noun) }

// nameScore returns what tells how well the name of a column points to a key: 2 for that of its table, 1 for its own, or 0.
func nameScore(c *column) func(to *tableKey) int {
	nouns := nounsIn(c.name)
	stem, _ := stemOf(c.name)
	return func(to *tableKey) int {
		switch {
		case slices.Contains(nouns, to.table.noun):
			return 2
		case len(stem) > 0 && slices.Equal(stem, to.stem) && (to.column == to.table.key || isKeyName(to.name)):
			return 1
		}
		return 0
	}
}

// inferForeignKeys is step 1 for one table.
func (l *linker) inferForeignKeys(t *linkedTable) {
	place := map[*column]int{}
	for at, c := range t.allColumns() {
		place[c] = at
		if slices.Contains(t.settled, c) || c == t.key && t.isNamedBy(c.name) {
			continue
		}
		// Try the keys that its name points to best. For text, if there are none, try all.
		var fitting []*reference
		var failed *reference
		scoreOf := nameScore(c)
		for score := 2; score >= 0 && fitting == nil && failed == nil; score-- {
			isText := c.wholes == nil && (c.kind == textColumn || c.kind == uniqueColumn || c.kind == listColumn)
			if c == t.key && score < 2 || score == 0 && !isText {
				break // a key that is shared under its own name is left to findTwin
			}
			for _, other := range l.tables {
				for _, to := range other.keys {
					if to.column == c || scoreOf(to) != score || other == t && c == t.key || score == 0 && !mayFit(c, to) {
						continue
					}
					if ref := t.follow(c, to); ref.fits() {
						fitting = append(fitting, ref)
						break
					} else if score > 0 && ref.filled > 0 && (failed == nil || ref.unmatched < failed.unmatched) {
						failed = ref
					}
				}
			}
		}
		switch {
		case len(fitting) > 0 && !slices.ContainsFunc(fitting, func(ref *reference) bool { return !haveSameKeys(ref.to, fitting[0].to) }):
			t.references = append(t.references, fitting[0])
		case len(fitting) > 0:
			t.note("%s.%s is not linked, as its values are keys of both %s and %s. %s", t.name, c.name,
				fitting[0].to.table.name, fitting[1].to.table.name, howToDeclare(t, c, fitting[0].to.table))
		case failed != nil:
			t.note("%s.%s is not linked to %s, as %s of its %s values are no keys of it, such as %s. %s", t.name, c.name, failed.to.table.name,
				inDigits(failed.unmatched), inDigits(failed.filled), shortList(failed.strangers, len(failed.strangers)), howToDeclare(t, c, failed.to.table))
		}
	}
	slices.SortStableFunc(t.references, func(a, b *reference) int { return place[a.column] - place[b.column] })
}

func howToDeclare(t *linkedTable, c *column, target *linkedTable) string {
	return fmt.Sprintf("To link it, declare the foreign key %s.%s=%s.", t.name, c.name, target.name)
}

// haveSameKeys reports whether two keys have the same values, in any order.
func haveSameKeys(a, b *tableKey) bool {
	return a == b || a.names.n == b.names.n && mayFit(a.column, b) && a.table.follow(a.column, b).unmatched == 0
}

// matrixLinks are the links of a matrix, from the rows of one table to those of another.
type matrixLinks struct {
	from, to      *linkedTable // from is the matrix itself if no other table has its rows
	rows, targets []int32
}

// findMatrix is step 2 for a matrix.
func (l *linker) findMatrix(t *linkedTable) {
	rowKey, cells := t.key, t.columns
	if len(t.references) == 1 && t.key == nil && !t.references[0].hasLists {
		rowKey = t.references[0].column
		cells = slices.DeleteFunc(slices.Clone(cells), func(c *column) bool { return c == rowKey })
	}
	isCells := func(c *column) bool {
		return c.kind == numberColumn || c.kind == answerColumn || slices.Max(c.cellOf) < 0
	}
	if t.isJunction || t.objects.n == 0 || len(cells) < 2 || len(t.references) > 1 || slices.ContainsFunc(cells, func(c *column) bool { return !isCells(c) }) {
		return
	}
	// Its header, as a column, names the rows of one table, and its key those of another.
	var header columnBuilder
	for _, c := range cells {
		header.add(c.name)
	}
	columns := l.bestTarget(t, header.finish(nil), nil)
	if columns == nil {
		return
	}
	var rows *reference
	if len(t.references) == 1 && t.references[0].column == rowKey {
		rows = t.references[0]
	} else if rowKey != nil {
		rows = l.bestTarget(t, rowKey, columns.to.table)
	}
	m := &matrixLinks{from: t, to: columns.to.table}
	rowOf := sequence(0, t.objects.n)
	if rows != nil && !t.isTarget {
		m.from, rowOf = rows.to.table, rows.targets
	}
	for at, c := range cells {
		isLink := make([]bool, c.texts.n)
		for i := range isLink {
			cell, _ := c.cell(int32(i))
			answer, _ := parseAnswer(cell.Text)
			isLink[i] = cell.Number > 0 || answer == yes
		}
		for row, i := range c.rows {
			if isLink[i] && rowOf[row] >= 0 && columns.targets[at] >= 0 {
				m.rows, m.targets = append(m.rows, rowOf[row]), append(m.targets, columns.targets[at])
			}
		}
	}
	t.matrix, m.from.isTarget, m.to.isTarget = m, true, true
	t.note("%s is a matrix that links %s to %s: %s cells are above zero.", t.name, m.from.name, m.to.name, inDigits(len(m.rows)))
	if m.from == t && t.key == nil {
		t.note("%s has no column that names its rows, so they are linked to no other table. Set TableOptions.Key, or add such a column.", t.name)
	}
	t.noteStrangers("columns", columns)
	if m.from != t {
		t.noteStrangers("rows", rows)
		t.references = nil
	}
}

// bestTarget returns the links from a column of a table to the other table that it fits best, if any. Among equally good
// ones it takes the one with the fewest rows, then the most columns, and takes a certain one last.
func (l *linker) bestTarget(t *linkedTable, c *column, last *linkedTable) (best *reference) {
	rank := func(ref *reference) []int {
		isLast := 0
		if ref.to.table == last {
			isLast = 1
		}
		return []int{ref.unmatched, isLast, ref.to.names.n, -len(ref.to.table.columns)}
	}
	for _, other := range l.tables {
		for _, to := range other.keys {
			if other == t || other.isJunction || other.matrix != nil || !mayFit(c, to) {
				continue
			}
			if ref := t.follow(c, to); ref.fits() && !ref.hasLists && (best == nil || slices.Compare(rank(ref), rank(best)) < 0) {
				best = ref
			}
		}
	}
	return best
}

func (t *linkedTable) noteStrangers(what string, ref *reference) {
	if ref.unmatched > 0 {
		t.note("%s: %s of its %s %s name no row of %s and make no link, such as %s.", t.name, inDigits(ref.unmatched), inDigits(ref.filled), what,
			ref.to.table.name, shortList(ref.strangers, len(ref.strangers)))
	}
}

// isContext reports whether the table becomes a context, and not only a relation.
func (t *linkedTable) isContext() bool {
	return !t.isJunction && (t.matrix == nil || t.matrix.from == t)
}

// findTwin is step 3 for one table. It links it to the first table that has its keys and is not linked so itself, where
// larger tables, and then those that others refer to, come first.
func (l *linker) findTwin(t *linkedTable) {
	if !t.isContext() || t.key == nil || t.referenceIn(t.key) != nil || slices.Contains(t.settled, t.key) {
		return
	}
	precedes := func(a, b *linkedTable) bool {
		if a.objects.n != b.objects.n {
			return a.objects.n > b.objects.n
		}
		if a.isTarget != b.isTarget {
			return a.isTarget
		}
		return a.name < b.name
	}
	var best *reference
	scoreOf := nameScore(t.key)
	for _, other := range l.tables {
		if !other.isContext() || other.key == nil || !precedes(other, t) || best != nil && precedes(best.to.table, other) ||
			slices.ContainsFunc(t.references, func(ref *reference) bool { return ref.to.table == other }) ||
			slices.ContainsFunc(other.references, func(ref *reference) bool { return ref.to.table == t }) {
			continue
		}
		// Small whole numbers are the keys of many tables. Those need a telling name, or else to be just the same and to have no
		// other meaning: with no name, or a general one in tables that are not both linked otherwise.
		to := other.keys[0]
		isLinked := func(t *linkedTable) bool { return t.isTarget || len(t.references) > 0 }
		isTelling := t.key.wholes == nil || len(t.keys[0].stem) > 0 && scoreOf(to) > 0
		isUnused := strings.EqualFold(t.key.name, to.name) && t.objects.n == other.objects.n && (to.name == "" || !isLinked(t) || !isLinked(other))
		if (isTelling || isUnused) && mayFit(t.key, to) {
			if ref := t.follow(t.key, to); ref.fits() && !ref.hasLists && (isTelling || ref.unmatched == 0) {
				best = ref
			}
		}
	}
	if best != nil {
		t.references = append(t.references, best)
	}
}

// scale is step 4 for one table. It also notes what has been decided for it.
func (l *linker) scale(t *linkedTable) {
	if t.isJunction {
		a, b := t.references[0], t.references[1]
		t.note("%s is a junction that links %s to %s, by %s and %s.", t.name, a.to.table.name, b.to.table.name, a.column.name, b.column.name)
		var rest []string
		for _, c := range t.columns {
			if t.referenceIn(c) == nil {
				rest = append(rest, c.name)
			}
		}
		if len(rest) > 0 {
			t.note("%s: left out %s, as the columns of a junction make no attributes.", t.name, shortList(rest, len(rest)))
		}
	}
	for _, ref := range t.references {
		if ref.column == t.key && !t.isJunction {
			t.note("%s has the keys of %s, and is linked to it one to one.", t.name, ref.to.table.name)
		} else if !t.isJunction {
			t.note("%s.%s is a foreign key to %s.", t.name, ref.column.name, ref.to.table.name)
		}
		t.noteStrangers("values in "+ref.column.name, ref)
	}
	if !t.isContext() {
		return
	}
	scales := map[string]Scale{}
	var leftOut []*column
	for _, c := range t.columns {
		if t.matrix != nil || t.referenceIn(c) != nil || l.isReferenced(c) {
			continue
		}
		scale := c.guess()
		if l.noteLikelyKey(t, c) && scale != nil {
			scale = nominal{isUnordered: true}
			if c.texts.n > manyValues {
				scale = nil
			}
		}
		if scale == nil || c.kind == textColumn && c.isDistinct() && len(c.rows) > 1 {
			leftOut = append(leftOut, c)
		} else {
			scales[c.name] = scale
		}
	}
	if len(scales) == 0 && len(t.references) == 0 && t.matrix == nil && l.linksInto(t) >= 2*t.objects.n {
		// All that the table tells is its names, and each stands for a group of other objects.
		if at := slices.IndexFunc(leftOut, func(c *column) bool { return c.wholes == nil }); at >= 0 {
			scales[leftOut[at].name] = Nominal()
			t.note("%s only lists names, so each value of %s is an attribute.", t.name, leftOut[at].name)
			leftOut = slices.Delete(leftOut, at, at+1)
		} else if t.key != nil && t.key.wholes == nil {
			t.note("%s only lists names, so each is an attribute.", t.name)
			t.scaled = contextOfRows(t.objects, t.objects, buildMatrix(unbounded(), t.objects.n, func(_ *arena, g int) Set { return NewSet(g) }))
			return
		}
	}
	if len(leftOut) > 0 {
		var names []string
		for _, c := range leftOut {
			names = append(names, c.name)
		}
		t.note("%s: left out %s, as keys and nearly unique text make no attributes.", t.name, shortList(names, len(names)))
	}
	t.scaled, t.err = t.context(scales)
	if len(l.tables) > 1 && !t.isTarget && len(t.references) == 0 && l.linksInto(t) == 0 {
		t.note("%s is linked to no other table.", t.name)
	}
}

func (l *linker) isReferenced(c *column) bool {
	return slices.ContainsFunc(l.tables, func(t *linkedTable) bool {
		return slices.ContainsFunc(t.references, func(ref *reference) bool { return ref.to.column == c })
	})
}

// linksInto returns the number of links to the rows of a table.
func (l *linker) linksInto(target *linkedTable) (n int) {
	for _, t := range l.tables {
		for _, ref := range t.references {
			if ref.to.table == target {
				n += ref.filled
			}
		}
		if t.matrix != nil && t.matrix.to == target {
			n += len(t.matrix.rows)
		}
	}
	return n
}

// noteLikelyKey notes a column of whole numbers that is named as if it named rows, and that fits some table.
func (l *linker) noteLikelyKey(t *linkedTable, c *column) (isLikely bool) {
	words := wordsOf(c.name)
	if c.wholes == nil || len(words) == 0 || !slices.Contains(referringWords, words[len(words)-1]) || slices.Contains(t.settled, c) {
		return false
	}
	var fitting []*linkedTable
	for _, other := range l.tables {
		if other.isContext() && slices.ContainsFunc(other.keys, func(to *tableKey) bool {
			return to.column != c && to.wholes != nil && mayFit(c, to) && t.follow(c, to).fits()
		}) {
			fitting = append(fitting, other)
		}
	}
	if len(fitting) == 0 {
		return false
	}
	// A table that nothing refers to yet is the most likely, and then a small one.
	slices.SortStableFunc(fitting, func(a, b *linkedTable) int {
		return cmp.Or(cmp.Compare(min(l.linksInto(a), 1), min(l.linksInto(b), 1)), a.objects.n-b.objects.n)
	})
	others := ""
	if len(fitting) > 1 {
		others = fmt.Sprintf(", or of %d other %s", len(fitting)-1, verb(len(fitting)-1, "table", "tables"))
	}
	t.note("%s.%s is not linked, as its name points to no table, but its values could be keys of %s%s. %s",
		t.name, c.name, fitting[0].name, others, howToDeclare(t, c, fitting[0]))
	return true
}

func (l *linker) family() (*RCF, error) {
	f := &RCF{}
	for _, t := range l.tables {
		if t.err != nil {
			return nil, fmt.Errorf("table %q: %w", t.name, t.err)
		}
		if t.isContext() {
			if err := f.add(t.name, t.scaled); err != nil {
				return nil, err
			}
		}
	}
	var errs []error
	relate := func(name string, from, to *linkedTable, rows, targets []int32) {
		taken := f.Relations(from.name)
		name = newNames(append(taken, name)).at(len(taken))
		links := newContext(from.objects, to.objects, incidenceOfPairs(rows, targets, from.objects.n, to.objects.n))
		errs = append(errs, f.relate(name, from.name, to.name, links))
	}
	for _, t := range l.tables {
		if t.matrix != nil {
			relate(t.name, t.matrix.from, t.matrix.to, t.matrix.rows, t.matrix.targets)
		}
		if t.isJunction {
			a, b := t.references[0], t.references[1]
			relate(t.name, a.to.table, b.to.table, a.targets, b.targets)
			continue
		}
		for _, ref := range t.references {
			name, rows := ref.column.name, ref.from
			if ref.column == t.key {
				name = ref.to.table.name
			}
			if rows == nil {
				rows = sequence(0, t.objects.n)
			}
			relate(name, t, ref.to.table, rows, ref.targets)
		}
	}
	return f, errors.Join(errs...)
}
