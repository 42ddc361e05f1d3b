package fca

// A pairList collects the crosses of a context by the names of their objects and attributes.
type pairList struct {
	objects, attributes   namer
	objectOf, attributeOf []int32
}

func (p *pairList) add(object, attribute string) {
	p.objectOf, p.attributeOf = append(p.objectOf, p.objects.number(object)), append(p.attributeOf, p.attributes.number(attribute))
}

func (p *pairList) context() *Context {
	return contextOfPairs(p.objects.names(), p.attributes.names(), p.objectOf, p.attributeOf)
}

// contextOfPairs returns the context with a cross for each pair, given its two indexes. Pairs may repeat.
func contextOfPairs(objects, attributes Names, objectOf, attributeOf []int32) *Context {
	r := unbounded()
	byObject := group(r, objectOf, objects.n)
	return contextOfRows(objects, attributes, buildMatrix(r, objects.n, func(a *arena, g int) Set {
		return a.ofList(sortUnique(translate(byObject.at(g), attributeOf)))
	}))
}
