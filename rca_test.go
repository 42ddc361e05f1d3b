package fca

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// A naiveFamily is the oracle's form of an RCF. Context i is named "ki", and relation j "rj".
type naiveFamily struct {
	contexts   []naive
	structures []Structure
	relations  []naiveRelation
	cumulative bool
}

type naiveRelation struct {
	from, to    int
	links       naive
	quantifiers []Quantifier
}

func naiveHolds(q Quantifier, linked, extent []int) bool {
	h := len(slices.DeleteFunc(slices.Clone(linked), func(o int) bool { return !slices.Contains(extent, o) }))
	whole := len(linked)
	switch q.kind {
	case existsKind:
		return h > 0
	case equalsKind:
		return h > 0 && slices.Equal(linked, extent)
	case containsKind:
		whole = len(extent)
	}
	return h > 0 && (100*h > q.percent*whole || 100*h == q.percent*whole && !q.strict)
}

// column returns the objects that have a relational attribute.
func (r naiveRelation) column(q Quantifier, extent []int) []int {
	return upTo(len(r.links.rows), func(g int) bool { return naiveHolds(q, r.links.intent([]int{g}), extent) })
}

func sortExtents(extents [][]int) [][]int {
	slices.SortFunc(extents, func(a, b []int) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return slices.Compare(a, b)
	})
	return slices.CompactFunc(extents, slices.Equal)
}

// steps returns the contexts of each step up to the last or to maxSteps, and the period: 1 if it settles.
func (f naiveFamily) steps(maxSteps int) (steps [][]naive, period int) {
	targets := make([][][]int, len(f.contexts))
	var history []string
	for len(steps) <= maxSteps {
		scaled := make([]naive, len(f.contexts))
		for i, k := range f.contexts {
			var columns [][]int
			for m := range k.width {
				columns = append(columns, k.extent([]int{m}))
			}
			for _, r := range f.relations {
				for _, q := range r.quantifiers {
					for _, extent := range targets[r.to] {
						if r.from == i {
							columns = append(columns, r.column(q, extent))
						}
					}
				}
			}
			scaled[i] = tabulate(len(k.rows), len(columns), func(g, m int) bool { return slices.Contains(columns[m], g) })
		}
		steps = append(steps, scaled)
		for i, k := range scaled {
			if !f.cumulative {
				targets[i] = nil
			}
			for _, c := range k.concepts(f.structures[i]) {
				targets[i] = append(targets[i], c.extent)
			}
			targets[i] = sortExtents(targets[i])
		}
		if earlier := slices.Index(history, fmt.Sprint(targets)); earlier >= 0 {
			return steps, len(history) - earlier
		}
		history = append(history, fmt.Sprint(targets))
	}
	return steps, 0
}

func (f naiveFamily) rcf() *RCF {
	family := &RCF{Cumulative: f.cumulative}
	for i, k := range f.contexts {
		must(0, family.Add(fmt.Sprint("k", i), k.context()))
		must(0, family.Use(fmt.Sprint("k", i), f.structures[i]))
	}
	for j, r := range f.relations {
		must(0, family.Relate(fmt.Sprint("r", j), fmt.Sprint("k", r.from), fmt.Sprint("k", r.to), r.links.named("g", "g"), r.quantifiers...))
	}
	return family
}

