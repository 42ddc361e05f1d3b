package fca_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/fca/fca"
)

func ExampleContext_Basis() {
	k := shapes()
	check(k.WriteRules(os.Stdout, must(k.Basis(ctx, nil)), fca.Text))
	// Output:
	// parallel sides → four sides  [support 4]
	// equal sides → symmetric  [support 3]
	// four sides, equal sides, symmetric → parallel sides  [support 2]
	// right angles → four sides, parallel sides, symmetric  [support 2]
}

func ExampleContext_PseudoIntents() {
	rules, rulesErr := shapes().PseudoIntents(ctx, nil)
	n := 0
	for range rules {
		n++
	}
	fmt.Println(n, rulesErr())
	// Output: 4 <nil>
}

func ExampleContext_AssociationRules() {
	k := shapes()
	check(k.WriteRules(os.Stdout, must(k.AssociationRules(ctx, 4, 0.8, nil))[2:], fca.Text))
	// Output:
	// four sides → parallel sides  [support 4, confidence 0.8]
	// four sides → symmetric  [support 4, confidence 0.8]
	// parallel sides → four sides  [support 4]
	// symmetric → four sides  [support 4, confidence 0.8]
}

func ExampleContext_WriteRules() {
	k := shapes()
	rules := must(k.Basis(ctx, nil))[:1]
	check(k.WriteRules(os.Stdout, rules, fca.CSV))
	check(k.WriteRules(os.Stdout, rules, fca.JSON))
	// Output:
	// premise,conclusion,support,confidence
	// parallel sides,four sides,4,1
	// [{"premise":["parallel sides"],"conclusion":["four sides"],"support":4,"confidence":1}
	// ]
}

func ExampleClosureUnder() {
	closure := fca.ClosureUnder([]fca.Rule{
		{Premise: fca.NewSet(0), Conclusion: fca.NewSet(1)},
		{Premise: fca.NewSet(1, 2), Conclusion: fca.NewSet(3)},
	})
	fmt.Println(closure(fca.NewSet(0)), closure(fca.NewSet(0, 2)))
	// Output: {0, 1} {0, 1, 2, 3}
}

func ExampleContext_MinimalGenerators() {
	k := shapes()
	square := k.Intent(must(k.Objects().Lookup("square")))
	generators, generatorsErr := k.MinimalGenerators(ctx, square, nil)
	for generator := range generators {
		fmt.Printf("%q\n", k.Attributes().Of(generator))
	}
	check(generatorsErr())
	// Output: ["equal sides" "right angles"]
}

func ExampleMinimalTransversals() {
	edges := []fca.Set{fca.NewSet(0, 2, 4), fca.NewSet(1, 2, 4), fca.NewSet(2, 3, 4)}
	transversals, transversalsErr := fca.MinimalTransversals(ctx, edges, nil)
	for t := range transversals {
		fmt.Println(t)
	}
	check(transversalsErr())
	// Unordered output:
	// {2}
	// {4}
	// {0, 1, 3}
}

// berge is Berge multiplication: it extends the transversals of the edges so far to meet one more,
// and keeps the minimal ones.
func berge(ctx context.Context, edges []fca.Set, _ *fca.Options) (iter.Seq[fca.Set], func() error) {
	transversals := []fca.Set{{}}
	for _, edge := range edges {
		var extended []fca.Set
		for _, t := range transversals {
			for v := range edge.All() {
				extended = append(extended, t.Union(fca.NewSet(v)))
			}
		}
		slices.SortFunc(extended, func(s, t fca.Set) int { return s.Len() - t.Len() })
		transversals = nil
		for _, t := range extended {
			if ctx.Err() == nil && !slices.ContainsFunc(transversals, func(s fca.Set) bool { return s.SubsetOf(t) }) {
				transversals = append(transversals, t)
			}
		}
	}
	return slices.Values(transversals), ctx.Err
}

// This example plugs in Berge multiplication.
func ExampleEnumerator() {
	k := shapes()
	rules, rulesErr := k.PseudoIntents(ctx, &fca.Options{Transversals: berge})
	for rule := range rules {
		fmt.Printf("%q\n", k.Attributes().Of(rule.Premise))
	}
	check(rulesErr())
	// Unordered output:
	// ["parallel sides"]
	// ["equal sides"]
	// ["right angles"]
	// ["four sides" "equal sides" "symmetric"]
}
