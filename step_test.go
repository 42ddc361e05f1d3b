package fca

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// An evaluator reads an explanation and finds its objects in the original tables.
// It takes only the extents of named concepts from the steps.
type evaluator struct {
	t       *testing.T
	family  *RCF
	steps   []*Step // up to the one that explains
	text    string
	deepest int
}

var (
	quantifierPattern = regexp.MustCompile(`^(∃|∀|⊇|≡)(?:([≥>])(\d+)% )?`)
	conceptPattern    = regexp.MustCompile(`^(\w+)#(\d+)(?:@(\d+))?\)`)
)

func (e *evaluator) skip(prefix string) (found bool) {
	e.text, found = strings.CutPrefix(e.text, prefix)
	return found
}

// name reads a quoted name, or a plain one up to the next operator.
func (e *evaluator) name() string {
	if quoted, err := strconv.QuotedPrefix(e.text); err == nil && quoted[0] == '"' {
		e.skip(quoted)
		return must(strconv.Unquote(quoted))
	}
	end := 0
	for open := 0; end < len(e.text); end++ {
		switch e.text[end] {
		case '(':
			open++
		case ')':
			open--
		}
		if open < 0 || strings.HasPrefix(e.text[end:], " ⊓ ") || strings.HasPrefix(e.text[end:], ".(") {
			break
		}
	}
	name := e.text[:end]
	e.skip(name)
	return name
}

func (e *evaluator) attribute(i, depth int) []int {
	k := e.family.contexts[i].context
	found := quantifierPattern.FindStringSubmatch(e.text)
	if found == nil {
		return ints(k.Extent(must(k.Attributes().Lookup(e.name()))))
	}
	e.skip(found[0])
	q := map[string]Quantifier{"∃": Exists(), "∀": ForAll(100), "⊇": Contains(100), "≡": Equals()}[found[1]]
	if found[2] != "" {
		q.percent, q.strict = must(strconv.Atoi(found[3])), found[2] == ">"
	}
	name := e.name()
	rel := e.family.relations[slices.IndexFunc(e.family.relations, func(r relation) bool { return r.name == name && r.from == i })]
	require.True(e.t, e.skip(".("))
	extent := e.description(rel.to, depth+1)
	require.True(e.t, e.skip(")"))
	return upTo(k.Objects().Len(), func(g int) bool { return naiveHolds(q, ints(rel.pairs.rows(nil)[g]), extent) })
}

func (e *evaluator) description(i, depth int) []int {
	if found := conceptPattern.FindStringSubmatch(e.text); found != nil {
		e.skip(strings.TrimSuffix(found[0], ")"))
		step := e.steps[len(e.steps)-1]
		if found[3] != "" {
			step = e.steps[must(strconv.Atoi(found[3]))]
		}
		require.Equal(e.t, e.family.contexts[i].name, found[1])
		return ints(step.Poset(found[1]).Concept(must(strconv.Atoi(found[2]))).Extent())
	}
	e.deepest = max(e.deepest, depth)
	n := e.family.contexts[i].context.Objects().Len()
	var parts [][]int
	for more := !e.skip("⊤"); more; more = e.skip(" ⊓ ") {
		parts = append(parts, e.attribute(i, depth))
	}
	common := func(parts [][]int) []int {
		return upTo(n, func(g int) bool {
			return !slices.ContainsFunc(parts, func(part []int) bool { return !slices.Contains(part, g) })
		})
	}
	for at := range parts {
		require.NotEqual(e.t, common(parts), common(slices.Delete(slices.Clone(parts), at, at+1)), "a part is not needed")
	}
	return common(parts)
}

