package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"
)

// This file writes the explorer: one HTML page that holds its own style, scripts and data. They are made of the
// folder "explorer". Findings are written as HTML, so that they can be read where scripts do not run. Concepts are
// too many for that, and are written as JSON, from which the scripts draw what the reader asks for.

//go:embed explorer/*.html explorer/*.css explorer/*.js
var explorerFiles embed.FS

// The most that one page holds.
const (
	maxPageFindings = 1000
	maxPageConcepts = 250_000
	maxPageEntries  = 5_000_000 // covers, labels and crosses together

	maxListedNames       = 60  // in each list of a finding
	maxListedConclusions = 8   // of a rule
	maxWholeDiagram      = 100 // concepts; beyond it, the page draws neighbourhoods
	maxExplanationDepth  = 3
	maxExplanationRunes  = 120
)

// A page is what explorer/page.html shows.
type page struct {
	Title   string
	Content any // for the template "content"
	Data    any // for the scripts, as JSON

	Style  template.CSS
	Script template.JS
	Policy string
}

// write writes the page with the template of its content, and the scripts that it needs.
func (p page) write(w io.Writer, content string, scripts ...string) error {
	// The templates are parsed here, and not when the package starts, so that a program that writes no page links little of html/template.
	templates, err := template.New("page.html").Funcs(template.FuncMap{
		"digits": inDigits[int], "verb": verb, "formatP": formatP, "text": printable,
	}).ParseFS(explorerFiles, "explorer/page.html", "explorer/"+content)
	if err != nil {
		return err
	}
	style, styleHash := inlined("style.css")
	script, scriptHash := inlined(append([]string{"common.js"}, scripts...)...)
	p.Style, p.Script = template.CSS(style), template.JS(script)
	// The browser is to load nothing, to run only this script, and to let no script turn a string into markup.
	p.Policy = fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
		styleHash, scriptHash)
	return buffered(w, func(w *bufio.Writer) error { return templates.Execute(w, p) })
}

