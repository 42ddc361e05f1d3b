package fca

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sort"
	"strings"
)

// A Scale turns a column of a [Table] into attributes. You can write your own.
type Scale interface {
	// Attributes is given the name of a column and its distinct cells, in the order in which they first
	// come, without the missing ones. It returns the names of the attributes, and a function that tells
	// which of them a cell has, or why it does not fit.
	Attributes(column string, cells []Cell) (names []string, of func(Cell) (Set, error), err error)
}

// A builtInScale is a Scale that needs no list of millions of cells, and that tells how its attributes are ordered.
type builtInScale interface {
	Scale
	apply(column string, cells iter.Seq[Cell]) (scaling, error)
}

// A scaling is what a scale makes of a column.
type scaling struct {
	names  []string
	of     func(Cell) (Set, error)
	ranges []valueRange // for each attribute; nil unless a cell can have several, and the scale knows which
	// The rest is for an ordered scale, or one of yes and no. levels returns sourceColumn.levels, given the extents of the
	// attributes and the objects whose cell is not missing. These say all that the first leveled attributes do.
	levels  func(extents matrix, known Set) matrix
	leveled int
	cuts    []string
}

// valuesOf returns the range of an attribute. Without ranges, each is a value of its own if no cell has two.
func (s scaling) valuesOf(m int, oneValue bool) valueRange {
	switch {
	case s.ranges != nil:
		return s.ranges[m]
	case oneValue:
		return valueRange{int64(m), int64(m) + 1}
	}
	return valueRange{}
}

func applyScale(scale Scale, c *column) (s scaling, err error) {
	builtIn, ok := scale.(builtInScale)
	if !ok {
		s.names, s.of, err = scale.Attributes(c.name, slices.Collect(c.cells))
		return s, err
	}
	if n, isNominal := scale.(nominal); isNominal && !c.isOrdered() { // codes have no order
		n.isUnordered = true
		builtIn = n
	}
	return builtIn.apply(c.name, c.cells)
}

// attributesOf is the method Attributes of each builtInScale.
func attributesOf(scale builtInScale, column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	s, err := scale.apply(column, slices.Values(cells))
	return s.names, s.of, err
}

// Nominal makes an attribute such as "Colour:red" for each different cell.
func Nominal() Scale { return nominal{} }

// MultiValued makes an attribute such as "Paradigm:Functional" for each different value in the cells' lists.
func MultiValued() Scale { return nominal{lists: true} }

type nominal struct {
	lists       bool
	isUnordered bool // even if the cells are numbers
}

func (s nominal) String() string {
	if s.lists {
		return "MultiValued()"
	}
	return "Nominal()"
}

func (s nominal) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	return attributesOf(s, column, cells)
}

func (s nominal) apply(column string, cells iter.Seq[Cell]) (scaling, error) {
	valuesOf := func(cell Cell) ([]string, error) {
		if s.lists {
			return cell.Values, nil
		}
		return []string{cell.Text}, nil
	}
	for cell := range cells {
		if !cell.IsNumber || s.isUnordered {
			return byValues(column, cells, valuesOf), nil
		}
	}
	// Numbers come in their order, and each is a level. "2.5" and "2.50" are two attributes on one.
	sorted := sortedNumbers(cells)
	result := byValues(column, slices.Values(sorted), valuesOf)
	if len(sorted) == 0 || len(result.names) != len(sorted) {
		return result, nil
	}
	isNewLevel := func(m int) bool { return m == 0 || sorted[m].Number > sorted[m-1].Number }
	for m := 1; m < len(sorted); m++ {
		if isNewLevel(m) {
			result.cuts = append(result.cuts, cutName(sorted[m]))
		}
	}
	result.leveled = len(sorted)
	result.levels = func(extents matrix, _ Set) (levels matrix) {
		for m, extent := range extents {
			if isNewLevel(m) {
				levels = append(levels, extent)
			} else {
				levels[len(levels)-1] = levels[len(levels)-1].Union(extent)
			}
		}
		return levels
	}
	return result, nil
}

