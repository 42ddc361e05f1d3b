package fca

import "context"

// A Structure says which of a context's concepts a [Poset] holds. The zero value is [AOC].
type Structure struct {
	kind       structureKind
	minSupport int
}

type structureKind uint8

const (
	aocKind structureKind = iota
	attributeKind
	objectKind
	latticeKind
)

// AOC selects the concepts that introduce an object or an attribute: the AOC-poset.
func AOC() Structure { return Structure{} }

// AttributeConcepts selects the concepts that introduce an attribute.
func AttributeConcepts() Structure { return Structure{kind: attributeKind} }

// ObjectConcepts selects the concepts that introduce an object.
func ObjectConcepts() Structure { return Structure{kind: objectKind} }

// AllConcepts selects every concept: the concept lattice.
func AllConcepts() Structure { return Structure{kind: latticeKind} }

// Iceberg selects the concepts that have at least minSupport objects. No bottom is added.
// For 0 or less it is [AllConcepts].
func Iceberg(minSupport int) Structure { return Structure{latticeKind, max(minSupport, 0)} }

// build runs the engine for the structure.
func (s Structure) build(r *run, k incidence) *order {
	if s.kind == latticeKind {
		return buildLattice(r, k, s.minSupport)
	}
	return hermes(r, k, s.kind != attributeKind, s.kind != objectKind)
}

// Poset returns the concepts that s selects, and their order.
func (k *Context) Poset(ctx context.Context, s Structure, opts *Options) (*Poset, error) {
	return execute(ctx, opts, func(r *run) *Poset { return &Poset{k, s, s.build(r, k.crosses)} })
}