// randomFamily returns a small cyclic family or, now and then, a larger one without cycles.
func randomFamily(rng *rand.Rand) naiveFamily {
	f := naiveFamily{cumulative: rng.IntN(3) == 0}
	large := rng.IntN(8) == 0
	for range 1 + rng.IntN(3) {
		objects := rng.IntN(7)
		structure := oneOf(rng, AOC(), AOC(), AOC(), AttributeConcepts(), ObjectConcepts(), AllConcepts(), Iceberg(min(objects, 2)))
		if large {
			objects, structure = oneOf(rng, 5, 64, 65, 600), AttributeConcepts()
			if objects == 600 && len(f.contexts) > 0 { // only the first is that large, which is never a target
				objects = 0
			}
		}
		f.contexts, f.structures = append(f.contexts, randomNaive(rng, objects, rng.IntN(5))), append(f.structures, structure)
	}
	for range rng.IntN(4) {
		r := naiveRelation{from: rng.IntN(len(f.contexts)), to: rng.IntN(len(f.contexts))}
		if large && r.from >= r.to {
			continue
		}
		r.links = randomNaive(rng, len(f.contexts[r.from].rows), len(f.contexts[r.to].rows))
		if !large && rng.IntN(2) == 0 {
			r.links = tabulate(len(r.links.rows), r.links.width, func(int, int) bool { return rng.IntN(4) == 0 })
		}
		for range 1 + rng.IntN(2) {
			q := oneOf(rng, Exists(), Exists(), ForAll(100), Contains(100), Equals(), ForAll(rng.IntN(101)), ForAll(50), Contains(50),
				Contains(rng.IntN(101)), Quantifier{forAllKind, 60, true}, Quantifier{containsKind, 60, true})
			if !slices.Contains(r.quantifiers, q) {
				r.quantifiers = append(r.quantifiers, q)
			}
		}
		f.relations = append(f.relations, r)
	}
	return f
}

func collectSteps(t *testing.T, f *RCF, opts *Options) ([]*Step, error) {
	return collect(f.Steps(t.Context(), opts))
}

func TestRCAAgreesWithOracle(t *testing.T) {
	forSeeds(t, 500, func(t *testing.T, rng *rand.Rand, opts *Options) {
		opts.MaxSteps = 12
		with(t, &fewObjects, oneOf(rng, -1, 256))
		with(t, &objectsPerColumn, oneOf(rng, 0, 1000))
		f := randomFamily(rng)
		want, period := f.steps(opts.MaxSteps)
		steps, err := collectSteps(t, f.rcf(), opts)
		last, runErr := f.rcf().Run(t.Context(), opts)
		require.Equal(t, err, runErr)
		switch period {
		case 0:
			require.ErrorIs(t, err, ErrLimit)
		case 1:
			require.NoError(t, err)
			require.Zero(t, last.Period())
		default:
			require.ErrorIs(t, err, ErrOscillates)
			require.Equal(t, period, last.Period())
		}
		require.Len(t, steps, len(want))
		require.Equal(t, len(want)-1, last.Index())
		for _, s := range append(steps, last) {
			for i, k := range want[s.Index()] {
				name := fmt.Sprint("k", i)
				require.Equal(t, k, naiveOf(s.Poset(name).Source()))
				requirePoset(t, k, f.structures[i], s.Poset(name))
				for m := range k.width {
					target, ok := s.Target(name, m)
					require.Equal(t, m >= f.contexts[i].width, ok)
					if ok {
						requireTarget(t, f, steps[:s.Index()+1], k.extent([]int{m}), target)
						require.True(t, target.Step == s.Index() || s != last || period != 1 || f.cumulative)
					}
				}
			}
		}
	})
}

// Run finds the concepts of objects by their links, by the columns that change, or afresh.
func TestLargerCyclesAgreeWithTheDefinition(t *testing.T) {
	forSeeds(t, 60, func(t *testing.T, rng *rand.Rand, opts *Options) {
		q := oneOf(rng, Exists(), Exists(), ForAll(100), ForAll(50), Contains(50))
		with(t, &objectsPerColumn, oneOf(rng, 0, 1000))
		f := graphFamily(oneOf(rng, "friends", "citations", "chain", "marked-chain", "tree", "ladder"), 60+rng.IntN(80), rng.IntN(7), q)
		structure := oneOf(rng, AOC(), AOC(), AttributeConcepts(), ObjectConcepts())
		must(0, f.Use("k", structure))
		f.Depth, f.Cumulative = 1+rng.IntN(8), rng.IntN(4) == 0
		steps := must(collectSteps(t, f, opts))
		links := naiveRelation{links: naiveOf(f.Links()[0].Pairs)}
		for _, s := range append(steps, must(f.Run(t.Context(), opts))) {
			p := s.Poset("k")
			want := must(cold(p.Source()).Poset(t.Context(), structure, nil))
			require.True(t, sameSets(want.order.intents, p.order.intents) && sameSets(want.order.parents(), p.order.parents()))
			require.True(t, slices.Equal(want.order.ofObject(), p.order.ofObject()) && slices.Equal(want.order.ofAttribute(), p.order.ofAttribute()))
			for range min(10, p.Source().Attributes().Len()) {
				m := rng.IntN(p.Source().Attributes().Len())
				if target, ok := s.Target("k", m); ok {
					requireSet(t, links.column(q, ints(target.Extent)), p.Source().Extent(NewSet(m)))
					require.Equal(t, target.Extent, steps[target.Step].Poset("k").Concept(target.Concept).Extent())
				}
			}
		}
	})
}