// byValues makes an attribute for each value that some cell has. The value "" is named by the column alone.
func byValues(column string, cells iter.Seq[Cell], valuesOf func(Cell) ([]string, error)) scaling {
	var known nameIndex
	for cell := range cells {
		values, _ := valuesOf(cell) // an error comes when the table asks about the cell
		for _, value := range values {
			known.number(value)
		}
	}
	names := make([]string, len(known.list))
	for m, value := range known.list {
		names[m] = column
		if value != "" {
			names[m] += ":" + value
		}
	}
	var a arena
	var list []int32
	return scaling{names: names, of: func(cell Cell) (Set, error) {
		values, err := valuesOf(cell)
		list = list[:0]
		for _, value := range values {
			if m := known.find(value); m >= 0 {
				list = append(list, m)
			}
		}
		return a.copyList(sortUnique(list)), err
	}}
}

// Boolean scales a column of yes and no, in any of the ways to write them that [ReadTable] knows.
//
// The reduced form has one attribute, named like the column, for yes. The full form has "Column:Yes" and
// "Column:No", and one more for each condition, such as "Column:Yes (with plugin)", which comes on top of
// the plain answer. In both, Partial is a value of its own.
func Boolean(full bool) Scale { return boolean{full} }

type boolean struct{ full bool }

func (s boolean) String() string { return fmt.Sprintf("Boolean(%t)", s.full) }

func (s boolean) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	return attributesOf(s, column, cells)
}

func (s boolean) apply(column string, cells iter.Seq[Cell]) (scaling, error) {
	// The attributes for yes and no come first, and are there even if no row has them.
	all := slices.AppendSeq([]Cell{{Text: yes}, {Text: no}}, cells)
	result := byValues(column, slices.Values(all), func(cell Cell) ([]string, error) {
		answer, condition := parseAnswer(cell.Text)
		switch {
		case answer == "":
			return nil, errors.New("it is neither yes nor no")
		case s.full && condition != "":
			return []string{answer, answer + " (" + condition + ")"}, nil
		case s.full || answer == partial:
			return []string{answer}, nil
		case answer == yes:
			return []string{""}, nil
		}
		return nil, nil
	})
	if s.full {
		// An answer has as many places as there are attributes, and each of its conditions has one of them.
		n := int64(len(result.names))
		result.ranges = make([]valueRange, n)
		for _, cell := range all {
			if attributes, err := result.of(cell); err == nil {
				answer, last := int64(attributes.first()), int64(attributes.end()-1)
				result.ranges[last] = valueRange{answer*n + last, answer*n + last + 1}
				result.ranges[answer] = valueRange{answer * n, answer*n + n}
			}
		}
		result.leveled = 2
		result.levels = func(extents matrix, _ Set) matrix { return matrix{extents[1], extents[0]} }
	} else {
		result.leveled = 1
		result.levels = func(extents matrix, known Set) matrix { return matrix{without(known, extents), extents[0]} }
	}
	return result, nil
}

// without returns the members of a set that are in none of some others.
func without(set Set, others matrix) Set {
	for _, other := range others {
		set = set.Difference(other)
	}
	return set
}

// orNominal is a scale for the cells that are like the rest of a column, and Nominal for the odd ones.
type orNominal struct {
	scale  builtInScale
	column *column
}

func (s orNominal) String() string {
	if s.scale == Nominal() {
		return "Nominal()"
	}
	return fmt.Sprintf("%v, and Nominal() for other cells", s.scale)
}

func (s orNominal) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	return attributesOf(s, column, cells)
}

func (s orNominal) apply(column string, cells iter.Seq[Cell]) (scaling, error) {
	isOdd := func(cell Cell) bool {
		if s.column.isOrdered() {
			return !cell.IsNumber
		}
		answer, _ := parseAnswer(cell.Text)
		return answer == "" || s.column.odd[cell.Text]
	}
	only := func(odd bool) iter.Seq[Cell] {
		return func(yield func(Cell) bool) {
			for cell := range cells {
				if isOdd(cell) == odd && !yield(cell) {
					return
				}
			}
		}
	}
	usual, err := s.scale.apply(column, only(false))
	odd, _ := nominal{}.apply(column, only(true))
	both, first := usual, len(usual.names)
	both.names = slices.Concat(usual.names, odd.names)
	if usual.ranges != nil { // the odd values come before all others
		for m := range int64(len(odd.names)) {
			both.ranges = append(both.ranges, valueRange{-m - 1, -m})
		}
	}
	both.of = func(cell Cell) (Set, error) {
		if !isOdd(cell) {
			return usual.of(cell)
		}
		own, err := odd.of(cell)
		return NewSet(first + int(own.first())), err
	}
	if usual.levels != nil {
		both.levels = func(extents matrix, known Set) matrix {
			return usual.levels(extents[:first], without(known, extents[first:]))
		}
	}
	return both, err
}

