package fca

import (
	"fmt"
	"strings"
)

// Relation turns a column whose values name the objects of another context into links for [RCF.Relate].
// A list links to each of its values. Names match in any letter case, and failing that without a remark
// in parentheses, so "C++ (Qt)" matches "C++". It also returns the values that match no object, or several.
func (t *Table) Relation(column string, target Names) (links *Context, unmatched []string, err error) {
	c, err := t.column(column)
	if err != nil {
		return nil, nil, err
	}
	s := &linking{target: target, folded: map[string]int32{}, bare: map[string]int32{}}
	add := func(index map[string]int32, key string, g int) {
		if _, taken := index[key]; taken {
			g = -1
		}
		index[key] = int32(g)
	}
	for g := range target.n {
		name := strings.ToLower(target.at(g))
		add(s.folded, name, g)
		add(s.bare, withoutRemark(name), g)
	}
	_, columns, err := t.scale(c, s)
	return &Context{t.objects, target, incidenceOfColumns(columns, t.objects.n)}, s.unmatched.list, err
}

// linking is the scale whose attributes are the objects of another context.
type linking struct {
	target       Names
	folded, bare map[string]int32 // -1 where several objects share a key
	unmatched    namer
}

func (s *linking) Attributes(string, []Cell) ([]string, func(Cell) (Set, error), error) {
	return s.target.all(), func(cell Cell) (Set, error) {
		if g := s.target.find(cell.Text, -1); g >= 0 {
			return NewSet(int(g)), nil // a name may look like a list
		}
		var linked []int32
		for _, value := range cell.Values {
			if g := s.find(value); g >= 0 {
				linked = append(linked, g)
			} else {
				s.unmatched.number(value)
			}
		}
		return setOfList(sortUnique(linked)), nil
	}, nil
}

func (s *linking) find(value string) int32 {
	if g := s.target.find(value, -1); g >= 0 {
		return g
	}
	value = strings.ToLower(value)
	for _, key := range []string{value, withoutRemark(value)} {
		if g, found := s.folded[key]; found {
			return g
		}
	}
	// Two different remarks may well tell two things apart, so only the object's is dropped here.
	if g, found := s.bare[value]; found {
		return g
	}
	return -1
}

// withoutRemark drops what a name ends with in parentheses.
func withoutRemark(name string) string {
	if start := strings.IndexByte(name, '('); start > 0 && strings.HasSuffix(name, ")") {
		return strings.TrimSpace(name[:start])
	}
	return name
}

// Levels splits a matrix of numbers, such as sites × species, into one relation for each level. Relation i
// links a row to a column where cuts[i] ≤ number < cuts[i+1]; the last has no upper bound. A number below
// the first cut, like a missing cell, makes no link: with cuts 1 and 3, an abundance of 0 is no link at all.
//
// A column has the cuts that byColumn gives it, or else the shared ones. One with no cuts is left out.
// The results are links for [RCF.Relate].
func (t *Table) Levels(shared []float64, byColumn map[string][]float64) ([]*Context, error) {
	if err := checkColumns(t, byColumn); err != nil {
		return nil, err
	}
	var names []string
	var levels []matrix
	for _, c := range t.columns {
		cuts, own := byColumn[c.name]
		if !own {
			cuts = shared
		}
		if len(cuts) == 0 {
			continue
		}
		_, bins, err := t.scale(c, Bins(cuts...))
		if err != nil {
			return nil, err
		}
		for level, rows := range bins[1:] {
			if level == len(levels) {
				levels = append(levels, make(matrix, len(t.columns)))
			}
			levels[level][len(names)] = rows
		}
		names = append(names, c.name)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("fca: no column has cut points")
	}
	relations, targets := make([]*Context, len(levels)), newNames(names)
	for level, columns := range levels {
		relations[level] = &Context{t.objects, targets, incidenceOfColumns(columns[:len(names)], t.objects.n)}
	}
	return relations, nil
}