// requireExplanations evaluates the explanations of every stride-th attribute in the last of the steps.
func requireExplanations(t *testing.T, f *RCF, steps []*Step, stride int) {
	s := steps[len(steps)-1]
	for i, name := range f.Contexts() {
		k := s.Poset(name).Source()
		for m := 0; m < k.Attributes().Len(); m += stride {
			for depth := range 4 {
				text := s.Explain(name, m, depth)
				e := evaluator{t: t, family: f, steps: steps, text: text}
				require.Equal(t, ints(k.Extent(NewSet(m))), e.attribute(i, 0), text)
				require.Empty(t, e.text, text)
				require.LessOrEqual(t, e.deepest, depth, text)
				names := s.Explained(name, depth).Source().Attributes()
				requireSet(t, []int{m}, must(names.Lookup(names.At(m))))
				for _, other := range []string{text + ")", text[:len(text)/2], s.Explain(name, m, depth+1)} {
					if at, found := names.Index(other); found {
						require.Equal(t, other, names.At(at))
					}
				}
				if target, ok := s.Target(name, m); ok && target.Step == s.Index() {
					require.GreaterOrEqual(t, e.deepest, min(depth, 1), text)
				}
			}
		}
	}
}

func TestExplanationsSelectTheirObjects(t *testing.T) {
	forSeeds(t, 250, func(t *testing.T, rng *rand.Rand, opts *Options) {
		opts.MaxSteps = 5
		f := randomFamily(rng).rcf()
		steps, _ := collectSteps(t, f, opts)
		requireExplanations(t, f, steps[:1+rng.IntN(len(steps))], 3)
		requireExplanations(t, f, steps, 2)
	})
}

func TestExplanationsOfData(t *testing.T) {
	for file, stride := range map[string]int{"uml_device.rcft": 1, "userstories.rcft": 1, "softwares.rcft": 1, "rivers49.rcft.gz": 23} {
		f := must(ReadRCFFile(dataPath(t, "families", file)))
		requireExplanations(t, f, must(collectSteps(t, f, nil)), stride)
	}
}

func TestExplanationsKeepAwkwardNamesApart(t *testing.T) {
	names := append([]string{"a ⊓ b", "⊤", "∃r.(x)", "k#0", "x)", "(x", "Price (2)", "two\nlines", `"q"`, " pad", ""}, awkwardNames...)
	k := identityContext(len(names))
	k.attributes = newNames(names)
	var f RCF
	require.NoError(t, f.Add("k", k))
	require.NoError(t, f.Relate("is.(", "k", "k", tabulate(len(names), len(names), func(g, h int) bool { return g == h }).named("g", "g")))
	steps := must(collectSteps(t, &f, nil))
	requireExplanations(t, &f, steps, 1)
	require.Equal(t, `∃"is.(".(Price (2))`, steps[1].Explain("k", len(names)+6, 1))
}

func TestExplainedMakesOnlyTheNamesAskedFor(t *testing.T) {
	s := must(orderFamily(100).Run(t.Context(), nil))
	names := s.Explained("customers", 1).Source().Attributes()
	require.Equal(t, s.Explain("customers", names.Len()-1, 1), names.At(names.Len()-1))
	requireSet(t, []int{names.Len() - 1}, must(names.Lookup(names.At(names.Len()-1))))
	require.Error(t, errorOf(names.Lookup("∃placed.(")))
	defined := 0
	for range s.definitions.Range {
		defined++
	}
	require.Equal(t, 1, defined)
}

func TestOwnAttributeKeepsTheNameOfARelationalOne(t *testing.T) {
	var f RCF
	require.NoError(t, f.Add("k", must(New([]string{"a"}, []string{"∃r.(k#0)", "∃r.(k#0) (2)"}, []Set{NewSet(0, 1)}))))
	require.NoError(t, f.Relate("r", "k", "k", parse("a:a")))
	names := must(f.Run(t.Context(), nil)).Poset("k").Source().Attributes()
	require.Equal(t, []string{"∃r.(k#0)", "∃r.(k#0) (2)", "∃r.(k#0) (3)"}, names.all())
	requireSet(t, []int{0, 1, 2}, must(names.Lookup(names.all()...)))
}

// An overlap is two quantifiers with targets C and D, and whether C \ D, C ∩ D and D \ C have objects.
type overlap struct {
	q, p               Quantifier
	onlyC, both, onlyD bool
}

