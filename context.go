package fca

import (
	"fmt"
	"iter"
	"slices"
)

// A Context is a formal context: objects, attributes, and the crosses that say which object has
// which attribute. It is immutable and safe for concurrent use. Its memory follows the number of
// crosses, not objects × attributes.
//
// Objects and attributes are numbered from 0. A method that is given a number out of range panics.
// Make a Context with [New], [FromPairs], [Read] or [ReadFile]; the zero value is not usable.
type Context struct {
	objects, attributes Names
	crosses             incidence
}

// New returns the context in which object i has the attributes in rows[i].
// Repeated names stay apart, as described at [Names].
func New(objects, attributes []string, rows []Set) (*Context, error) {
	if len(rows) != len(objects) {
		return nil, fmt.Errorf("fca: %d rows for %d objects", len(rows), len(objects))
	}
	for g := range rows {
		if end := rows[g].end(); end > len(attributes) {
			return nil, fmt.Errorf("fca: row %d (%q) has attribute %d, but there are only %d attributes",
				g, objects[g], end-1, len(attributes))
		}
	}
	return contextOfRows(newNames(objects), newNames(attributes), slices.Clone(rows)), nil
}

func contextOfRows(objects, attributes Names, rows matrix) *Context {
	return &Context{objects, attributes, incidenceOfRows(rows, attributes.n)}
}

// FromPairs returns the context with a cross for each pair of an object and an attribute.
// Both are numbered in the order of their first pair. Pairs may repeat.
func FromPairs(pairs iter.Seq2[string, string]) *Context {
	var list pairList
	for object, attribute := range pairs {
		list.add(object, attribute)
	}
	return list.context()
}

// Objects returns the names of the objects.
func (k *Context) Objects() Names { return k.objects }

// Attributes returns the names of the attributes.
func (k *Context) Attributes() Names { return k.attributes }

// Intent returns the attributes that all the given objects have: every attribute, if there are none.
func (k *Context) Intent(objects Set) Set {
	objects.mustIndex(k.objects.n, "object")
	return k.crosses.intent(objects)
}

// Extent returns the objects that have all the given attributes: every object, if there are none.
func (k *Context) Extent(attributes Set) Set {
	attributes.mustIndex(k.attributes.n, "attribute")
	return k.crosses.extent(attributes, 0)
}

// Closure returns the attributes that the given ones imply: the intent of their extent.
func (k *Context) Closure(attributes Set) Set {
	return k.crosses.closure(attributes, k.Extent(attributes))
}

// Transpose returns the context with objects and attributes swapped. It copies nothing.
func (k *Context) Transpose() *Context { return &Context{k.attributes, k.objects, k.crosses.dual()} }

// Select returns the part of the context that has the given objects and attributes.
// They keep their order and are numbered afresh.
func (k *Context) Select(objects, attributes Set) *Context {
	objects.mustIndex(k.objects.n, "object")
	attributes.mustIndex(k.attributes.n, "attribute")
	return k.pickObjects(objects.members()).Transpose().pickObjects(attributes.members()).Transpose()
}

// pickObjects returns the context of the objects in an ascending list.
func (k *Context) pickObjects(objects []int32) *Context {
	if len(objects) == k.objects.n {
		return k
	}
	return contextOfRows(k.objects.pick(objects), k.attributes, pick(k.crosses.rows(nil), objects))
}

// Clarify keeps only the first of all objects that have the same attributes, and the first of all
// attributes that have the same objects. The concept lattice keeps its shape.
func (k *Context) Clarify() *Context {
	return k.clarifyObjects().Transpose().clarifyObjects().Transpose()
}

func (k *Context) clarifyObjects() *Context {
	firsts, _ := k.crosses.rows(nil).distinct(unbounded())
	return k.pickObjects(firsts)
}

// Appose returns the context that has the attributes of k and then those of other.
// The two must have the same objects, which are matched by name and keep the order of k.
// Attributes of the same name stay apart, as described at [Names].
func (k *Context) Appose(other *Context) (*Context, error) {
	aligned, stranger := other.withObjects(k.objects)
	if aligned == nil {
		return nil, fmt.Errorf("fca: cannot appose: only the second context has object %q", stranger)
	}
	if other.objects.n < k.objects.n {
		_, stranger = k.withObjects(other.objects)
		return nil, fmt.Errorf("fca: cannot appose: only the first context has object %q", stranger)
	}
	columns := slices.Concat(k.crosses.columns(nil), aligned.crosses.columns(nil))
	attributes := newNames(append(k.attributes.all(), other.attributes.all()...))
	return &Context{k.objects, attributes, incidenceOfColumns(columns, k.objects.n)}, nil
}

// withObjects returns the context with the named objects, in which those that k lacks have no
// attributes. If k has an object that is not among them, it returns nil and that object.
func (k *Context) withObjects(objects Names) (aligned *Context, stranger string) {
	indexes, same := make([]int32, k.objects.n), objects.n == k.objects.n
	for g := range indexes {
		if indexes[g] = objects.find(k.objects.at(g), g); indexes[g] < 0 {
			return nil, k.objects.at(g)
		}
		same = same && int(indexes[g]) == g
	}
	if same {
		return k, ""
	}
	rows := make(matrix, objects.n)
	rows.place(k.crosses.rows(nil), indexes)
	return contextOfRows(objects, k.attributes, rows), ""
}
