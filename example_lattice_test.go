package fca_test

import (
	"fmt"

	"github.com/fca/fca"
)

// shapes returns six plane figures and five of their properties.
func shapes() *fca.Context { return must(fca.ReadFile("testdata/shapes.csv")) }

func ExampleLattice() {
	k := shapes()
	l := must(k.Lattice(ctx, nil))
	equal, _ := l.Find(must(k.Attributes().Lookup("equal sides")))
	right, _ := l.Find(must(k.Attributes().Lookup("right angles")))
	fmt.Println(l.Len(), "concepts")
	fmt.Println("meet:", k.Objects().Of(l.Concept(l.Meet(equal, right)).Extent()))
	fmt.Println("join:", k.Attributes().Of(l.Concept(l.Join(equal, right)).Intent()))
	// Output:
	// 10 concepts
	// meet: [square]
	// join: [symmetric]
}

func ExampleLattice_Stability() {
	l := must(table(",a,b\ng1,X,\ng2,X,\ng3,,X\n").Lattice(ctx, nil))
	fmt.Println(l.Stability(1))
	// Output: 0.75 -2
}

func ExampleIceberg() {
	p := must(shapes().Poset(ctx, fca.Iceberg(4), nil))
	for i := range p.Len() {
		fmt.Printf("%d %q\n", p.Concept(i).Support(), p.Source().Attributes().Of(p.Concept(i).Intent()))
	}
	// Output:
	// 6 []
	// 5 ["four sides"]
	// 5 ["symmetric"]
	// 4 ["four sides" "parallel sides"]
	// 4 ["four sides" "symmetric"]
}

func ExampleContext_Concepts() {
	concepts, conceptsErr := shapes().Concepts(ctx, 2, nil)
	longest := 0
	for c := range concepts {
		longest = max(longest, c.Intent().Len())
	}
	check(conceptsErr())
	fmt.Println("two shapes share at most", longest, "properties")
	// Output: two shapes share at most 4 properties
}

func ExampleContext_CountConcepts() {
	fmt.Println(shapes().CountConcepts(ctx, 0, nil))
	// Output: 10 <nil>
}

func ExampleContext_Neighbors() {
	k := shapes()
	above, below := k.Neighbors(must(k.Attributes().Lookup("equal sides")))
	fmt.Println(k.Attributes().Of(above[0].Intent()), k.Objects().Of(below[0].Extent()))
	// Output: [symmetric] [square rhombus]
}
