package fca

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func naiveOrder(rules []Rule) []Rule {
	key := func(s Set) []int { return append(ints(s), math.MaxInt) }
	slices.SortFunc(rules, func(a, b Rule) int {
		return cmp.Or(b.Support-a.Support, slices.Compare(key(a.Premise), key(b.Premise)), slices.Compare(key(a.Conclusion), key(b.Conclusion)))
	})
	return append([]Rule{}, rules...)
}

// basis tests every set of attributes against the definition of a pseudo-intent.
func (k naive) basis() (rules []Rule) {
	for _, set := range subsets(k.intent(nil)) {
		closure := k.closure(set)
		if len(closure) > len(set) && !slices.ContainsFunc(rules, func(rule Rule) bool {
			return within(ints(rule.Premise), set) && !within(ints(rule.Conclusion), set)
		}) {
			rules = append(rules, Rule{NewSet(set...), NewSet(closure...).Difference(NewSet(set...)), len(k.extent(set)), 1})
		}
	}
	return naiveOrder(rules)
}

func naiveClosure(rules []Rule, set Set) Set {
	for _, rule := range rules {
		if within(ints(rule.Premise), ints(set)) && !within(ints(rule.Conclusion), ints(set)) {
			return naiveClosure(rules, set.Union(rule.Conclusion))
		}
	}
	return set
}

func withSupport(rules []Rule, minSupport int) []Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule Rule) bool { return rule.Support < minSupport })
}

func byConcepts(t *testing.T, k *Context, minSupport int) []Rule {
	return naiveOrder(must(execute(t.Context(), nil, func(r *run) []Rule { return basisByConcepts(r, k.crosses, minSupport, nil)(r, new(atomic.Int64)) })))
}

// byTransversals runs the other engine, which PseudoIntents does not on every context.
func byTransversals(t *testing.T, k *Context, opts *Options) []Rule {
	return naiveOrder(must(execute(t.Context(), opts, func(r *run) []Rule {
		return basisByTransversals(r, k.crosses, span(0, k.attributes.n), nil, new(atomic.Int64))
	})))
}

func forceBasisPaths(t *testing.T, rng *rand.Rand, opts *Options) {
	forceTransversalPaths(t, rng)
	with(t, &basisVectorLimit, oneOf(rng, 0, 2048))
	with(t, &raceTurn, oneOf(rng, 0, time.Millisecond))
	with(t, &fewIrreducible, oneOf(rng, 0, 0.5, 2))
	opts.Transversals = oneOf(rng, nil, shuffling)
}

func TestBasisAgreesWithOracle(t *testing.T) {
	forSeeds(t, 1000, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceBasisPaths(t, rng, opts)
		naive := randomNaive(rng, randomSize(rng, 30), rng.IntN(10))
		if rng.IntN(2) == 0 {
			naive = tabulate(len(naive.rows), naive.width, func(int, int) bool { return rng.IntN(2) == 0 })
		}
		want, k, minSupport := naive.basis(), naive.context(), rng.IntN(4)
		require.Equal(t, want, must(k.Basis(t.Context(), opts)))
		require.Equal(t, want, naiveOrder(must(collect(k.PseudoIntents(t.Context(), opts)))))
		require.Equal(t, want, byTransversals(t, k, opts))
		require.Equal(t, withSupport(want, minSupport), byConcepts(t, k, minSupport))
	})
}

func TestBasisEnginesAgreeAcrossWordEdges(t *testing.T) {
	forSeeds(t, 25, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceBasisPaths(t, rng, opts)
		// Few rows, as the transversals of wide ones multiply with each.
		naive := randomNaive(rng, 2+rng.IntN(5), oneOf(rng, 63, 64, 65, 130))
		k := naive.context()
		want := byConcepts(t, k, 0)
		require.Equal(t, want, byTransversals(t, k, opts))
		require.Equal(t, want, naiveOrder(must(collect(k.PseudoIntents(t.Context(), opts)))))
		require.Equal(t, want, must(k.Basis(t.Context(), opts)))
		require.Equal(t, withSupport(want, 1), byConcepts(t, k, 1))
		closure := ClosureUnder(want)
		for range 30 {
			set := randomSubset(rng, naive.width)
			requireSet(t, naive.closure(set), closure(NewSet(set...)))
		}
	})
}