var errNoNumber = errors.New("it is not a number")

// sortedNumbers returns the cells that are numbers, ascending.
func sortedNumbers(cells iter.Seq[Cell]) []Cell {
	numbers := slices.DeleteFunc(slices.Collect(cells), func(cell Cell) bool { return !cell.IsNumber })
	slices.SortStableFunc(numbers, func(a, b Cell) int { return cmp.Compare(a.Number, b.Number) })
	return numbers
}

// cutName names a cut point by a cell that lies on it: a plain number as Go writes it, and any other as typed, with
// its unit or as a date.
func cutName(cell Cell) string {
	if cell.Text == "" || isNumber(cell.Text, '.') || isNumber(cell.Text, ',') {
		return formatNumber(cell.Number)
	}
	return strings.TrimSuffix(cell.Text, " 00:00:00") // as databases write a day
}

// Bins cuts numbers into ranges at some ascending points, and makes an attribute for each range:
// "Snow<150", "150≤Snow<180" and "Snow≥180". A number on a cut point goes to the range above.
func Bins(cuts ...float64) Scale { return &bins{slices.Clone(cuts)} }

type bins struct{ cuts []float64 }

func (s *bins) String() string { return fmt.Sprintf("Bins(%v)", s.cuts) }

func (s *bins) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	return attributesOf(s, column, cells)
}

func (s *bins) apply(column string, _ iter.Seq[Cell]) (scaling, error) {
	if len(s.cuts) == 0 || !isAscending(s.cuts) || slices.ContainsFunc(s.cuts, math.IsNaN) {
		return scaling{}, fmt.Errorf("the cut points must be one or more ascending numbers, not %v", s.cuts)
	}
	var names []string
	for _, cut := range s.cuts {
		names = append(names, formatNumber(cut))
	}
	return byRanges(column, s.cuts, names), nil
}

// byRanges makes an attribute for each range between some cut points, which have the given names.
func byRanges(column string, cuts []float64, cutNames []string) scaling {
	names := []string{column + "<" + cutNames[0]}
	for at, name := range cutNames[1:] {
		names = append(names, cutNames[at]+"≤"+column+"<"+name)
	}
	names = append(names, column+"≥"+cutNames[len(cuts)-1])
	ranges := buildMatrix(unbounded(), len(names), func(_ *arena, m int) Set { return NewSet(m) })
	of := func(cell Cell) (Set, error) {
		if !cell.IsNumber {
			return Set{}, errNoNumber
		}
		return ranges[sort.Search(len(cuts), func(at int) bool { return cuts[at] > cell.Number })], nil
	}
	return scaling{names, of, nil, func(extents matrix, _ Set) matrix { return extents }, len(names), cutNames}
}

// Quantiles is [Bins] with cut points that make n ranges of about equally many rows. They are named with the
// unit of the column, or as dates: "price<$12.50", "opened≥2016-07-15".
//
// Equal numbers always stay together. Of r rows in ascending order, counted from 0, cut i is the number in
// row ⌈i·r/n⌉. If that would leave the range below empty, it is the next greater number, if there is one.
// So there may be fewer than n ranges.
func Quantiles(n int) Scale { return quantiles(n) }

type quantiles int

func (n quantiles) String() string { return fmt.Sprintf("Quantiles(%d)", int(n)) }

func (n quantiles) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	return attributesOf(n, column, cells)
}

func (n quantiles) apply(column string, cells iter.Seq[Cell]) (scaling, error) {
	if n < 2 {
		return scaling{}, fmt.Errorf("quantiles need at least 2 ranges, not %d", int(n))
	}
	var numbers []countedNumber
	for cell := range cells {
		if cell.IsNumber && cell.Rows > 0 {
			numbers = append(numbers, countedNumber{cell.Number, int64(cell.Rows)})
		}
	}
	slices.SortFunc(numbers, func(a, b countedNumber) int { return cmp.Compare(a.number, b.number) })
	cuts := quantileCuts(numbers, int(n))
	if len(cuts) == 0 { // all numbers are the same
		return byValues(column, cells, func(cell Cell) ([]string, error) {
			if !cell.IsNumber {
				return nil, errNoNumber
			}
			return []string{cutName(cell)}, nil
		}), nil
	}
	names := make([]string, len(cuts))
	for cell := range cells {
		if at, found := slices.BinarySearch(cuts, cell.Number); found && cell.IsNumber && names[at] == "" {
			names[at] = cutName(cell)
		}
	}
	return byRanges(column, cuts, names), nil
}

