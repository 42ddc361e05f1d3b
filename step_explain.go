package fca

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Explain returns an attribute of the named context as an expression that selects exactly the objects
// that have it, such as
//
//	∃contains.(∃prefers.(gravel) ⊓ ∃breathes.(gills))
//
// It describes the target of a relational attribute by a few attributes that define its extent,
// joined by ⊓, or by ⊤ if that is all objects. It prefers a context's own attributes, and then those
// made at early steps. Descriptions nest to the given depth. Past that depth, on a cycle, and for a
// vanished concept that the step's attributes do not define, it names the concept (see [Target]).
// A name that could be taken for part of the expression is quoted as in Go. The text can grow
// exponentially with the depth; 2 or 3 is usually enough.
//
// Explain panics if there is no such context.
func (s *Step) Explain(name string, attribute, depth int) string {
	return s.explain(s.mustMember(name), attribute, depth)
}

// A targetKey identifies a target of a step's attributes.
type targetKey struct{ member, target int }

func (s *Step) explain(member, attribute, depth int) string {
	var text strings.Builder
	s.writeAttribute(&text, member, attribute, depth, nil)
	return text.String()
}

// writeAttribute writes an attribute, inside the descriptions of the targets on path.
func (s *Step) writeAttribute(text *strings.Builder, member, attribute, depth int, path []targetKey) {
	l := s.layers[member]
	b, t := l.blockOf(attribute)
	if b == nil {
		text.WriteString(quoteName(l.context.attributes.at(attribute)))
		return
	}
	text.WriteString(b.quantifier.String())
	if b.quantifier.partial() {
		text.WriteByte(' ')
	}
	text.WriteString(quoteName(b.relation.name))
	text.WriteString(".(")
	defer text.WriteByte(')')

	key := targetKey{b.relation.to, t}
	var d definition
	if len(path) < depth && !slices.Contains(path, key) {
		d = s.define(key, b.targets.extents[t])
	}
	switch {
	case !d.exact:
		text.WriteString(s.targetName(key))
	case len(d.attributes) == 0:
		text.WriteString("⊤")
	}
	for at, m := range d.attributes {
		if at > 0 {
			text.WriteString(" ⊓ ")
		}
		s.writeAttribute(text, key.member, int(m), depth, append(path, key))
	}
}

func (s *Step) targetName(key targetKey) string {
	h := s.homes[key.member][key.target]
	name := quoteName(s.layers[key.member].name) + "#" + strconv.Itoa(int(h.concept))
	if int(h.step) != s.index {
		name += "@" + strconv.Itoa(int(h.step))
	}
	return name
}

var conceptSuffix = regexp.MustCompile(`#\d+(@\d+)?$`)

// quoteName quotes a name that would not read as one within an expression.
func quoteName(name string) string {
	plain, open := name != "" && name[0] != '"' && name == strings.TrimSpace(name), 0
	for _, c := range name {
		open += oneIf(c == '(') - oneIf(c == ')')
		if open < 0 || !strconv.IsPrint(c) || c > '~' && strings.ContainsRune("∃∀⊇≡⊓⊤→", c) {
			plain = false
		}
	}
	if !plain || open != 0 || strings.Contains(name, ".(") || strings.Contains(name, "#") && conceptSuffix.MatchString(name) {
		return strconv.Quote(name)
	}
	return name
}

// A definition is some attributes whose extent is that of a target, if there are any.
type definition struct {
	attributes []int32
	exact      bool
}

func (s *Step) define(key targetKey, extent Set) definition {
	if d, found := s.definitions.Load(key); found {
		return d.(definition)
	}
	l := s.layers[key.member]
	var intent Set
	if h := s.homes[key.member][key.target]; int(h.step) == s.index {
		intent = l.order.intents[h.concept]
	} else {
		intent = l.crosses.intent(extent)
	}
	d := l.define(extent, intent)
	s.definitions.Store(key, d)
	return d
}

// define picks from an intent a few attributes that leave no object outside the extent.
func (l *layer) define(extent, intent Set) definition {
	type candidate struct{ attribute, step int32 }
	candidates := make([]candidate, 0, intent.Len())
	for m := range intent.All() {
		c := candidate{attribute: int32(m)}
		if b, t := l.blockOf(m); b != nil {
			c.step = b.targets.born[t] + 1
		}
		candidates = append(candidates, c)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.step, b.step) })

	// Use the attributes of as few steps as will do. That keeps descriptions shallow and out of cycles.
	columns, everyone := l.crosses.columns(nil), span(0, l.crosses.height())
	var s sieve
	s.reset(everyone)
	left, usable := everyone.Len(), 0
	for ; usable < len(candidates) && left > extent.Len(); usable++ {
		left = s.keep(columns[candidates[usable].attribute])
	}
	if left > extent.Len() {
		return definition{}
	}
	for usable > 0 && usable < len(candidates) && candidates[usable].step == candidates[usable-1].step {
		usable++
	}

	// Take the attribute that leaves the fewest objects, again and again.
	var chosen []int32
	for rest := everyone; rest.Len() > extent.Len(); {
		best, fewest := int32(-1), rest.Len()
		for _, c := range candidates[:usable] {
			n := columns[c.attribute].Len()
			if len(chosen) > 0 {
				n = rest.countCommon(columns[c.attribute])
			}
			if n < fewest {
				best, fewest = c.attribute, n
			}
		}
		chosen, rest = append(chosen, best), rest.Intersection(columns[best])
	}
	slices.Sort(chosen)
	for at := len(chosen) - 1; at >= 0; at-- {
		if others := slices.Delete(slices.Clone(chosen), at, at+1); l.crosses.extent(setOfList(others), extent.Len()).Len() == extent.Len() {
			chosen = others
		}
	}
	return definition{chosen, true}
}