// inlined returns the text of some of the explorer's files, and the hash by which a Content-Security-Policy allows it.
func inlined(files ...string) (text, hash string) {
	for _, name := range files {
		data, err := explorerFiles.ReadFile("explorer/" + name)
		if err != nil {
			panic(err) // the files are part of the package
		}
		text += string(data)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n") // as a browser does before it hashes; a checkout on Windows may have them
	sum := sha256.Sum256([]byte(text))
	return text, "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// WriteHTML writes the report as one page that loads nothing, and so can be mailed. Each finding has a chart of its two
// rates, and opens to show the objects that support it, its exceptions and its targets. The reader can sort and filter
// the findings, and save them as the [CSV] of [Report.Write]. The page also draws the Family, and shows the Notes.
//
// Of each list of objects, the file holds the count and the first 60 names. It holds no other names of objects, and no
// cells. More than 1,000 findings are an error that wraps [ErrLimit].
func (r *Report) WriteHTML(w io.Writer) error {
	if len(r.Findings) > maxPageFindings {
		return fmt.Errorf("fca: %w: a page holds %s findings, and the report has %s; keep fewer, or write them as CSV",
			ErrLimit, inDigits(maxPageFindings), inDigits(len(r.Findings)))
	}
	var csv bytes.Buffer
	if err := r.Write(&csv, CSV); err != nil {
		return err
	}
	content := reportContent{Report: r, Tables: newPageTables(r)}
	for i, f := range r.Findings {
		content.Items = append(content.Items, newPageFinding(i+1, f, r.Objects))
	}
	p := page{Title: "Findings", Content: content, Data: map[string]any{"csv": csv.Bytes(), "tables": content.Tables}}
	if r.About != "" {
		p.Title += " about " + r.About
	}
	return prefixed(p.write(w, "findings.html", "findings.js", "tables.js"))
}

// reportContent is what explorer/findings.html shows.
type reportContent struct {
	*Report
	Items  []pageFinding
	Tables []pageTable
}

type pageFinding struct {
	Finding
	Rank                            int
	Claim, Comparison               string // the two sentences of its text
	Formula                         string
	Rates                           [2]pageRate // among the objects that meet the conditions, and among the others
	Supporting, Exceptions, InGroup pageList
}

// A pageRate is a bar of a chart.
type pageRate struct {
	Label              string
	Part, Rest, Whole  int
	Percent, BarLength string
}

// A pageList is the first names of a set, and how many it has in all and beyond them.
type pageList struct {
	Names       []string
	Count, More int
}

func newPageFinding(rank int, f Finding, objects Names) pageFinding {
	supporting, exceptions := f.Objects()
	targets, group := f.Targets()
	formula := strings.Join(f.If, " and ") + " → " + f.Then
	claim, comparison := cmp.Or(f.Text, formula), ""
	if at := strings.LastIndex(claim, " Of the other "); at >= 0 {
		claim, comparison = claim[:at], claim[at:]
	}
	return pageFinding{
		Finding: f, Rank: rank, Claim: claim, Comparison: comparison, Formula: formula,
		Rates:      [2]pageRate{newPageRate("these", f.Support, f.Covered), newPageRate("the others", f.OthersSupport, f.Others)},
		Supporting: newPageList(objects, supporting, f.Support),
		Exceptions: newPageList(objects, exceptions, f.Covered-f.Support),
		InGroup:    newPageList(targets, group, group.Len()),
	}
}

func newPageRate(label string, part, whole int) pageRate {
	rate := pageRate{Label: label, Part: part, Rest: whole - part, Whole: whole, Percent: "–", BarLength: "0"}
	if 0 <= part && part <= whole && whole > 0 {
		rate.Percent = inPercent(part, whole)
		rate.BarLength = rate.Percent
	}
	return rate
}

// newPageList takes the count apart from the members, as a report that a user has put together may have no names for them.
func newPageList(names Names, members Set, count int) pageList {
	list := pageList{Count: count}
	for i := range members.All() {
		if len(list.Names) == maxListedNames || i >= names.Len() {
			break
		}
		list.Names = append(list.Names, names.At(i))
	}
	list.More = count - len(list.Names)
	return list
}

// A pageTable is a context of a report's family, with the relations that leave it.
type pageTable struct {
	Name      string         `json:"name"`
	Rows      int            `json:"rows"`
	IsSubject bool           `json:"isSubject"`
	Relations []pageRelation `json:"relations"`
}

type pageRelation struct {
	Name  string `json:"name"`
	To    string `json:"to"`
	Links int    `json:"links"`
}

func newPageTables(r *Report) (tables []pageTable) {
	if r.Family == nil {
		return nil
	}
	leaving := map[string][]pageRelation{}
	for _, link := range r.Family.Links() {
		links := int(link.Pairs.crosses.rows(nil).crosses())
		leaving[link.From] = append(leaving[link.From], pageRelation{link.Name, link.To, links})
	}
	for _, name := range r.Family.Contexts() {
		tables = append(tables, pageTable{name, r.Family.Context(name).Objects().Len(), name == r.About, leaving[name]})
	}
	return tables
}

// WriteHTML writes the concepts as one page that loads nothing, and so can be mailed. The reader can search them by
// object or attribute, see the extent, intent and rules of each, move the nodes of the diagram and save it as SVG.
// The diagram is whole up to 100 concepts, and otherwise shows the neighbours of one.
//
// The file tells which object has which attribute, for all that are in some concept. More than 250,000 concepts,
// or five million covers and labels, are an error that wraps [ErrLimit]; nothing is written then.
func (p *Poset) WriteHTML(w io.Writer) error {
	var size pageSize
	k, err := newPageContext(p, p.Source().Attributes().At, &size)
	if err != nil {
		return prefixed(err)
	}
	k.addRules(p, p.Rules())
	return writeConceptsPage(w, "Concepts", k)
}

// WriteHTML is [Poset.WriteHTML] for all contexts, whose limits count together. A relational attribute is described
// as by [Step.Explain], as deeply as fits on a line or two, and leads to its target concept. The rules are those of [Step.Rules].
func (s *Step) WriteHTML(w io.Writer) error {
	var size pageSize
	var contexts []*pageContext
	ids := newConceptIDs(s)
	for _, name := range s.contextNames() {
		p := s.Poset(name)
		k, err := newPageContext(p, func(m int) string { return shortExplanation(s, name, m) }, &size)
		if err != nil {
			return prefixed(err)
		}
		k.Name = name
		all := span(0, p.Source().Attributes().Len())
		k.addRules(p, s.Rules(name, all, all))
		for m := range all.All() {
			if t, relational := s.Target(name, m); relational && k.Attributes[m] != nil {
				k.Targets[m] = ids.of(t)
			}
		}
		k.FirstID = ids.first[name]
		for _, t := range ids.vanished[name] {
			if err := size.add(0, t.Extent.Len()); err != nil {
				return prefixed(err)
			}
			k.Vanished[ids.of(t)] = pageVanished{t.Concept, t.Step, gaps(t.Extent)}
			nameMembers(k.Objects, t.Extent, p.Source().Objects().At)
		}
		contexts = append(contexts, k)
	}
	return writeConceptsPage(w, "Concepts at step "+strconv.Itoa(s.Index()), contexts...)
}

func writeConceptsPage(w io.Writer, title string, contexts ...*pageContext) error {
	p := page{Title: title, Data: map[string]any{"contexts": contexts}}
	return prefixed(p.write(w, "concepts.html", "poset.js", "diagram.js", "concepts.js"))
}

// shortExplanation returns the name of a context's own attribute, or the deepest description of a relational one that is short.
func shortExplanation(s *Step, name string, m int) string {
	if _, relational := s.Target(name, m); !relational {
		return s.Poset(name).Source().Attributes().At(m)
	}
	text := s.Explain(name, m, 0)
	for depth := 1; depth <= maxExplanationDepth; depth++ {
		deeper := s.Explain(name, m, depth)
		if utf8.RuneCountInString(deeper) > maxExplanationRunes {
			break
		}
		text = deeper
	}
	return text
}

// A pageContext is a poset as explorer/poset.js reads it. It holds reduced labels and covers, from which the page derives
// intents and extents: a concept has the attributes of all above it, and the objects of all below. Each set is given by its gaps.
type pageContext struct {
	Name       string    `json:"name"`
	Objects    []*string `json:"objects"` // nil for one that is in no concept
	Attributes []*string `json:"attributes"`

	// These are indexed by concept.
	Support       []int     `json:"support"`
	Parents       [][]int32 `json:"parents"`
	OwnObjects    [][]int32 `json:"ownObjects"`
	OwnAttributes [][]int32 `json:"ownAttributes"` // those of its intent that no parent has
	Points        []Point   `json:"points"`        // nil if the whole diagram is too large

	// An iceberg, say, lacks the concepts that would introduce some objects. Those come with their attributes.
	Rows map[int][]int32 `json:"rows"`

	Rules map[int]pageRule `json:"rules"` // by the attribute that is the premise

	// In a step, concepts have the ids of Step.WriteJSON.
	FirstID  int                  `json:"firstID"`
	Targets  map[int]int          `json:"targets"`  // from a relational attribute to an id
	Vanished map[int]pageVanished `json:"vanished"` // by id
}

type pageRule struct {
	Then []int32 `json:"then"` // the rarest conclusions, in that order
	More int     `json:"more,omitzero"`
}

// A pageVanished is a target that was a concept of an earlier step.
type pageVanished struct {
	Concept int     `json:"concept"`
	Step    int     `json:"step"`
	Extent  []int32 `json:"extent"`
}

// gaps returns the first member of a set, and then the distance to each next. Those take fewer digits than the members.
func gaps(s Set) []int32 {
	list, previous := make([]int32, 0, s.Len()), 0
	for i := range s.All() {
		list = append(list, int32(i-previous))
		previous = i
	}
	return list
}

// A pageSize counts what a page holds so far.
type pageSize struct{ concepts, entries int }

func (s *pageSize) add(concepts, entries int) error {
	s.concepts += concepts
	s.entries += entries
	if s.concepts <= maxPageConcepts && s.entries <= maxPageEntries {
		return nil
	}
	excess := inDigits(s.concepts) + " concepts"
	if s.concepts <= maxPageConcepts {
		excess = inDigits(s.entries) + " covers and labels"
	}
	return fmt.Errorf("%w: a page holds %s concepts with %s covers and labels, and this one would have at least %s; "+
		"write a smaller structure, such as an Iceberg or an AOC-poset, or that of fewer objects",
		ErrLimit, inDigits(maxPageConcepts), inDigits(maxPageEntries), excess)
}

func newPageContext(p *Poset, attributeName func(m int) string, size *pageSize) (*pageContext, error) {
	if err := size.add(p.Len(), 0); err != nil {
		return nil, err
	}
	source := p.Source()
	k := &pageContext{
		Objects: make([]*string, source.Objects().Len()), Attributes: make([]*string, source.Attributes().Len()),
		Rows: map[int][]int32{}, Rules: map[int]pageRule{}, Targets: map[int]int{}, Vanished: map[int]pageVanished{},
	}
	var introducedObjects, shownAttributes bitset.BitSet
	notIntroduced := attributesNotIntroduced(p)
	for c := range p.Len() {
		objects, attributes := p.Introduces(c)
		// An attribute with no concept of its own stands at each of the highest concepts that have it.
		if highest := p.Concept(c).Intent().Intersection(notIntroduced); highest.Len() > 0 {
			for parent := range p.Parents(c).All() {
				highest = highest.Difference(p.Concept(parent).Intent())
			}
			attributes = attributes.Union(highest)
		}
		if err := size.add(0, p.Parents(c).Len()+objects.Len()+attributes.Len()); err != nil {
			return nil, err
		}
		k.Support = append(k.Support, p.Concept(c).Support())
		k.Parents = append(k.Parents, gaps(p.Parents(c)))
		k.OwnObjects = append(k.OwnObjects, gaps(objects))
		k.OwnAttributes = append(k.OwnAttributes, gaps(attributes))
		for g := range objects.All() {
			introducedObjects.Set(uint(g))
		}
		for m := range attributes.All() {
			shownAttributes.Set(uint(m))
		}
	}

	introduced, shown := FromBitSet(&introducedObjects), FromBitSet(&shownAttributes)
	others := objectsInConcepts(p).Difference(introduced)
	for g := range others.All() {
		row := source.Intent(NewSet(g)).Intersection(shown)
		if err := size.add(0, 1+row.Len()); err != nil {
			return nil, err
		}
		k.Rows[g] = gaps(row)
	}
	nameMembers(k.Objects, introduced.Union(others), source.Objects().At)
	nameMembers(k.Attributes, shown, attributeName)

	if p.Len() > maxWholeDiagram {
		return k, nil
	}
	points, err := p.Layout(context.Background(), nil)
	for _, point := range points {
		k.Points = append(k.Points, Point{math.Round(point.X), math.Round(point.Y)})
	}
	return k, err
}

// attributesNotIntroduced returns the attributes whose concepts p does not hold.
func attributesNotIntroduced(p *Poset) Set {
	var attributes []int
	for m, c := range attributeConcepts(p) {
		if c < 0 {
			attributes = append(attributes, m)
		}
	}
	return NewSet(attributes...)
}

// objectsInConcepts returns the objects that some concept of p has.
func objectsInConcepts(p *Poset) Set {
	objects := bitset.New(uint(p.Source().Objects().Len()))
	for c := range p.Len() {
		if p.Parents(c).Len() == 0 {
			p.Concept(c).Extent().addTo(objects.Words())
		}
	}
	return FromBitSet(objects)
}

func nameMembers(names []*string, members Set, name func(int) string) {
	for i := range members.All() {
		names[i] = new(printable(name(i)))
	}
}

// addRules keeps the rarest conclusions of rules with one premise. What all objects have, and a premise that none has, tell nothing.
func (k *pageContext) addRules(p *Poset, rules iter.Seq[Rule]) {
	universal, concepts := p.Source().Closure(Set{}), attributeConcepts(p)
	for rule := range rules {
		conclusions := rule.Conclusion.Difference(universal)
		if rule.Support == 0 || conclusions.Len() == 0 {
			continue
		}
		var rarest []int32
		for m := range conclusions.All() {
			at := len(rarest)
			for at > 0 && concepts[rarest[at-1]] < concepts[m] { // concepts come by falling support
				at--
			}
			if at < maxListedConclusions {
				rarest = slices.Insert(rarest[:min(len(rarest), maxListedConclusions-1)], at, int32(m))
			}
		}
		k.Rules[int(rule.Premise.first())] = pageRule{rarest, conclusions.Len() - len(rarest)}
	}
}