// These have enough rules and rows for workers to wait for each other, and for the transversals to get smaller tables.
func TestBasisEnginesAgreeOnLargerContexts(t *testing.T) {
	forSeeds(t, 6, func(t *testing.T, rng *rand.Rand, opts *Options) {
		k := oneOf(rng, typedContext(100+rng.IntN(100), 6, 4, 0.3, rng.IntN(2) == 0), denseContext(1500, 14, 0.3), sparseContext(40, 70, 4))
		want := byTransversals(t, k, opts)
		require.Equal(t, want, naiveOrder(must(execute(t.Context(), opts, func(r *run) []Rule {
			return basisByConcepts(r, k.crosses, 0, nil)(r, new(atomic.Int64))
		}))))
		require.Equal(t, want, naiveOrder(must(collect(k.PseudoIntents(t.Context(), opts)))))
	})
}

func TestPseudoIntentsOfBazinsExample(t *testing.T) {
	k := parse(bazin)
	rulesWith := func(enumerator Enumerator) (rules []string) {
		for _, rule := range must(collect(k.PseudoIntents(t.Context(), &Options{Transversals: enumerator}))) {
			rules = append(rules, strings.Join(k.Attributes().Of(rule.Premise), "")+"→"+strings.Join(k.Attributes().Of(rule.Conclusion), ""))
		}
		return rules
	}
	want := []string{"ac→bd", "bc→d", "be→d", "de→b", "bcde→a"}
	lexicographic := reordering(func(sets []Set) { inOrder(sets) })
	require.ElementsMatch(t, want, rulesWith(nil))
	require.ElementsMatch(t, want, rulesWith(lexicographic))

	// Every descent starts from a transversal that the enumerator gave, so one that gives none finds no rule.
	require.Empty(t, rulesWith(func(context.Context, []Set, *Options) (iter.Seq[Set], func() error) {
		return slices.Values([]Set{}), func() error { return nil }
	}))
}

func TestBasisWorkedValues(t *testing.T) {
	k := parse("g1:ab g2:ac")
	require.Equal(t, []Rule{{Set{}, letters(k, "a"), 2, 1}}, must(k.Basis(t.Context(), nil)))
	for workers := 1; workers <= 2; workers++ {
		require.Empty(t, must(contranominalContext(60).Basis(t.Context(), &Options{Workers: workers})))
	}

	k = parse("g1:a g2:ab g3:c") // the example in the comments of both engines
	want := []Rule{{letters(k, "b"), letters(k, "a"), 1, 1}, {letters(k, "ac"), letters(k, "b"), 0, 1}}
	require.Equal(t, want, byConcepts(t, k, 0))
	require.Equal(t, want, naiveOrder(must(collect(k.PseudoIntents(t.Context(), nil)))))

	k = parse("g1:ab g2:ab g3:b")
	require.Equal(t, []Rule{{Set{}, letters(k, "b"), 3, 1}}, must(k.AssociationRules(t.Context(), 3, 1, nil)))
	require.Len(t, must(k.AssociationRules(t.Context(), 2, 2.0/3, nil)), 2)
	require.ErrorContains(t, errorOf(k.AssociationRules(t.Context(), 2, 80, nil)), "not a fraction")
}

func TestEnumeratorErrorsAreWrapped(t *testing.T) {
	opts := &Options{Transversals: func(context.Context, []Set, *Options) (iter.Seq[Set], func() error) {
		return slices.Values([]Set{}), func() error { return errBroken }
	}}
	k := contranominalContext(60)
	for _, err := range []error{
		errorOf(k.Basis(t.Context(), opts)),
		errorOf(collect(k.PseudoIntents(t.Context(), opts))),
		errorOf(collect(parse(bazin).PseudoIntents(t.Context(), opts))),
		errorOf(collect(k.MinimalGenerators(t.Context(), NewSet(1), opts))),
	} {
		require.ErrorIs(t, err, errBroken)
		require.ErrorContains(t, err, "Options.Transversals")
	}
}

func TestAssociationRulesAgreeWithOracle(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceSearchPaths(t, rng)
		forceBasisPaths(t, rng, opts)
		k, minSupport, tenths := randomNaive(rng, randomSize(rng, 40), rng.IntN(9)), rng.IntN(4), rng.IntN(11)
		want, concepts := withSupport(k.basis(), minSupport), k.concepts(Iceberg(minSupport))
		for c, parents := range naiveParents(concepts) {
			for _, p := range parents {
				if both, premise := len(concepts[c].extent), len(concepts[p].extent); 10*both >= tenths*premise {
					from := NewSet(concepts[p].intent...)
					want = append(want, Rule{from, NewSet(concepts[c].intent...).Difference(from), both, float64(both) / float64(premise)})
				}
			}
		}
		require.Equal(t, naiveOrder(want), must(k.context().AssociationRules(t.Context(), minSupport, float64(tenths)/10, opts)))
	})
}

