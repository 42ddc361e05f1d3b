package fca

import "context"

// A Lattice is the [Poset] of all concepts of a context. Concept 0 is the top, which has every
// object, and the last is the bottom, which has every attribute.
type Lattice struct{ *Poset }

// Lattice returns the concept lattice of the context. It can be exponentially larger than the
// context. If it does not fit Options.MaxBytes, the error wraps [ErrLimit].
func (k *Context) Lattice(ctx context.Context, opts *Options) (*Lattice, error) {
	p, err := k.Poset(ctx, AllConcepts(), opts)
	if err != nil {
		return nil, err
	}
	return &Lattice{p}, nil
}

// AsLattice returns p as a Lattice, if it was built with the structure [AllConcepts].
func (p *Poset) AsLattice() (*Lattice, bool) {
	if p.structure != AllConcepts() {
		return nil, false
	}
	return &Lattice{p}, true
}

// Meet returns the highest concept below both i and j. It has the objects that they share.
func (l *Lattice) Meet(i, j int) int {
	meet, _ := l.Find(l.Concept(i).Intent().Union(l.Concept(j).Intent()))
	return meet
}

// Join returns the lowest concept above both i and j. It has the attributes that they share.
func (l *Lattice) Join(i, j int) int {
	join, _ := l.Find(l.Concept(i).Intent().Intersection(l.Concept(j).Intent()))
	return join
}
