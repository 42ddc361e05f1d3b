package fca

import (
	"errors"
	"fmt"
	"slices"
)

// A Scale turns a column of a [Table] into attributes. You can write your own.
type Scale interface {
	// Attributes is given the name of a column and its distinct cells, in the order in which they first
	// come, without the missing ones. It returns the names of the attributes, and a function that tells
	// which of them a cell has, or why it does not fit.
	Attributes(column string, cells []Cell) (names []string, of func(Cell) (Set, error), err error)
}

// Nominal makes an attribute such as "Colour:red" for each different cell.
func Nominal() Scale { return nominal{} }

// MultiValued makes an attribute such as "Paradigm:Functional" for each different value in the cells' lists.
func MultiValued() Scale { return nominal{lists: true} }

type nominal struct{ lists bool }

func (s nominal) String() string { return [...]string{"Nominal()", "MultiValued()"}[oneIf(s.lists)] }

func (s nominal) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	if !slices.ContainsFunc(cells, func(cell Cell) bool { return !cell.IsNumber }) {
		cells = sortedNumbers(cells)
	}
	return byValues(column, cells, func(cell Cell) ([]string, error) {
		if s.lists {
			return cell.Values, nil
		}
		return []string{cell.Text}, nil
	})
}

// byValues makes an attribute for each value that some cell has. The value "" is named by the column alone.
func byValues(column string, cells []Cell, valuesOf func(Cell) ([]string, error)) ([]string, func(Cell) (Set, error), error) {
	var known namer
	for _, cell := range cells {
		values, _ := valuesOf(cell) // an error comes when the table asks about the cell
		for _, value := range values {
			known.number(value)
		}
	}
	names := make([]string, len(known.list))
	for m, value := range known.list {
		if names[m] = column; value != "" {
			names[m] += ":" + value
		}
	}
	var a arena
	var list []int32
	return names, func(cell Cell) (Set, error) {
		values, err := valuesOf(cell)
		list = list[:0]
		for _, value := range values {
			if m, found := known.index[value]; found {
				list = append(list, m)
			}
		}
		return a.copyList(sortUnique(list)), err
	}, nil
}

// Boolean scales a column of yes and no, true and false, or 1 and 0.
//
// The reduced form has one attribute, named like the column, for yes. The full form has "Column:Yes" and
// "Column:No", and one more for each condition, such as "Column:Yes (with plugin)", which comes on top of
// the plain answer. In both, Partial is a value of its own.
func Boolean(full bool) Scale { return boolean{full} }

type boolean struct{ full bool }

func (s boolean) String() string { return fmt.Sprintf("Boolean(%t)", s.full) }

func (s boolean) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	// The attributes for yes and no come first, and are there even if no row has them.
	return byValues(column, append([]Cell{{Text: yes}, {Text: no}}, cells...), func(cell Cell) ([]string, error) {
		answer, condition := parseAnswer(cell.Text)
		if m := parseMark(cell.Text); m == yesMark {
			answer = yes
		} else if m == noMark {
			answer = no
		}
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
}

// orNominal is a scale for the cells that are like the rest of a column, and Nominal for the others.
type orNominal struct {
	scale  Scale
	column *column
}

func (s orNominal) String() string { return fmt.Sprintf("%v, and Nominal() for other cells", s.scale) }

func (s orNominal) Attributes(column string, cells []Cell) ([]string, func(Cell) (Set, error), error) {
	var usual, odd []Cell
	for _, cell := range cells {
		if s.column.fits(cell) {
			usual = append(usual, cell)
		} else {
			odd = append(odd, cell)
		}
	}
	names, ofUsual, err := s.scale.Attributes(column, usual)
	oddNames, ofOdd, _ := Nominal().Attributes(column, odd)
	return append(names, oddNames...), func(cell Cell) (Set, error) {
		if s.column.fits(cell) {
			return ofUsual(cell)
		}
		own, err := ofOdd(cell)
		return NewSet(len(names) + int(own.first())), err
	}, err
}