// Scaling goes by rows or by columns, and counts in lists or in bits, depending on the shape.
func TestScalingAgreesWithOracle(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, opts *Options) {
		sources, objects, density := oneOf(rng, 3, 64, 130, 700), oneOf(rng, 1, 9, 65), oneOf(rng, 2, 5, 150)
		want := naiveRelation{links: tabulate(sources, objects, func(int, int) bool { return rng.IntN(density) == 0 })}
		rel, extents := &relation{pairs: want.links.context().crosses}, make([][]int, oneOf(rng, 5, 130))
		for at := range extents {
			share := rng.Float64()
			extents[at] = upTo(objects, func(int) bool { return rng.Float64() < share })
		}
		var targets matrix
		for _, extent := range sortExtents(extents) {
			targets = append(targets, NewSet(extent...))
		}
		q := oneOf(rng, append(ruleQuantifiers, ForAll(rng.IntN(101)), Contains(rng.IntN(101)))...)
		columns := must(execute(t.Context(), opts, func(r *run) matrix { return rel.columns(r, q, targets) }))
		for range 4 {
			at := rng.IntN(len(targets))
			requireSet(t, want.column(q, ints(targets[at])), columns[at])
		}
	})
}

func TestFewObjectsAgreeWithOracle(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, rng *rand.Rand, opts *Options) {
		k := randomNaive(rng, oneOf(rng, 0, 1, 8, 64, 65), oneOf(rng, 0, 3, 64, 130))
		source := k.context()
		o := must(execute(t.Context(), opts, func(r *run) *order { return aocOfFewObjects(r, source.crosses) }))
		requirePoset(t, k, AOC(), &Poset{source, AOC(), o})
	})
}

func TestAnalysisThatKeepsGrowingIsRefusedEarly(t *testing.T) {
	_, err := graphFamily("friends", 1000, 5).Run(t.Context(), &Options{MaxBytes: 8 << 20})
	require.ErrorIs(t, err, ErrLimit)
	require.Regexp(t, `this is step \d+: try an RCF.Depth below that`, err.Error())
}

// requireTarget checks that a target makes the column, and points to the latest step that has it.
func requireTarget(t *testing.T, f naiveFamily, steps []*Step, column []int, target Target) {
	r := f.relations[target.Relation[1]-'0']
	require.Equal(t, fmt.Sprint("k", r.to), target.Context)
	require.Equal(t, column, r.column(target.Quantifier, ints(target.Extent)))
	require.Equal(t, target.Extent, steps[target.Step].Poset(target.Context).Concept(target.Concept).Extent())
	for _, later := range steps[target.Step+1:] {
		for p, c := later.Poset(target.Context), 0; c < p.Len(); c++ {
			require.False(t, target.Extent.Equal(p.Concept(c).Extent()))
		}
	}
}

// loop returns a family of one context, with one attribute and a relation to itself.
func loop(objects int, haveM []int, links [][2]int, q Quantifier) *RCF {
	k := tabulate(objects, 1, func(g, _ int) bool { return slices.Contains(haveM, g) })
	r := tabulate(objects, objects, func(g, h int) bool { return slices.Contains(links, [2]int{g, h}) })
	return naiveFamily{contexts: []naive{k}, structures: []Structure{AOC()}, relations: []naiveRelation{{0, 0, r, []Quantifier{q}}}}.rcf()
}

