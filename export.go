package fca

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file writes results for people and for other programs: rules as text, CSV or JSON, concepts as the JSON of
// FCA4J, and feature models as UVL or DIMACS. It reads them through their exported methods, as a user would.

// namedRules are rules, and what to call their attributes.
type namedRules struct {
	rules []Rule
	names Names
	term  func(m int) string // the name as it stands in a list within one string
}

var ruleCodecs = map[Format]codec[namedRules]{
	Text: {write: writeRulesText, most: namedRules.mostText},
	CSV:  {write: writeRulesCSV, most: namedRules.mostText},
	JSON: {write: writeRulesJSON, most: namedRules.mostText},
}

// WriteRules writes rules with the names of the context's attributes, as [Text], [CSV] or [JSON].
// In the first two, commas separate the names, and one that could be misread is quoted as in Go.
func (k *Context) WriteRules(w io.Writer, rules []Rule, f Format) error {
	term := func(m int) string { return quoteName(k.Attributes().At(m), listNotation) }
	return prefixed(encode(ruleCodecs, w, f, namedRules{rules, k.Attributes(), memoized(k.Attributes().Len(), term)}))
}

// memoized returns a function that asks name only once for each index below n.
func memoized(n int, name func(int) string) func(int) string {
	names := make([]string, n)
	return func(i int) string {
		if names[i] == "" {
			names[i] = name(i)
		}
		return names[i]
	}
}

// mostText bounds the size of the rules in any format. Each is one line, as a name with a line break is quoted.
func (n namedRules) mostText() textSize {
	const mostOtherBytes = 128 // of the figures and the keys, and of a header
	size := sizeOfLine(mostOtherBytes)
	for _, rule := range n.rules {
		bytes := int64(mostOtherBytes)
		for _, side := range [...]Set{rule.Premise, rule.Conclusion} {
			for m := range side.All() {
				bytes += mostEscaped(n.term(m))
			}
		}
		size = size.and(sizeOfLine(bytes))
	}
	return size
}

// join lists the names of some attributes in one string.
func (n namedRules) join(attributes Set) string {
	var text strings.Builder
	for m := range attributes.All() {
		if text.Len() > 0 {
			text.WriteString(", ")
		}
		text.WriteString(n.term(m))
	}
	return text.String()
}

func writeRulesText(w *bufio.Writer, n namedRules) error {
	for _, rule := range n.rules {
		fmt.Fprintf(w, "%s → %s  [support %d", cmp.Or(n.join(rule.Premise), "{}"), cmp.Or(n.join(rule.Conclusion), "{}"), rule.Support)
		if rule.Confidence != 1 {
			confidence := fmt.Sprintf("%.4g", rule.Confidence)
			if confidence == "1" { // which would read back as an implication
				confidence = fmt.Sprint(rule.Confidence)
			}
			w.WriteString(", confidence " + confidence)
		}
		w.WriteString("]\n")
		if failed(w) {
			break
		}
	}
	return nil
}

func writeRulesCSV(w *bufio.Writer, n namedRules) error {
	w.WriteString("premise,conclusion,support,confidence\n")
	for _, rule := range n.rules {
		fmt.Fprintf(w, "%s,%s,%d,%v\n", csvField(n.join(rule.Premise)), csvField(n.join(rule.Conclusion)), rule.Support, rule.Confidence)
		if failed(w) {
			break
		}
	}
	return nil
}

func writeRulesJSON(w *bufio.Writer, n namedRules) error {
	type jsonRule struct {
		Premise    []string `json:"premise"`
		Conclusion []string `json:"conclusion"`
		Support    int      `json:"support"`
		Confidence float64  `json:"confidence"`
	}
	return writeJSONArray(w, func(yield func(jsonRule) bool) {
		for _, rule := range n.rules {
			if !yield(jsonRule{n.names.Of(rule.Premise), n.names.Of(rule.Conclusion), rule.Support, rule.Confidence}) {
				return
			}
		}
	})
}

var reportCodecs = map[Format]codec[*Report]{Text: {write: writeReportText}, CSV: {write: writeReportCSV}, JSON: {write: writeReportJSON}}

