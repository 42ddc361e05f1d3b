package fca

import (
	"sync"
	"sync/atomic"
)

// An incidence is the crosses of a context, without its names. It is given by rows or by columns,
// and works out the others on first use.
type incidence struct {
	byObject, byAttribute *side
}

// A side is the rows, or the columns.
type side struct {
	n     int
	sets  atomic.Pointer[matrix]
	maker sync.Mutex
}

func incidenceOfRows(rows matrix, attributes int) incidence {
	k := incidence{&side{n: len(rows)}, &side{n: attributes}}
	k.byObject.sets.Store(&rows)
	return k
}

func incidenceOfColumns(columns matrix, objects int) incidence {
	return incidenceOfRows(columns, objects).dual()
}

// dual swaps objects and attributes.
func (k incidence) dual() incidence { return incidence{k.byAttribute, k.byObject} }

// height returns the number of objects.
func (k incidence) height() int { return k.byObject.n }

// width returns the number of attributes.
func (k incidence) width() int { return k.byAttribute.n }

// rows returns the attributes of each object. With a nil run the work cannot be stopped.
func (k incidence) rows(r *run) matrix {
	s := k.byObject
	if rows := s.sets.Load(); rows != nil {
		return *rows
	}
	if r == nil {
		r = unbounded()
	}
	s.maker.Lock()
	defer s.maker.Unlock()
	if s.sets.Load() == nil {
		rows := k.byAttribute.sets.Load().transpose(r, s.n)
		s.sets.Store(&rows)
	}
	return *s.sets.Load()
}

// columns returns the objects of each attribute.
func (k incidence) columns(r *run) matrix { return k.dual().rows(r) }

// intent returns the attributes that all the objects have.
func (k incidence) intent(objects Set) Set { return k.rows(nil).meet(objects, k.width(), 0) }

// extent returns the objects that have all the attributes, given that there are at least so many.
func (k incidence) extent(attributes Set, atLeast int) Set {
	return k.columns(nil).meet(attributes, k.height(), atLeast)
}

// closure returns the intent of an extent, which holds the attributes that it was derived from.
func (k incidence) closure(attributes, extent Set) Set {
	return k.rows(nil).meet(extent, k.width(), attributes.Len())
}
