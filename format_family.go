package fca

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file holds the names that family files give to quantifiers and structures.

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

func formatStructure(s Structure, objects int) (string, error) {
	if name := spell(structureNames, s); name != "" {
		return name, nil
	}
	for percent := range 101 {
		if percentOf(objects, percent) == s.minSupport {
			return "iceberg " + strconv.Itoa(percent), nil
		}
	}
	return "", fmt.Errorf("the format cannot hold a minimum support of %d, which is no whole percentage of %d objects", s.minSupport, objects)
}

// percentOf rounds down.
func percentOf(n, percent int) int { return int(int64(n) * int64(percent) / 100) }