func TestMinimalGeneratorsAgreeWithOracle(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, opts *Options) {
		opts.Transversals = oneOf(rng, nil, shuffling)
		k := randomNaive(rng, randomSize(rng, 70), rng.IntN(10))
		set := randomSubset(rng, k.width)
		want := minimalSubsets(k.closure(set), func(subset []int) bool { return slices.Equal(k.extent(subset), k.extent(set)) })
		require.Equal(t, want, inOrder(must(collect(k.context().MinimalGenerators(t.Context(), NewSet(set...), opts)))))
	})
}

func TestClosureUnderAgreesWithOracle(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, _ *Options) {
		width, spread := 1+randomSize(rng, 200), oneOf(rng, 1, 1, 10_000_000)
		draw := func(most int) Set {
			members := make([]int, rng.IntN(most+1))
			for at := range members {
				members[at] = rng.IntN(width) * spread
			}
			return NewSet(members...)
		}
		rules := make([]Rule, randomSize(rng, 200))
		for i := range rules {
			rules[i] = Rule{Premise: draw(5), Conclusion: draw(2)}
		}
		closure := ClosureUnder(rules)
		for range 10 {
			set := draw(20).Union(NewSet(oneOf(rng, 0, 777)))
			require.Equal(t, naiveClosure(rules, set), closure(set))
		}
	})

	chain := make([]Rule, 100_000)
	for i := range chain {
		chain[i] = Rule{Premise: NewSet(0, len(chain)-i), Conclusion: NewSet(len(chain) - i + 1)}
	}
	require.Equal(t, span(0, len(chain)+2), ClosureUnder(chain)(NewSet(0, 1)))

	for i := range chain {
		chain[i].Premise = NewSet(0)
	}
	require.Equal(t, len(chain)+1, ClosureUnder(chain)(NewSet(0)).Len())
}

func TestWriteRules(t *testing.T) {
	names := append([]string{"a, b", "→", "two\nlines"}, awkwardNames...)
	k := must(New(nil, names, nil))
	rules := []Rule{{Set{}, NewSet(0, 1), 3, 1}, {NewSet(9), span(0, 9), 2, 2.0 / 3}}
	write := func(rules []Rule, f Format) string {
		requireWriteErrors(t, func(w io.Writer) error { return k.WriteRules(w, rules, f) })
		var text strings.Builder
		require.NoError(t, k.WriteRules(&text, rules, f))
		return text.String()
	}
	const first = `"a, b", "→"`
	require.Equal(t, "{} → "+first+"  [support 3]\n=1+1 → "+first+`, "two\nlines", a "b", x|y, a<b&c, {c}, C#, back\slash  [support 2, confidence 0.6667]`+"\n",
		write(rules, Text))

	table := must(csv.NewReader(strings.NewReader(write(rules, CSV))).ReadAll())
	require.Equal(t, [][]string{{"premise", "conclusion", "support", "confidence"}, {"", first, "3", "1"}}, table[:2])
	require.Equal(t, "'=1+1", table[2][0])

	var parsed []struct {
		Premise, Conclusion []string
		Confidence          float64
	}
	require.NoError(t, json.Unmarshal([]byte(write(rules, JSON)), &parsed))
	require.Equal(t, []any{[]string{}, names[:9], 2.0 / 3}, []any{parsed[0].Premise, parsed[1].Conclusion, parsed[1].Confidence})
	require.Equal(t, "[]\n", write(nil, JSON))
	require.ErrorContains(t, k.WriteRules(io.Discard, rules, CXT), `unknown format "cxt"`)
}

func TestBasesOfData(t *testing.T) {
	forData(t, "contexts", func(t *testing.T, path string, want expectation) {
		if want.count("basis") < 0 || want["file"] == "chess.dat.gz" || !longTests && want.count("basis") > 1600 {
			t.Skip("no basis is known, or it is left to the benchmarks")
		}
		k := must(ReadFile(path))
		rules := must(k.Basis(t.Context(), nil))
		require.Len(t, rules, want.count("basis"))
		if want["file"] == "zoo.dat.gz" || want["file"] == "spect.dat.gz" {
			require.Equal(t, rules, naiveOrder(must(collect(k.PseudoIntents(t.Context(), nil)))))
		}
	})
}