// implies tries all targets that overlap so, and all links, for one that has q of C and lacks p of D.
// Parts of up to three objects tell apart the quantifiers in ruleQuantifiers.
func (o overlap) implies() bool {
	const most = 3
	type part struct{ size, linked int }
	parts := func(filled bool) (all []part) {
		for size := range most + 1 {
			for linked := 0; linked <= size && filled == (size > 0); linked++ {
				all = append(all, part{size, linked})
			}
		}
		return all
	}
	objects := func(counts ...int) (list []int) { // so many of each part
		for at, n := range counts {
			for g := range n {
				list = append(list, at*most+g)
			}
		}
		return list
	}
	for _, a := range parts(o.onlyC) {
		for _, b := range parts(o.both) {
			for _, c := range parts(o.onlyD) {
				for outside := range most + 1 {
					links := objects(a.linked, b.linked, c.linked, outside)
					if naiveHolds(o.q, links, objects(a.size, b.size)) && !naiveHolds(o.p, links, objects(0, b.size, c.size)) {
						return false
					}
				}
			}
		}
	}
	return true
}

var ruleQuantifiers = []Quantifier{Exists(), Equals(), ForAll(0), ForAll(50), {forAllKind, 50, true}, ForAll(100),
	Contains(0), Contains(50), {containsKind, 50, true}, Contains(100)}

// A followsOracle tells whether an attribute follows from another. It remembers each kind of overlap.
type followsOracle struct{ known sync.Map }

func (f *followsOracle) follows(conclusion, premise Target) bool {
	if premise.Relation == "" || premise.Relation != conclusion.Relation {
		return false
	}
	c, d := premise.Extent, conclusion.Extent
	both := c.Intersection(d).Len()
	o := overlap{premise.Quantifier, conclusion.Quantifier, c.Len() > both, both > 0, d.Len() > both}
	answer, found := f.known.Load(o)
	if !found {
		answer = o.implies()
		f.known.Store(o, answer)
	}
	return answer.(bool)
}

// rules is Step.Rules, for a structure that asks for some support.
func (f *followsOracle) rules(s *Step, name string, premises, conclusions []int, minSupport int) []Rule {
	k := naiveOf(s.Poset(name).Source())
	targets := make([]Target, k.width)
	for m := range targets {
		targets[m], _ = s.Target(name, m)
	}
	follows := func(m, n int) bool { return m == n || f.follows(targets[m], targets[n]) }
	rules := []Rule{}
	for _, c := range k.concepts(AttributeConcepts()) {
		said := slices.DeleteFunc(slices.Clone(c.intent), func(m int) bool { return !slices.Contains(conclusions, m) })
		for _, premise := range premises {
			if len(c.extent) < max(minSupport, 1) || !slices.Equal(k.extent([]int{premise}), c.extent) {
				continue
			}
			kept := slices.DeleteFunc(slices.Clone(said), func(m int) bool {
				return follows(m, premise) || slices.ContainsFunc(said, func(n int) bool { return follows(m, n) && (n < m || !follows(n, m)) })
			})
			if len(kept) > 0 {
				rules = append(rules, Rule{NewSet(premise), NewSet(kept...), len(c.extent), 1})
			}
		}
	}
	return rules
}

// Each pair of quantifiers, in both orders, on all sets of three targets, with a source for each set of links.
func TestStepRulesForEachPairOfQuantifiers(t *testing.T) {
	const targets = 3
	var oracle followsOracle
	for _, q := range ruleQuantifiers {
		for _, p := range ruleQuantifiers {
			s := must(naiveFamily{
				contexts:   []naive{tabulate(1<<targets, 1<<targets, func(g, m int) bool { return g == m }), tabulate(targets, targets, func(g, m int) bool { return g != m })},
				structures: []Structure{AOC(), AllConcepts()},
				relations:  []naiveRelation{{0, 1, tabulate(1<<targets, targets, func(g, h int) bool { return g>>h&1 == 1 }), []Quantifier{q, p}}},
			}.rcf().Run(t.Context(), nil))
			all := span(0, s.Poset("k0").Source().Attributes().Len())
			require.Equal(t, oracle.rules(s, "k0", ints(all), ints(all), 0), slices.Collect(s.Rules("k0", all, all)), "%v and %v", q, p)
		}
	}
}