// Write writes the report in one of three formats.
//
// [Text] has a sentence for each finding, a line with its figures, and then the notes.
//
// [CSV] has a row for each finding, and no notes. It begins with a byte-order mark, without which spreadsheets garble signs such as ≥.
//
// [JSON] is an object with "notes" and "findings". Each of these has the fields of a [Finding] in camel case, such as
// "if", "then", "text" and "othersSupport".
func (r *Report) Write(w io.Writer, f Format) error { return prefixed(encode(reportCodecs, w, f, r)) }

func writeReportText(w *bufio.Writer, r *Report) error {
	places := len(strconv.Itoa(len(r.Findings)))
	for i, f := range r.Findings {
		fmt.Fprintf(w, "%*d. %s\n", places, i+1, printable(f.Text))
		figures := fmt.Sprintf("Lift %.3g, p = %s. %s", f.Lift, formatP(f.LogP), printable(f.Group))
		fmt.Fprintf(w, "%*s  %s\n\n", places, "", strings.TrimSpace(figures))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, printable(note))
	}
	return nil
}

// formatP writes a probability, given its logarithm, with one digit. It may be far too small for a float64.
func formatP(logP float64) string {
	if p := math.Exp(logP); p >= 1e-300 {
		return strconv.FormatFloat(p, 'g', 1, 64)
	}
	exponent, fraction := math.Modf(logP / math.Ln10)
	return fmt.Sprintf("%.0fe%.0f", min(math.Pow(10, 1+fraction), 9), exponent-1)
}

func writeReportCSV(w *bufio.Writer, r *Report) error {
	w.WriteString("\ufeffrank,if,then,text,covered,support,others,othersSupport,confidence,lift,logP,weakestLogP,adjusted,group\n")
	for i, f := range r.Findings {
		fmt.Fprintf(w, "%d,%s,%s,%s,%d,%d,%d,%d,%.6g,%.6g,%.10g,%.10g,%.6g,%s\n", i+1, csvField(strings.Join(f.If, " and ")), csvField(f.Then), csvField(f.Text),
			f.Covered, f.Support, f.Others, f.OthersSupport, f.Confidence, f.Lift, f.LogP, f.WeakestLogP, f.Adjusted, csvField(f.Group))
	}
	return nil
}

