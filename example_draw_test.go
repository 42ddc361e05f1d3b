package fca_test

import (
	"fmt"
	"os"
	"strings"

	"github.com/fca/fca"
)

func ExamplePoset_WriteSVG() {
	var picture strings.Builder
	check(must(shapes().Lattice(ctx, nil)).WriteSVG(&picture, nil))
	fmt.Println(strings.Count(picture.String(), "<circle"), "concepts")
	// Output: 10 concepts
}

// This example draws one concept and its neighbours.
func ExampleDrawOptions() {
	l := must(shapes().Lattice(ctx, nil))
	right, _ := l.Find(must(l.Source().Attributes().Lookup("right angles")))
	var picture strings.Builder
	check(l.WriteSVG(&picture, &fca.DrawOptions{Center: right, Radius: 1, FullLabels: true}))
	fmt.Println(strings.Count(picture.String(), "<circle"), "concepts")
	// Output: 3 concepts
}

func ExamplePoset_WriteDOT() {
	var dot strings.Builder
	check(must(table(",a\ng,X\nh,\n").Lattice(ctx, nil)).WriteDOT(&dot, nil))
	fmt.Println(strings.Contains(dot.String(), "c0 -> c1;"))
	// Output: true
}

func ExampleStep_WriteJSON() {
	var family fca.RCF
	check(family.Add("k", table(",m\ng,X\n")))
	check(family.Relate("r", "k", "k", table(",g\ng,X\n")))
	check(must(family.Run(ctx, nil)).WriteJSON(os.Stdout))
	// Output:
	// [{"id":0,"name":"k_0","context":"k","support":1,"objects":["g"],"attributes":{"exist_r":{"relation":"r","operator":"exist","target":"k","concepts":[0]},"m":"m"},"parents":[],"children":[],"distanceToTop":0,"distanceToBottom":0}
	// ]
}

func ExampleStep_WriteDOT() {
	var dot strings.Builder
	check(must(must(fca.ReadRCFFile("testdata/pond.rcft")).Run(ctx, nil)).WriteDOT(&dot, nil))
	fmt.Println(strings.Count(dot.String(), "subgraph"), "clusters")
	// Output: 2 clusters
}
