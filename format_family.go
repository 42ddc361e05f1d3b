package fca

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file holds what the formats of families share.

// maxSections is the most contexts and relations in a file.
const maxSections = 10_000

// A spelling is the names of a value. The first is the one that is written.
type spelling[T comparable] struct {
	value T
	names []string
}

var quantifierNames = []spelling[Quantifier]{
	{Exists(), []string{"exist", "exists", "ExistentialScaling", "Wide"}},
	{ForAll(100), []string{"existForall", "forall", "ForAllExistentialScaling", "Narrow"}},
	{Contains(100), []string{"existContains", "containsExist", "ContainsExistScaling"}},
	{Equals(), []string{"equality", "EqualityScaling"}},
	{Quantifier{forAllKind, 30, true}, []string{"for30percent"}},
	{Quantifier{forAllKind, 60, true}, []string{"for60percent"}},
	{Quantifier{containsKind, 30, true}, []string{"contains30percent"}},
	{Quantifier{containsKind, 60, true}, []string{"contains60percent"}},
}

// percentPrefixes holds the names that a percentage follows.
var percentPrefixes = map[quantifierKind]string{forAllKind: "existForallN", containsKind: "existContainsN"}

var structureNames = []spelling[Structure]{
	{AOC(), []string{"hermes", "ares", "ceres", "pluton"}},
	{AttributeConcepts(), []string{"acposet"}},
	{ObjectConcepts(), []string{"ocposet"}},
	{AllConcepts(), []string{"fca"}},
}

// spelled returns the value with a name, in any letter case. If there is none, it returns the usual names.
func spelled[T comparable](spellings []spelling[T], name string) (value T, usual []string) {
	for _, s := range spellings {
		if slices.ContainsFunc(s.names, func(known string) bool { return strings.EqualFold(known, name) }) {
			return s.value, nil
		}
		usual = append(usual, s.names[0])
	}
	return value, usual
}

// spell returns the name of a value, or "".
func spell[T comparable](spellings []spelling[T], value T) string {
	if at := slices.IndexFunc(spellings, func(s spelling[T]) bool { return s.value == value }); at >= 0 {
		return spellings[at].names[0]
	}
	return ""
}

func parseQuantifier(name string) (Quantifier, error) {
	for kind, prefix := range percentPrefixes {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			percent, err := parsePercent(name[len(prefix):], prefix)
			return Quantifier{kind: kind, percent: percent}, err
		}
	}
	// RCAExplore writes the names of Java classes, with their packages.
	q, usual := spelled(quantifierNames, name[strings.LastIndexByte(name, '.')+1:])
	if usual != nil {
		return q, fmt.Errorf("unknown scaling %s: use one of %q, or %s or %s with a percentage",
			excerpt(name), usual, percentPrefixes[forAllKind], percentPrefixes[containsKind])
	}
	return q, nil
}

func formatQuantifier(q Quantifier) string {
	if name := spell(quantifierNames, q); name != "" {
		return name
	}
	return percentPrefixes[q.kind] + strconv.Itoa(q.percent)
}

func parsePercent(text, after string) (int, error) {
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	if err != nil || percent < 0 || percent > 100 || percent != math.Trunc(percent) {
		return 0, fmt.Errorf("%s needs a whole percentage from 0 to 100, not %s", after, excerpt(text))
	}
	return int(percent), nil
}

// parseStructure reads the algo setting of a context with so many objects.
func parseStructure(algo string, objects int) (Structure, error) {
	if word, rest := cutWord(algo); strings.EqualFold(word, "iceberg") {
		percent, err := parsePercent(rest, word)
		return Iceberg(percentOf(objects, percent)), err
	}
	s, usual := spelled(structureNames, algo)
	if usual != nil {
		return s, fmt.Errorf("unknown algo %s: use one of %q, or iceberg with a percentage", excerpt(algo), usual)
	}
	return s, nil
}

func formatStructure(m member) (string, error) {
	s, objects := m.structure, m.context.objects.n
	if name := spell(structureNames, s); name != "" {
		return name, nil
	}
	for percent := range 101 {
		if percentOf(objects, percent) == s.minSupport {
			return "iceberg " + strconv.Itoa(percent), nil
		}
	}
	return "", fmt.Errorf("context %q: the format cannot hold a minimum support of %d, which is no whole percentage of %d objects", m.name, s.minSupport, objects)
}

// percentOf rounds down.
func percentOf(n, percent int) int { return int(int64(n) * int64(percent) / 100) }

// A roster is the objects of a context, as a file names them.
type roster struct {
	context string
	given   []string
	names   Names
	repeats map[string]int // how many objects have each name that is repeated
}

func newRoster(context string, given []string) *roster {
	r := &roster{context, given, newNames(given), map[string]int{}}
	for g, name := range given {
		if r.names.at(g) != name {
			r.repeats[name] = max(r.repeats[name], 1) + 1
		}
	}
	return r
}

// match returns the objects that a relation lists, or the place of a name that is wrong.
// A repeated name stands for the objects of that name in their order, so all must be listed.
func (r *roster) match(listed []string) (objects Names, culprit int, err error) {
	if slices.Equal(listed, r.given) {
		return r.names, 0, nil
	}
	counts := make(map[string]int, len(listed))
	for _, name := range listed {
		counts[name]++
	}
	for at, name := range listed {
		if r.names.find(name, at) < 0 {
			return Names{}, at, fmt.Errorf("%s is not an object of %q", excerpt(name), r.context)
		}
		if want := max(r.repeats[name], 1); counts[name] != want {
			return Names{}, at, fmt.Errorf("the relation lists %s %d times, but %q has %d of that name", excerpt(name), counts[name], r.context, want)
		}
	}
	return newNames(listed), 0, nil
}

// checkNames is checkName for all names of a family: those of its tables, and those within them.
func (f *RCF) checkNames(format Format, forbidden, forbiddenWithin string) (err error) {
	for _, m := range f.members {
		err = cmp.Or(err, checkName(format, forbidden, m.name), m.context.checkNames(format, forbiddenWithin))
	}
	for _, rel := range f.relations {
		err = cmp.Or(err, checkName(format, forbidden, rel.name))
	}
	return err
}
