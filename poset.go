package fca

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"
)

// A Concept is a group of objects, its extent, with the attributes that they share, its intent,
// such that no other object has all those attributes.
type Concept struct {
	source *Context
	intent packedSet // its number is the support
}

func (k *Context) concept(intent Set, support int) Concept {
	return Concept{k, pack(intent, int32(support))}
}

// Extent returns the concept's objects. They are derived on each call.
func (c Concept) Extent() Set {
	if c.Support() == 0 {
		return Set{}
	}
	return c.source.crosses.extent(c.Intent(), c.Support())
}

// Intent returns the concept's attributes.
func (c Concept) Intent() Set { return c.intent.set() }

// Support returns the number of the concept's objects.
func (c Concept) Support() int { return int(c.intent.number) }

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

// An order is what an engine makes of a context: some of its concepts and the covers between them,
// numbered by falling support and then by intent. Its parts that are functions are made on first use.
type order struct {
	intents setList
	support []int32

	// The children of each concept, and its parents. The engine makes one of the two.
	covers [2]atomic.Pointer[setList]
	maker  sync.Mutex

	ofObject, ofAttribute func() []int32 // the concept that introduces each, or -1
	objects, attributes   func() *lists  // those that each concept introduces

	size int64 // in bytes, once all parts are made
}

// newOrder numbers concepts that come in any order, and also returns the number of each. Attributes
// are below width. The engine then calls setCovers and setLabels.
func newOrder(r *run, intents matrix, width int, support []int32) (*order, []int32) {
	sorted := intents.sortBy(r, support, width)
	r.reserve(bytesOf(sorted))
	return orderOf(intents.pick(r, sorted), gather(r, support, sorted)), positions(sorted, len(sorted))
}

// sortConcepts returns concepts in the order of a Poset.
func sortConcepts(concepts []Concept, width int) []Concept {
	intents, support := make(matrix, len(concepts)), make([]int32, len(concepts))
	for i, c := range concepts {
		intents[i], support[i] = c.Intent(), int32(c.Support())
	}
	return pick(concepts, intents.sortBy(unbounded(), support, width))
}

// A storedSetList is a setList that knows its memory.
type storedSetList interface {
	setList
	bytes() int64
}

// orderOf is newOrder for concepts that are in order.
func orderOf(intents storedSetList, support []int32) *order {
	const conceptBytes = 20 // its support, and where its two reduced labels start
	return &order{intents: intents, support: support, size: intents.bytes() + conceptBytes*int64(len(support))}
}

// setCovers sets the covers: those below each concept or, if upward, those above.
func (o *order) setCovers(covers storedSetList, upward bool) {
	o.covers[oneIf(upward)].Store(new(setList(covers)))
	o.size += 2 * covers.bytes()
}

// coversOf returns the children of each concept or, if upward, the parents. With a nil run the work cannot be stopped.
func (o *order) coversOf(r *run, upward bool) setList {
	wanted, other := &o.covers[oneIf(upward)], &o.covers[oneIf(!upward)]
	if wanted.Load() == nil {
		o.maker.Lock()
		defer o.maker.Unlock()
		if wanted.Load() == nil {
			wanted.Store(new(transposeCovers(cmp.Or(r, unbounded()), *other.Load())))
		}
	}
	return *wanted.Load()
}

func transposeCovers(r *run, covers setList) setList {
	if pooled, ok := covers.(*pooledLists); ok {
		return invertedLists{invert(r, pooled.len(), pooled.len(), pooled.list)}
	}
	return covers.(matrix).transpose(r, covers.len())
}

func (o *order) children() setList { return o.coversOf(nil, false) }

func (o *order) parents() setList { return o.coversOf(nil, true) }

// The covers of a lattice are ascending lists, without the 24 bytes and the pointer of a Set for each.
type (
	pooledLists struct {
		pool  pool[int32]
		spans []poolSpan
	}
	invertedLists struct{ lists }
)

func (l *pooledLists) len() int { return len(l.spans) }

func (l *pooledLists) list(i int) []int32 { return l.pool.at(l.spans[i]) }

func (l *pooledLists) at(i int) Set { return setOfList(l.list(i)) }

func (l *pooledLists) bytes() int64 { return bytesOf(l.spans) + l.pool.bytes }

func (l invertedLists) len() int { return l.lists.len() }

func (l invertedLists) at(i int) Set { return setOfList(l.lists.at(i)) }

// A pool holds many slices that workers fill at the same time. Each is known by a poolSpan, which is
// a third of its size and no pointer.
type pool[T any] struct {
	chunks atomic.Pointer[[][]T] // the memory from each multiple of chunkSize on
	adding sync.Mutex
	bytes  int64
}

type poolSpan struct{ address, length uint32 }

const chunkSize = 8 << 10

func (p *pool[T]) at(s poolSpan) []T {
	if s.length == 0 {
		return nil
	}
	return (*p.chunks.Load())[s.address/chunkSize][s.address%chunkSize:][:s.length]
}