func writeReportJSON(w *bufio.Writer, r *Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// writeJSONArray writes an array with one element on each line. Given a slice, encoding/json would
// hold all elements and all their text at once.
func writeJSONArray[T any](w *bufio.Writer, elements iter.Seq[T]) error {
	encoder, separator := json.NewEncoder(w), ""
	w.WriteString("[")
	for element := range elements {
		w.WriteString(separator)
		if err := encoder.Encode(element); err != nil {
			return err
		}
		separator = ","
	}
	_, err := w.WriteString("]\n")
	return err
}

// A jsonConcept is a concept as FCA4J writes it, and RCAviz reads it.
type jsonConcept struct {
	ID               int            `json:"id"`
	Name             string         `json:"name"`
	Context          string         `json:"context"`
	Support          int            `json:"support"`
	Objects          []string       `json:"objects"`
	Attributes       map[string]any `json:"attributes"` // a name, or a *jsonTargets
	Parents          []int          `json:"parents"`
	Children         []int          `json:"children"`
	DistanceToTop    int            `json:"distanceToTop"`
	DistanceToBottom int            `json:"distanceToBottom"`

	// For a target that has vanished: the latest step that had it, and all its objects.
	Step   *int     `json:"step,omitempty"`
	Extent []string `json:"extent,omitzero"`
}

// jsonTargets are the attributes of one relation and one quantifier that a concept introduces.
type jsonTargets struct {
	Relation string      `json:"relation"`
	Operator string      `json:"operator"`
	Percent  json.Number `json:"percent,omitempty"`
	Target   string      `json:"target"`
	Concepts []int       `json:"concepts"`
}

// WriteJSON writes the concepts as [Step.WriteJSON] does, for one context that is called "context".
// A concept's id is its number.
func (p *Poset) WriteJSON(w io.Writer) error {
	names := p.Source().Attributes()
	concepts := jsonConcepts(p, "context", 0, func(c *jsonConcept, m int) { c.Attributes[names.At(m)] = names.At(m) })
	return prefixed(buffered(w, func(w *bufio.Writer) error { return writeJSONArray(w, concepts) }))
}

// WriteJSON writes the concepts of all contexts as one array, in the shape that FCA4J writes and RCAviz reads.
//
// Each has an "id", a "name", its "context" and "support", the "objects" and "attributes" that it introduces,
// its "parents" and "children", and the fewest edges to a concept without one, as "distanceToTop" and
// "distanceToBottom". Among the attributes, a plain name maps to itself, and relational ones are grouped under
// a key such as "exist_hosts", with their "relation", "operator", "target" context and target "concepts".
//
// Ids count on from one context to the next. After them come the targets that have vanished, each with the
// latest "step" that had it and its "extent", so that every id resolves.
func (s *Step) WriteJSON(w io.Writer) error {
	return prefixed(buffered(w, func(w *bufio.Writer) error { return writeJSONArray(w, newConceptIDs(s).allConcepts) }))
}

// newJSONConcept returns a concept with no labels and no neighbours, for which JSON has [] rather than null.
func newJSONConcept(context string, id, support int) *jsonConcept {
	return &jsonConcept{ID: id, Name: context + "_" + strconv.Itoa(id), Context: context, Support: support,
		Objects: []string{}, Attributes: map[string]any{}, Parents: []int{}, Children: []int{}}
}

// jsonConcepts yields the concepts of a context, whose ids begin with firstID.
// It calls addAttribute for each attribute that one of them introduces.
func jsonConcepts(p *Poset, context string, firstID int, addAttribute func(c *jsonConcept, m int)) iter.Seq[*jsonConcept] {
	return func(yield func(*jsonConcept) bool) {
		// Parents come before their children, so one pass in each direction finds the distances.
		toTop, toBottom := make([]int, p.Len()), make([]int, p.Len())
		for c := p.Len() - 1; c >= 0; c-- {
			toBottom[c] = distanceVia(toBottom, p.Children(c))
		}
		for c := range p.Len() {
			toTop[c] = distanceVia(toTop, p.Parents(c))
			concept := newJSONConcept(context, firstID+c, p.Concept(c).Support())
			concept.DistanceToTop, concept.DistanceToBottom = toTop[c], toBottom[c]
			concept.Parents, concept.Children = idsOf(p.Parents(c), firstID), idsOf(p.Children(c), firstID)
			objects, attributes := p.Introduces(c)
			concept.Objects = p.Source().Objects().Of(objects)
			for m := range attributes.All() {
				addAttribute(concept, m)
			}
			if !yield(concept) {
				return
			}
		}
	}
}

// distanceVia returns one more than the least distance among some neighbours, or 0 if there are none.
func distanceVia(distances []int, neighbours Set) (least int) {
	for c := range neighbours.All() {
		if least == 0 || distances[c]+1 < least {
			least = distances[c] + 1
		}
	}
	return least
}

// idsOf returns the ids of some concepts of a context, whose ids begin with firstID.
func idsOf(concepts Set, firstID int) []int {
	ids := make([]int, 0, concepts.Len())
	for c := range concepts.All() {
		ids = append(ids, firstID+c)
	}
	return ids
}

// conceptIDs numbers the concepts of all contexts of a step, and then the targets that have vanished.
type conceptIDs struct {
	step       *Step
	first      map[string]int      // for each context, the id of its concept 0
	vanished   map[string][]Target // for each context, its concepts that are targets but have vanished
	ofVanished map[vanishedConcept]int
}

// A vanishedConcept tells a concept by the latest step that had it. Several attributes may have it as their target.
type vanishedConcept struct {
	context       string
	step, concept int
}

func newConceptIDs(s *Step) *conceptIDs {
	ids := &conceptIDs{s, map[string]int{}, map[string][]Target{}, map[vanishedConcept]int{}}
	next := 0
	for _, name := range s.contextNames() {
		ids.first[name] = next
		next += s.Poset(name).Len()
		for m := range s.Poset(name).Source().Attributes().Len() {
			if t, relational := s.Target(name, m); relational && t.Step != s.Index() {
				key := vanishedConcept{t.Context, t.Step, t.Concept}
				if _, seen := ids.ofVanished[key]; !seen {
					ids.ofVanished[key] = -1 // numbered below
					ids.vanished[t.Context] = append(ids.vanished[t.Context], t)
				}
			}
		}
	}
	for _, name := range s.contextNames() {
		for _, t := range ids.vanished[name] {
			ids.ofVanished[vanishedConcept{t.Context, t.Step, t.Concept}] = next
			next++
		}
	}
	return ids
}

// of returns the id of a target's concept.
func (ids *conceptIDs) of(t Target) int {
	if t.Step == ids.step.Index() {
		return ids.first[t.Context] + t.Concept
	}
	return ids.ofVanished[vanishedConcept{t.Context, t.Step, t.Concept}]
}

// allConcepts yields the concepts in the order of their ids.
func (ids *conceptIDs) allConcepts(yield func(*jsonConcept) bool) {
	for _, name := range ids.step.contextNames() {
		for c := range jsonConcepts(ids.step.Poset(name), name, ids.first[name], ids.attributeAdder(name)) {
			if !yield(c) {
				return
			}
		}
	}
	for _, name := range ids.step.contextNames() {
		for _, t := range ids.vanished[name] {
			c := newJSONConcept(name, ids.of(t), t.Extent.Len())
			c.Step, c.Extent = &t.Step, ids.step.Poset(name).Source().Objects().Of(t.Extent)
			if !yield(c) {
				return
			}
		}
	}
}

// attributeAdder returns the function that adds an attribute of the named context to a concept.
func (ids *conceptIDs) attributeAdder(name string) func(c *jsonConcept, m int) {
	// Each of the context's own attributes is a key. Those of one relation and one quantifier follow
	// each other, and share a key like "exist_hosts". newNames numbers it if an attribute has that name.
	attributes := ids.step.Poset(name).Source().Attributes()
	var list []string
	keyOf, targetID := make([]int, attributes.Len()), make([]int, attributes.Len())
	var previous Target
	for m := range keyOf {
		t, relational := ids.step.Target(name, m)
		if !relational {
			list = append(list, attributes.At(m))
		} else if t.Relation != previous.Relation || t.Quantifier != previous.Quantifier {
			list = append(list, formatQuantifier(t.Quantifier)+"_"+t.Relation)
			previous = t
		}
		keyOf[m], targetID[m] = len(list)-1, ids.of(t)
	}
	keys := newNames(list)

	return func(c *jsonConcept, m int) {
		key := keys.At(keyOf[m])
		if targets, found := c.Attributes[key].(*jsonTargets); found {
			targets.Concepts = append(targets.Concepts, targetID[m])
		} else if t, relational := ids.step.Target(name, m); relational {
			// FCA4J writes "existForallN60" as the operator "existForallN" and the percentage 60.
			scaling := formatQuantifier(t.Quantifier)
			operator := strings.TrimRightFunc(scaling, unicode.IsDigit)
			c.Attributes[key] = &jsonTargets{t.Relation, operator, json.Number(scaling[len(operator):]), t.Context, []int{targetID[m]}}
		} else {
			c.Attributes[key] = key
		}
	}
}

// WriteUVL writes a feature model in the Universal Variability Language, given the attributes of the context.
// It admits just the configurations that keep all constraints, and so every product.
//
// The root is an abstract feature "Product". A feature lies below the parent of its group, or else below the first that
// it occurs with or requires. The other constraints go across the tree. A mutex group is written as [0..1].
//
// UVL cannot escape anything in a name. So a dot becomes "_", a double quote a single one, and a control character a
// space. If the result is another feature's name, it is numbered as described at [Names].
func (v *Variability) WriteUVL(w io.Writer, features Names) error {
	tree, err := newFeatureTree(v, features)
	if err != nil {
		return prefixed(err)
	}
	return prefixed(buffered(w, func(w *bufio.Writer) error {
		w.WriteString("features\n")
		tree.write(w, tree.root, 1)
		tree.writeConstraints(w)
		return nil
	}))
}

// A featureTree is the hierarchy of a feature model.
type featureTree struct {
	v                   *Variability
	root                int      // comes after the features
	names               []string // in quotes
	parent              []int    // or -1
	isMandatory         []bool
	mandatory, optional [][]int // the children of each feature that are in no group
	groups              [][]Group
}

// newFeatureTree fails only for constraints that a user has changed.
func newFeatureTree(v *Variability, features Names) (*featureTree, error) {
	n := features.Len() + 1
	t := &featureTree{v: v, root: n - 1, names: uvlNames(append(features.all(), "Product")), parent: slices.Repeat([]int{-1}, n),
		isMandatory: make([]bool, n), mandatory: make([][]int, n), optional: make([][]int, n), groups: make([][]Group, n)}
	for _, g := range v.Groups {
		if g.Parent < 0 {
			g.Parent = t.root
		}
		t.groups[g.Parent] = append(t.groups[g.Parent], g)
		for m := range g.Features.All() {
			if t.parent[m] >= 0 {
				return nil, fmt.Errorf("feature %q is in two groups", features.At(m))
			}
			t.parent[m] = g.Parent
		}
	}
	// A feature keeps the first place that it is given.
	place := func(m, parent int, isMandatory bool) {
		mustBeBelow(m, features.Len(), "feature")
		if t.parent[m] >= 0 {
			return
		}
		t.parent[m], t.isMandatory[m] = parent, isMandatory
		if isMandatory {
			t.mandatory[parent] = append(t.mandatory[parent], m)
		} else {
			t.optional[parent] = append(t.optional[parent], m)
		}
	}
	for m := range v.Core.All() {
		place(m, t.root, true)
	}
	for first, m := range v.equivalences {
		place(m, first, true)
	}
	for _, pair := range v.Requires {
		place(pair[0], pair[1], false)
	}
	for m := range features.Len() {
		place(m, t.root, false)
	}
	if m := t.onCycle(); m >= 0 {
		return nil, fmt.Errorf("feature %q would lie below itself; features that require each other belong in Together", features.At(m))
	}
	return t, nil
}

// onCycle returns a feature that is its own ancestor, or -1.
func (t *featureTree) onCycle() int {
	reachedFrom := slices.Repeat([]int{-1}, t.root)
	for start := range t.root {
		m := start
		for m != t.root && reachedFrom[m] < 0 {
			reachedFrom[m] = start
			m = t.parent[m]
		}
		if m != t.root && reachedFrom[m] == start {
			return m
		}
	}
	return -1
}

// uvlNames returns distinct names that UVL can hold, in quotes, so that none is taken for a keyword.
func uvlNames(names []string) []string {
	replacer := strings.NewReplacer(".", "_", `"`, "'")
	var kept, changed []int32
	for m, name := range names {
		names[m] = cmp.Or(replacer.Replace(printable(name)), "_")
		if names[m] == name {
			kept = append(kept, int32(m))
		} else {
			changed = append(changed, int32(m))
		}
	}
	order := append(kept, changed...) // of two equal names, the later is numbered
	for at, name := range newNames(pick(names, order)).all() {
		names[order[at]] = `"` + name + `"`
	}
	return names
}

// write writes a feature and all that lies below it.
func (t *featureTree) write(w *bufio.Writer, feature, depth int) {
	indent := strings.Repeat("\t", depth)
	w.WriteString(indent + t.names[feature])
	if feature == t.root {
		w.WriteString(" {abstract}")
	}
	w.WriteString("\n")
	writeChildren := func(keyword string, children []int) {
		if len(children) == 0 || failed(w) {
			return
		}
		fmt.Fprintf(w, "%s\t%s\n", indent, keyword)
		for _, child := range children {
			t.write(w, child, depth+2)
		}
	}
	writeChildren("mandatory", t.mandatory[feature])
	for _, g := range t.groups[feature] {
		writeChildren(uvlKeyword(g), slices.Collect(g.Features.All()))
	}
	writeChildren("optional", t.optional[feature])
}

func uvlKeyword(g Group) string {
	switch {
	case g.AtLeastOne && g.AtMostOne:
		return "alternative"
	case g.AtLeastOne:
		return "or"
	case g.AtMostOne:
		return "[0..1]"
	}
	return "optional"
}

// writeConstraints writes the constraints that the tree does not show.
func (t *featureTree) writeConstraints(w *bufio.Writer) {
	heading := "\nconstraints\n" // only before the first, as an empty section does not parse
	write := func(parts ...string) {
		w.WriteString(heading)
		w.WriteByte('\t')
		for _, part := range parts {
			w.WriteString(part)
		}
		w.WriteByte('\n')
		heading = ""
	}
	for m := range t.v.Core.All() {
		if !t.isMandatory[m] {
			write(t.names[m])
		}
	}
	for m := range t.v.Dead.All() {
		write("!", t.names[m])
	}
	for first, m := range t.v.equivalences {
		if t.parent[m] != first || !t.isMandatory[m] {
			write(t.names[first], " <=> ", t.names[m])
		}
	}
	for _, pair := range t.v.Requires {
		if t.parent[pair[0]] != pair[1] {
			write(t.names[pair[0]], " => ", t.names[pair[1]])
		}
	}
	for _, pair := range t.v.Excludes {
		write(t.names[pair[0]], " => !", t.names[pair[1]])
	}
}

// equivalences yields the first feature of each set in Together with each of the others.
func (v *Variability) equivalences(yield func(first, other int) bool) {
	for _, together := range v.Together {
		first := int(together.first())
		for m := range together.All() {
			if m != first && !yield(first, m) {
				return
			}
		}
	}
}

// WriteDIMACS writes the model of [Variability.WriteUVL] in conjunctive normal form, for SAT solvers.
//
// Attribute m is variable m+1, which a comment such as "c 1 Linux" names; a control character becomes a space. There
// are no other variables, so the solutions are the configurations. In return, a group with at most one of n features
// takes n(n-1)/2 clauses.
func (v *Variability) WriteDIMACS(w io.Writer, features Names) error {
	return prefixed(buffered(w, func(w *bufio.Writer) error {
		for m, name := range features.All() {
			fmt.Fprintf(w, "c %d %s\n", m+1, printable(name))
		}
		var count int64
		v.eachClause(features.Len(), func([]int) { count++ })
		fmt.Fprintf(w, "p cnf %d %d\n", features.Len(), count)
		v.eachClause(features.Len(), func(literals []int) {
			line := w.AvailableBuffer()
			for _, literal := range literals {
				line = append(strconv.AppendInt(line, int64(literal), 10), ' ')
			}
			w.Write(append(line, "0\n"...))
		})
		return nil
	}))
}

// eachClause shows visit the literals of each clause over n features, as DIMACS numbers them. They last until it returns.
func (v *Variability) eachClause(n int, visit func(literals []int)) {
	has := func(m int) int {
		mustBeBelow(m, n, "feature")
		return m + 1
	}
	var buffer []int
	clause := func(literals ...int) {
		buffer = append(buffer[:0], literals...)
		visit(buffer)
	}
	for m := range v.Core.All() {
		clause(has(m))
	}
	for m := range v.Dead.All() {
		clause(-has(m))
	}
	for first, m := range v.equivalences {
		clause(-has(first), has(m))
		clause(-has(m), has(first))
	}
	for _, pair := range v.Requires {
		clause(-has(pair[0]), has(pair[1]))
	}
	for _, pair := range v.Excludes {
		clause(-has(pair[0]), -has(pair[1]))
	}
	for _, g := range v.Groups {
		var members, withoutParent []int
		for m := range g.Features.All() {
			members = append(members, has(m))
		}
		if g.Parent >= 0 {
			withoutParent = []int{-has(g.Parent)}
			for _, member := range members {
				clause(-member, has(g.Parent))
			}
		}
		if g.AtLeastOne {
			clause(append(withoutParent, members...)...)
		}
		if g.AtMostOne {
			for at, member := range members {
				for _, other := range members[at+1:] {
					clause(-member, -other)
				}
			}
		}
	}
}
