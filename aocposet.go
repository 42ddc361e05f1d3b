package fca

import "context"

// An AOCPoset is the [Poset] of the concepts that introduce an object or an attribute, also known
// as the Galois sub-hierarchy. It has at most as many concepts as there are objects and attributes,
// and the context can be rebuilt from it. No top or bottom is added.
type AOCPoset struct{ *Poset }

// AOCPoset returns the AOC-poset of the context.
func (k *Context) AOCPoset(ctx context.Context, opts *Options) (*AOCPoset, error) {
	p, err := k.Poset(ctx, AOC(), opts)
	if err != nil {
		return nil, err
	}
	return &AOCPoset{p}, nil
}

// AsAOCPoset returns p as an AOCPoset, if it was built with the structure [AOC].
func (p *Poset) AsAOCPoset() (*AOCPoset, bool) {
	if p.structure != AOC() {
		return nil, false
	}
	return &AOCPoset{p}, true
}

// ObjectConcept returns the concept that introduces an object: the lowest that has it.
func (p *AOCPoset) ObjectConcept(object int) int { return int(p.order.ofObject()[object]) }

// AttributeConcept returns the concept that introduces an attribute: the highest that has it.
func (p *AOCPoset) AttributeConcept(attribute int) int { return int(p.order.ofAttribute()[attribute]) }