// A poolWriter is what one worker has left of the memory that it last took from a pool.
type poolWriter[T any] struct {
	memory        []T
	address, used int
}

// take returns n zero elements of a pool, and their span.
func (w *poolWriter[T]) take(r *run, p *pool[T], n int) ([]T, poolSpan) {
	if n > len(w.memory)-w.used {
		w.refill(r, p, n)
	}
	w.used += n
	return w.memory[w.used-n : w.used], poolSpan{uint32(w.address + w.used - n), uint32(n)}
}

func (w *poolWriter[T]) refill(r *run, p *pool[T], n int) {
	const leastSize = 128
	w.memory, w.used = allocate[T](r, max(n, min(2*len(w.memory), chunkSize), leastSize)), 0
	p.adding.Lock()
	defer p.adding.Unlock()
	chunks := *cmp.Or(p.chunks.Load(), new([][]T))
	if int64(len(chunks)+1)*chunkSize+int64(len(w.memory)) > math.MaxUint32 {
		r.failLimit("the lattice has more than 2³² edges")
	}
	w.address = len(chunks) * chunkSize
	for from := 0; from < len(w.memory); from += chunkSize {
		chunks = append(chunks, w.memory[from:])
	}
	p.chunks.Store(&chunks)
	p.bytes += bytesOf(w.memory)
}

// setLabels says how to find the concepts that introduce the objects and the attributes.
func (o *order) setLabels(ofObject, ofAttribute func() []int32) {
	o.ofObject, o.ofAttribute = sync.OnceValue(ofObject), sync.OnceValue(ofAttribute)
	o.objects = sync.OnceValue(func() *lists { return new(group(unbounded(), o.ofObject(), o.len())) })
	o.attributes = sync.OnceValue(func() *lists { return new(group(unbounded(), o.ofAttribute(), o.len())) })
}

func (o *order) len() int { return len(o.support) }

// extent returns the objects of concept c, in the context that the order was made of.
func (o *order) extent(k incidence, c int) Set {
	if own := o.objects().at(c); len(own) == int(o.support[c]) {
		return setOfList(own)
	}
	return k.extent(o.intents.at(c), int(o.support[c]))
}

// String returns the names in the extent and the intent, as in "({duck, swan}, {flies, swims})".
func (c Concept) String() string {
	if c.source == nil {
		return "({}, {})"
	}
	return fmt.Sprintf("({%s}, {%s})", c.source.objects.list(c.Extent()), c.source.attributes.list(c.Intent()))
}

// A Poset is some or all of the concepts of a context, ordered by inclusion of their extents.
// It is immutable and safe for concurrent use.
//
// Concepts are numbered from 0 by falling support, so parents come before their children. Of two
// with equal support, the first is the one that has the first attribute on which they differ.
// A method that is given a number out of range panics.
type Poset struct {
	source    *Context
	structure Structure
	order     *order
}

// Source returns the context whose objects and attributes the concepts are made of.
func (p *Poset) Source() *Context { return p.source }

// Len returns the number of concepts.
func (p *Poset) Len() int { return p.order.len() }

// Concept returns concept i.
func (p *Poset) Concept(i int) Concept {
	return p.source.concept(p.order.intents.at(i), int(p.order.support[i]))
}

// Parents returns the concepts directly above concept i: more general, with none of p in between.
func (p *Poset) Parents(i int) Set { return p.order.parents().at(i) }

// Children returns the concepts directly below concept i.
func (p *Poset) Children(i int) Set { return p.order.children().at(i) }

// Above returns all concepts above concept i, not only its parents. It does not include i.
func (p *Poset) Above(i int) Set { return reachable(p.order.parents(), i) }

// Below returns all concepts below concept i, not only its children. It does not include i.
func (p *Poset) Below(i int) Set { return reachable(p.order.children(), i) }

// reachable returns the concepts that one or more covers lead to from a start.
func reachable(covers setList, start int) Set {
	var seen bitset.BitSet
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		for c := range covers.at(queue[0]).All() {
			if !seen.Test(uint(c)) {
				seen.Set(uint(c))
				queue = append(queue, c)
			}
		}
	}
	return FromBitSet(&seen)
}

// Introduces returns the reduced labels of concept i: the objects that have exactly its intent,
// and the attributes that have exactly its extent.
func (p *Poset) Introduces(i int) (objects, attributes Set) {
	return setOfList(p.order.objects().at(i)), setOfList(p.order.attributes().at(i))
}

// Find returns the concept whose extent is the objects that have all the given attributes.
// Its intent is their closure. If p does not hold that concept, Find returns -1 and false.
func (p *Poset) Find(attributes Set) (i int, ok bool) {
	extent := p.source.Extent(attributes)
	intent := p.source.crosses.closure(attributes, extent)
	i, ok = sort.Find(p.Len(), func(c int) int {
		if bySupport := cmp.Compare(int(p.order.support[c]), extent.Len()); bySupport != 0 {
			return bySupport
		}
		return intent.compare(p.order.intents.at(c))
	})
	if !ok {
		return -1, false
	}
	return i, true
}