// Ordinal makes an attribute such as "Size≥medium" for each level, so that higher values have all that
// lower ones have. Give the levels from low to high, as words in any letter case or as numbers, which any
// number is then compared with. With none, they are the numbers or dates in the column, of which there may be 10,000.
func Ordinal(levels ...string) Scale { return &ordinal{levels: slices.Clone(levels)} }

// Interordinal is [Ordinal] with attributes such as "Size≤medium" as well, so that concepts are intervals.
func Interordinal(levels ...string) Scale { return &ordinal{slices.Clone(levels), true} }

type ordinal struct {
	levels   []string
	bothWays bool
}

const maxLevels = 10_000

func (s *ordinal) String() string {
	name := "Ordinal"
	if s.bothWays {
		name = "Interordinal"
	}
	return fmt.Sprintf("%s(%s)", name, shortList(s.levels, len(s.levels)))
}

func (s *ordinal) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	return attributesOf(s, column, cells)
}

func (s *ordinal) apply(column string, cells iter.Seq[Cell]) (scaling, error) {
	levels, place, err := s.order(cells)
	if err != nil {
		return scaling{}, err
	}
	if len(levels) > maxLevels {
		return scaling{}, fmt.Errorf("%w: there are more than %d levels; name fewer, or use Quantiles", ErrLimit, maxLevels)
	}
	// On the line of values, level i has place 2i+1. The even places are for numbers between and beyond the levels.
	var names []string
	var values []valueRange
	for i, level := range levels {
		names, values = append(names, column+"≥"+level), append(values, valueRange{int64(2*i + 1), int64(2*len(levels) + 1)})
	}
	if s.bothWays {
		for i, level := range levels {
			names, values = append(names, column+"≤"+level), append(values, valueRange{0, int64(2*i + 2)})
		}
	}
	intents := map[[2]int]Set{}
	of := func(cell Cell) (Set, error) {
		below, reached, err := place(cell)
		intent, known := intents[[2]int{below, reached}]
		if !known && err == nil {
			intent = span(0, reached)
			if s.bothWays {
				intent = intent.Union(span(len(levels)+below, len(names)))
			}
			intents[[2]int{below, reached}] = intent
		}
		return intent, err
	}
	// Each level is a cut, and the objects between two reach the one but not the other.
	between := func(extents matrix, known Set) (ranges matrix) {
		for _, reaching := range extents[:len(levels)] {
			ranges = append(ranges, known.Difference(reaching))
			known = reaching
		}
		return append(ranges, known)
	}
	return scaling{names, of, values, between, len(names), levels}, nil
}

// order returns the levels, and a function that tells how many lie below a cell, and how many it reaches.
func (s *ordinal) order(cells iter.Seq[Cell]) (levels []string, place func(Cell) (below, reached int, err error), err error) {
	levels = s.levels
	var numbers []float64
	for _, level := range levels {
		if number, ok := parseNumber(level, '.'); ok {
			numbers = append(numbers, number)
		}
	}
	if len(levels) == 0 {
		for _, cell := range slices.CompactFunc(sortedNumbers(cells), func(a, b Cell) bool { return a.Number == b.Number }) {
			numbers, levels = append(numbers, cell.Number), append(levels, cutName(cell))
		}
	}
	if len(numbers) == len(levels) && isAscending(numbers) {
		return levels, func(cell Cell) (int, int, error) {
			if !cell.IsNumber {
				return 0, 0, errNoNumber
			}
			below, onLevel := slices.BinarySearch(numbers, cell.Number)
			if onLevel {
				return below, below + 1, nil
			}
			return below, below, nil
		}, nil
	}
	var words nameIndex
	for at, level := range levels {
		if int(words.number(strings.ToLower(level))) != at {
			return nil, nil, fmt.Errorf("level %q is given twice", level)
		}
	}
	return levels, func(cell Cell) (int, int, error) {
		const mostListed = 10
		at := words.find(strings.ToLower(cell.Text))
		if at < 0 {
			return 0, 0, fmt.Errorf("it is none of the levels %s", shortList(levels, mostListed))
		}
		return int(at), int(at) + 1, nil
	}, nil
}