func TestStepRulesOnMoreTargetsThanAWordHolds(t *testing.T) {
	const sources, targets = 4, 7 // and 128 concepts
	var oracle followsOracle
	with(t, &fewTargets, 0)
	forSeeds(t, 3, func(t *testing.T, rng *rand.Rand, opts *Options) {
		s := must(naiveFamily{
			contexts:   []naive{tabulate(sources, sources, func(g, m int) bool { return g == m }), tabulate(targets, targets, func(g, m int) bool { return g != m })},
			structures: []Structure{ObjectConcepts(), AllConcepts()},
			relations:  []naiveRelation{{0, 1, tabulate(sources, targets, func(int, int) bool { return rng.IntN(2) == 0 }), ruleQuantifiers}},
		}.rcf().Run(t.Context(), opts))
		own, conclusions := must(s.From("k0")), randomSubset(rng, s.Poset("k0").Source().Attributes().Len())
		require.Equal(t, oracle.rules(s, "k0", ints(own), conclusions, 0), slices.AppendSeq([]Rule{}, s.Rules("k0", own, NewSet(conclusions...))))
	})
}

func TestStepRulesAgreeWithOracle(t *testing.T) {
	var oracle followsOracle
	forSeeds(t, 300, func(t *testing.T, rng *rand.Rand, opts *Options) {
		opts.MaxSteps = 4
		with(t, &fewTargets, oneOf(rng, 0, 128))
		with(t, &inclusionRoom, oneOf[int64](rng, 0, 1<<20))
		f := randomFamily(rng)
		for at := range f.relations {
			f.relations[at].quantifiers = nil
			for range 1 + rng.IntN(3) {
				f.relations[at].quantifiers = append(f.relations[at].quantifiers, oneOf(rng, ruleQuantifiers...))
			}
		}
		s, _ := f.rcf().Run(t.Context(), opts)
		for i := range f.contexts {
			name := fmt.Sprint("k", i)
			k := naiveOf(s.Poset(name).Source())
			premises, conclusions := randomSubset(rng, k.width), upTo(k.width, func(int) bool { return rng.IntN(5) > 0 })
			want := oracle.rules(s, name, premises, conclusions, f.structures[i].minSupport)
			require.Equal(t, want, slices.AppendSeq([]Rule{}, s.Rules(name, NewSet(premises...), NewSet(conclusions...))))

			requireSet(t, upTo(f.contexts[i].width, func(int) bool { return true }), must(s.From(name)))
			for _, relation := range f.rcf().Relations(name) {
				requireSet(t, upTo(k.width, func(m int) bool {
					target, _ := s.Target(name, m)
					return target.Relation == relation
				}), must(s.From(name, relation)))
			}
		}
	})
}

func TestStepNamesWhatIsUnknown(t *testing.T) {
	s := must(loop(2, []int{0}, [][2]int{{1, 0}}, Exists()).Run(t.Context(), nil))
	_, err := s.From("k0", "r1")
	require.EqualError(t, err, `fca: unknown relation "r1": those that leave "k0" are ["r0"]`)
	_, err = s.From("k1")
	require.EqualError(t, err, `fca: unknown context "k1": the family has ["k0"]`)
	require.Nil(t, s.Poset("k1"))
	for _, call := range []func(){
		func() { s.Explain("k1", 0, 1) },
		func() { s.Explained("k1", 0) },
		func() { s.Explained("k1", 2) },
		func() { s.Rules("k1", Set{}, Set{}) },
	} {
		require.PanicsWithValue(t, `fca: unknown context "k1": the family has ["k0"]`, call)
	}
	require.Panics(t, func() { s.Explain("k0", 99, 1) })
}