func TestRCAWorkedValues(t *testing.T) {
	for _, c := range []struct {
		family *RCF
		counts []int
		period int
	}{
		{loop(2, []int{0}, [][2]int{{1, 0}}, Exists()), []int{2, 2, 3, 3}, 0},
		{loop(3, []int{2}, [][2]int{{0, 2}, {1, 0}}, Exists()), []int{2, 3, 3, 4, 4}, 0},
		{loop(2, []int{1}, [][2]int{{0, 0}, {0, 1}}, ForAll(100)), []int{2, 3, 3, 3}, 2},
		{loop(4, []int{0, 1, 3}, [][2]int{{0, 2}, {1, 3}, {2, 1}, {3, 0}}, Exists()), []int{2, 4, 8, 12, 12, 12, 12, 12}, 4},
	} {
		steps, err := collectSteps(t, c.family, nil)
		var counts []int
		for _, s := range steps {
			counts = append(counts, s.Poset("k0").Len())
		}
		require.Equal(t, c.counts, counts)
		require.Equal(t, c.period, steps[len(steps)-1].Period())
		require.Equal(t, c.period > 0, err != nil)
	}

	f := loop(3, []int{2}, [][2]int{{0, 2}, {1, 0}}, Exists())
	f.Cumulative = true
	require.Equal(t, 5, must(f.Run(t.Context(), nil)).Poset("k0").Len())
}

func TestLongPeriod(t *testing.T) {
	var links [][2]int
	var haveM []int
	for _, length := range []int{4, 5, 7, 9} {
		first := len(links)
		for i := range length {
			links = append(links, [2]int{first + i, first + (i+1)%length})
			if i > 0 {
				haveM = append(haveM, first+i)
			}
		}
	}
	f := loop(25, haveM, links, Exists())
	last, err := f.Run(t.Context(), nil)
	require.ErrorIs(t, err, ErrOscillates)
	require.Equal(t, 1260, last.Period())

	last, err = f.Run(t.Context(), &Options{MaxSteps: 100})
	require.ErrorIs(t, err, ErrLimit)
	require.ErrorContains(t, err, "RCF.Depth")
	require.Equal(t, 100, last.Index())
}

func TestDepthAgreesWithOracle(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, rng *rand.Rand, opts *Options) {
		f := randomFamily(rng)
		family := f.rcf()
		family.Depth = 1 + rng.IntN(5)
		opts.MaxSteps = family.Depth
		want, period := f.steps(family.Depth)
		for period > 1 && len(want) <= family.Depth { // it goes on as it did a period earlier
			want = append(want, want[len(want)-period])
		}
		steps := must(collectSteps(t, family, opts))
		last := must(family.Run(t.Context(), opts))
		require.Len(t, steps, len(want))
		require.Equal(t, len(want)-1, last.Index())
		for i, k := range want[last.Index()] {
			require.Equal(t, k, naiveOf(last.Poset(fmt.Sprint("k", i)).Source()))
		}
	})
}

func TestDepthOfAnAnalysisThatOscillates(t *testing.T) {
	f := loop(2, []int{1}, [][2]int{{0, 0}, {0, 1}}, ForAll(100))
	_, err := f.Run(t.Context(), nil)
	require.ErrorContains(t, err, "RCF.Depth")

	f.Depth = 9
	last := must(f.Run(t.Context(), nil))
	require.Equal(t, []int{9, 0}, []int{last.Index(), last.Period()})
	_, err = f.Run(t.Context(), &Options{MaxSteps: 8})
	require.ErrorIs(t, err, ErrLimit)

	f.Depth = -1
	_, err = f.Run(t.Context(), nil)
	require.EqualError(t, err, "fca: RCF.Depth is -1, but it cannot be negative")
}