// fewNumbers is the most different numbers or dates that are better kept apart than cut into ranges.
const fewNumbers = 6

// Guess proposes a scale for each column, by its name. The map is yours to edit, and its scales print.
//
// A column of yes and no gets Boolean(false). One of numbers or dates gets Quantiles(4), or [Nominal] if it
// has at most six different ones. In these, a cell that is unlike the rest becomes an attribute of its own.
// A column of lists gets [MultiValued], and one of text Nominal. Text that forms no groups, as it has more
// than 20 values and fewer than two cells for each, gets no scale.
func (t *Table) Guess() map[string]Scale {
	scales := make(map[string]Scale, len(t.columns))
	for _, c := range t.columns {
		if scale := c.guess(); scale != nil {
			scales[c.name] = scale
		}
	}
	return scales
}

func (c *column) guess() Scale {
	var scale builtInScale = nominal{}
	switch c.kind {
	case uniqueColumn:
		return nil
	case listColumn:
		scale = nominal{lists: true}
	case answerColumn:
		scale = boolean{}
	case numberColumn, dateColumn:
		numbers := 0
		for cell := range c.cells {
			if cell.IsNumber {
				numbers++
			}
			if numbers > fewNumbers {
				scale = quantiles(guessedRanges)
				break
			}
		}
	}
	if len(c.odd) > 0 {
		return orNominal{scale, c}
	}
	return scale
}

// Context scales the columns that have a scale in the map, and leaves out the others. A nil map stands for
// [Table.Guess]. A cell that does not fit its scale is an error. A missing cell gives no attribute, but it is
// not a no: the context remembers it (see [Context.Unknown]).
func (t *Table) Context(scales map[string]Scale) (*Context, error) {
	if scales == nil {
		scales = t.Guess()
	}
	if err := checkColumns(t, scales); err != nil {
		return nil, prefixed(err)
	}
	k, err := t.context(scales)
	return k, prefixed(err)
}

func (t *Table) context(scales map[string]Scale) (*Context, error) {
	var names []string
	var extents matrix
	var sources []attributeSource
	for _, c := range t.columns {
		if scales[c.name] == nil {
			continue
		}
		scaled, err := t.scale(c, scales[c.name])
		if err != nil {
			return nil, err
		}
		names, extents = append(names, scaled.names...), append(extents, scaled.extents...)
		for m := range scaled.names {
			sources = append(sources, attributeSource{scaled.source, m < scaled.leveled, scaled.valuesOf(m, scaled.source.oneValue)})
		}
	}
	k := contextOfColumns(t.objects, newNames(names), extents)
	k.sources = sources
	return k, nil
}

// A scaledColumn is the attributes that a scale makes of a column.
type scaledColumn struct {
	scaling
	extents matrix // of each attribute
	source  *sourceColumn
}

func (t *Table) scale(c *column, scale Scale) (s scaledColumn, err error) {
	if s.scaling, err = applyScale(scale, c); err != nil {
		return s, fmt.Errorf("column %q: %w", c.name, err)
	}
	// Ask the scale once for each cell. The missing ones get one more attribute, which finds their rows.
	missing := len(s.names)
	intents, isMissing := make(matrix, c.texts.n), NewSet(missing)
	oneValue := true
	for i, first := range c.cellOf {
		if first < 0 {
			intents[i] = isMissing
			continue
		}
		if int(first) < i {
			intents[i] = intents[first]
			continue
		}
		cell, _ := c.cell(first)
		intents[i], err = s.of(cell)
		if err == nil && intents[i].end() > len(s.names) {
			err = fmt.Errorf("the scale gives it attribute %d, but names only %d", intents[i].end()-1, len(s.names))
		}
		if err != nil {
			return s, t.cellError(c, slices.Index(c.rows, first), fmt.Errorf("%s: %w", excerpt(cell.Text), err))
		}
		oneValue = oneValue && intents[i].Len() <= 1
	}
	extents := intents.transposePicked(unbounded(), c.rows, missing+1)
	s.extents = extents[:missing]
	s.source = &sourceColumn{name: c.name, unknown: extents[missing], oneValue: oneValue && c.kind != listColumn}
	if s.levels != nil {
		s.source.cuts = s.cuts
		s.source.levels = s.levels(s.extents, span(0, len(c.rows)).Difference(s.source.unknown))
	}
	return s, nil
}
