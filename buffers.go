package fca

import (
	"cmp"
	"slices"
	"unsafe"
)

// Helpers for the slices that engines reuse.

// bytesOf returns the memory that a slice holds.
func bytesOf[T any](s []T) int64 { return int64(cap(s)) * int64(unsafe.Sizeof(*new(T))) }

// resize returns s with length n, and counts any memory that this adds. It keeps the elements.
func resize[T any](r *run, s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return enlarge(r, s, n)
}

func enlarge[T any](r *run, s []T, n int) []T {
	room := max(n, 2*cap(s))
	r.reserve(int64(room-cap(s)) * int64(unsafe.Sizeof(*new(T))))
	larger := make([]T, room)
	copy(larger, s[:cap(s)])
	return larger[:n]
}

// takeFrom returns the last of some free values, or else a new one.
func takeFrom[T any](free *[]*T) *T {
	n := len(*free) - 1
	if n < 0 {
		return new(T)
	}
	value := (*free)[n]
	*free = (*free)[:n]
	return value
}

// translate replaces each index by its entry in a table, in place.
func translate(indexes, table []int32) []int32 {
	for at, i := range indexes {
		indexes[at] = table[i]
	}
	return indexes
}

// pick returns the elements at the given indexes.
func pick[T any](from []T, indexes []int32) []T {
	picked := make([]T, len(indexes))
	for at, i := range indexes {
		picked[at] = from[i]
	}
	return picked
}

// gather is pick for a list that may be long. It counts the memory, and can be stopped.
func gather[T any](r *run, from []T, indexes []int32) []T {
	picked := resize(r, []T{}, len(indexes))
	for at, i := range indexes {
		r.tick(at + 1)
		picked[at] = from[i]
	}
	return picked
}

// positions inverts a list of distinct indexes below n. An index that is not listed gets -1.
func positions(indexes []int32, n int) []int32 {
	position := slices.Repeat([]int32{-1}, n)
	for at, i := range indexes {
		position[i] = int32(at)
	}
	return position
}

// renumber is translate for indexes of which some are -1, and stay so.
func renumber(indexes, table []int32) {
	for at, i := range indexes {
		if i >= 0 {
			indexes[at] = table[i]
		}
	}
}

func isAscending[T cmp.Ordered](list []T) bool {
	for at := 1; at < len(list); at++ {
		if list[at-1] >= list[at] {
			return false
		}
	}
	return true
}