func TestRelate(t *testing.T) {
	var f RCF
	require.NoError(t, f.Add("sites", parse("x: y: z:")))
	require.NoError(t, f.Add("taxa", parse("a:1 b:2 c:2")))
	require.NoError(t, f.Relate("has", "sites", "taxa", parse("z:c x:bc")))
	steps, stepsErr := f.Steps(t.Context(), nil)
	require.NoError(t, f.Relate("has", "sites", "taxa", parse("x:bc y: z:c"), Contains(100), Exists()))
	require.NoError(t, f.Relate("has", "taxa", "taxa", parse("")))

	for want, err := range map[string]error{
		`there is a context "sites" already`:        f.Add("sites", parse("")),
		`a context needs a name`:                    f.Add("", parse("")),
		`context "k" is nil`:                        f.Add("k", nil),
		`unknown context "site": the family has`:    f.Use("site", AOC()),
		`relation "r": unknown context "taxon"`:     f.Relate("r", "sites", "taxon", parse("")),
		`"w" is not an object of "sites"`:           f.Relate("r", "sites", "taxa", parse("w:a")),
		`"d" is not an object of "taxa"`:            f.Relate("r", "sites", "taxa", parse("x:d")),
		`relation "has" already, with other links`:  f.Relate("has", "sites", "taxa", parse("x:a")),
		`percentage of ∀≥101% is not between 0 and`: f.Relate("r", "sites", "taxa", parse("x:a"), ForAll(101)),
	} {
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, []string{"sites", "taxa"}, f.Contexts())
	require.Equal(t, []string{"has"}, f.Relations())

	last := must(f.Run(t.Context(), nil))
	k := last.Poset("sites").Source()
	require.Equal(t, []string{"∃has.(taxa#0)", "⊇has.(taxa#0)"}, k.Attributes().Of(k.Intent(NewSet(0))))
	require.Equal(t, []string{"∃has.(taxa#0)"}, k.Attributes().Of(k.Intent(NewSet(2))))
	require.Nil(t, last.Poset("site"))

	early := slices.Collect(steps)
	require.NoError(t, stepsErr())
	require.Equal(t, 2, early[len(early)-1].Poset("sites").Source().Attributes().Len(), "later changes are not seen")
}

func TestFamilyGivesBackItsParts(t *testing.T) {
	var f RCF
	sites := parse("x: y: z:")
	require.NoError(t, f.Add("sites", sites))
	require.NoError(t, f.Add("taxa", parse("a:1 b:2 c:2")))
	require.NoError(t, f.Relate("has", "sites", "taxa", parse("z:c x:cb"), ForAll(60), Exists()))
	require.Same(t, sites, f.Context("sites"))
	require.Nil(t, f.Context("site"))

	f.Links()[0].Quantifiers[0] = Equals() // changes only a copy
	require.Len(t, f.Links(), 1)
	link := f.Links()[0]
	require.Equal(t, Link{"has", "sites", "taxa", link.Pairs, []Quantifier{ForAll(60), Exists()}}, link)
	requireSameContext(t, must(New([]string{"x", "y", "z"}, []string{"a", "b", "c"}, []Set{NewSet(1, 2), {}, NewSet(2)})), link.Pairs)
}

func TestFamiliesOfData(t *testing.T) {
	runs := map[string]*Step{}
	forData(t, "families", func(t *testing.T, path string, want expectation) {
		for _, prefix := range []string{"", "cumulative_"} {
			key := path + want["structure"] + prefix
			if runs[key] == nil {
				f := must(ReadRCFFile(path))
				f.Cumulative = prefix != ""
				for _, name := range f.Contexts() {
					require.NoError(t, f.Use(name, map[string]Structure{"aoc": AOC(), "lattice": AllConcepts()}[want["structure"]]))
				}
				runs[key] = must(f.Run(t.Context(), nil))
			}
			p := runs[key].Poset(want["context"])
			require.Equal(t, []int{want.count("objects"), want.count(prefix + "concepts"), want.count(prefix + "covers")},
				[]int{p.Source().Objects().Len(), p.Len(), countCovers(p)})
		}
	})
}

func sameSets(a, b setList) bool {
	return a.len() == b.len() && len(upTo(a.len(), func(i int) bool { return a.at(i) != b.at(i) })) == 0
}
