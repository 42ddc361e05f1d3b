package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fca/fca"
)

// resources is the name of the family's one context.
const resources = "resources"

// A model is a graph as a family. Classes and literal values are attributes: as vertices they would connect
// everything. Other properties are relations. The hierarchies themselves are left out.
type model struct {
	family     fca.RCF
	objects    []term
	attributes map[string][2]term // the predicate and the object, by name
	relations  map[string]term
	hasValues  map[term]bool // the properties that have some literal as their object
}

// A numbering gives values numbers in the order in which they come.
type numbering[T comparable] struct {
	values []T
	index  map[T]int
}

func (n *numbering[T]) of(value T) int {
	if _, known := n.index[value]; !known {
		if n.index == nil {
			n.index = map[T]int{}
		}
		n.index[value], n.values = len(n.values), append(n.values, value)
	}
	return n.index[value]
}

func newModel(triples []triple) (*model, error) {
	m := &model{attributes: map[string][2]term{}, relations: map[string]term{}, hasValues: map[term]bool{}}
	var objects, properties numbering[term]
	var attributes numbering[[2]term]
	labels, links := map[int][]int{}, map[[2]int][]int{}
	for _, t := range triples {
		if t.predicate == subClassOf || t.predicate == subPropertyOf {
			continue
		}
		switch g := objects.of(t.subject); {
		case t.predicate == rdfType && t.object.isBlank(): // a query cannot name such a class
		case t.predicate == rdfType || t.object.isLiteral():
			labels[g], m.hasValues[t.predicate] = append(labels[g], attributes.of([2]term{t.predicate, t.object})), true
		default:
			key := [2]int{properties.of(t.predicate), g}
			links[key] = append(links[key], objects.of(t.object))
		}
	}
	m.objects = objects.values

	var objectNames, attributeNames []string
	for _, object := range objects.values {
		objectNames = append(objectNames, object.short())
	}
	for _, a := range attributes.values {
		attributeNames = append(attributeNames, strings.TrimPrefix(a[0].short()+"="+a[1].short(), "type="))
	}
	table := func(columns []string, row func(g int) []int) (*fca.Context, error) {
		rows := make([]fca.Set, len(objectNames))
		for g := range rows {
			rows[g] = fca.NewSet(row(g)...)
		}
		return fca.New(objectNames, columns, rows)
	}
	k, err := table(attributeNames, func(g int) []int { return labels[g] })
	if err := cmp.Or(err, m.family.Add(resources, k)); err != nil {
		return nil, err
	}
	for at, a := range attributes.values {
		m.attributes[k.Attributes().At(at)] = a // equal short names have been numbered
	}
	for p, property := range properties.values {
		name := property.short()
		if _, taken := m.relations[name]; taken {
			name = string(property)
		}
		m.relations[name] = property
		k, err := table(objectNames, func(g int) []int { return links[[2]int{p, g}] })
		if err := cmp.Or(err, m.family.Relate(name, resources, resources, k)); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// anyResource selects all objects of the model.
const anyResource = `  { ?x ?p ?o } UNION { ?s ?p ?x FILTER(!isLiteral(?x) && ?p != ` + rdfType + `) }
  FILTER(?p != ` + subClassOf + ` && ?p != ` + subPropertyOf + ")\n"

// query returns a pattern as SPARQL.
func (m *model) query(p fca.Pattern) string {
	variable := func(v int) string { return strings.Replace(fmt.Sprint("?y", v), "y0", "x", 1) }
	var lines []string
	for v, vertex := range p.Vertices {
		for _, label := range vertex.Labels {
			lines = append(lines, fmt.Sprintf("  %s %s %s .\n", variable(v), strings.Replace(string(m.attributes[label][0]), string(rdfType), "a", 1), m.attributes[label][1]))
		}
	}
	for _, arc := range p.Arcs {
		property := m.relations[arc.Relation]
		lines = append(lines, fmt.Sprintf("  %s %s %s .\n", variable(arc.From), property, variable(arc.To)))
		if filter := fmt.Sprintf("  FILTER(!isLiteral(%s))\n", variable(arc.To)); m.hasValues[property] && !slices.Contains(lines, filter) {
			lines = append(lines, filter)
		}
	}
	return "SELECT DISTINCT ?x WHERE {\n" + cmp.Or(strings.Join(lines, ""), string(anyResource)) + "}"
}
