package fca_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
	"github.com/fca/fca"
)

// must keeps the examples short. A program would handle the error.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// animals returns the table of the package's documentation.
func animals() *fca.Context { return must(fca.ReadFile("testdata/animals.cxt")) }

func ExampleSet() {
	s, t := fca.NewSet(5, 1, 3), fca.NewSet(3, 1_000_000)
	fmt.Println(s.Union(t), s.Intersection(t), s.Difference(t))
	fmt.Println(s.Len(), s.Has(3), s.SubsetOf(t), s.Equal(fca.NewSet(1, 3, 5)))
	// Output:
	// {1, 3, 5, 1000000} {3} {1, 5}
	// 3 true false true
}

func ExampleFromBitSet() {
	s := fca.FromBitSet(bitset.New(100).Set(2).Set(70))
	fmt.Println(s, s.BitSet().Count())
	// Output: {2, 70} 2
}

func ExampleNames() {
	names := animals().Attributes()
	s := must(names.Lookup("hunts", "flies"))
	fmt.Println(names.Len(), names.At(1), s, names.Of(s))
	// Output: 3 swims {0, 2} [flies hunts]
}

func ExampleContext() {
	k := animals()
	flyers := k.Extent(must(k.Attributes().Lookup("flies")))
	fmt.Println(k.Objects().Of(flyers))
	shared := k.Intent(must(k.Objects().Lookup("duck", "otter")))
	fmt.Println(k.Attributes().Of(shared))
	// Output:
	// [duck owl swan]
	// [swims]
}

func ExampleNew() {
	k := must(fca.New([]string{"square", "rhombus"}, []string{"equal sides", "right angles"},
		[]fca.Set{fca.NewSet(0, 1), fca.NewSet(0)}))
	fmt.Printf("%q\n", k.Attributes().Of(k.Closure(fca.NewSet(1))))
	// Output: ["equal sides" "right angles"]
}

func ExampleFromPairs() {
	k := fca.FromPairs(maps.All(map[string]string{"duck": "bird", "owl": "bird", "otter": "mammal"}))
	fmt.Println(k.Objects().Len(), "objects,", k.Attributes().Len(), "attributes")
	// Output: 3 objects, 2 attributes
}

func ExampleRead() {
	_, err := fca.Read(strings.NewReader("name;flies\nduck;yes\nhen;hardly\n"), fca.CSV)
	fmt.Println(err)
	// Output: fca: line 3: "hardly" in column "flies" is neither a cross nor blank, yes nor no; read a table of values with ReadTable, and lists of items as Baskets
}

func ExampleRead_json() {
	k := must(fca.Read(strings.NewReader(`[{"ObjNames": ["duck", "owl"], "Params": {"AttrNames": ["flies", "swims"]}},
		{"Data": [{"Inds": [0, 1]}, {"Inds": [0]}]}]`), fca.JSON)) // as FCApy writes it
	check(k.Write(os.Stdout, fca.JSON)) // as conexp-clj does
	// Output:
	// {"objects":["duck","owl"],"attributes":["flies","swims"],"incidence":[["duck","flies"],["duck","swims"],
	// ["owl","flies"]]}
}

func ExampleReadFile() {
	k := must(fca.ReadFile("testdata/animals.cxt"))
	check(k.Write(os.Stdout, fca.CSV))
	// Output:
	// ,flies,swims,hunts
	// duck,1,1,0
	// owl,1,0,1
	// otter,0,1,1
	// swan,1,1,0
}

func ExampleFormat() {
	var packed strings.Builder
	check(animals().Write(&packed, fca.CXT+".gz"))
	k := must(fca.Read(strings.NewReader(packed.String()), fca.CXT+".gz"))
	fmt.Println(k.Objects().At(2))
	// Output: otter
}

func ExampleContext_Select() {
	k := animals()
	part := k.Select(must(k.Objects().Lookup("owl", "otter")), must(k.Attributes().Lookup("flies", "hunts")))
	check(part.Transpose().Write(os.Stdout, fca.CSV))
	// Output:
	// ,owl,otter
	// flies,1,0
	// hunts,1,1
}

func ExampleContext_Reduce() {
	k := must(fca.Read(strings.NewReader(",a,b,c\ng,1,1,0\nsame as g,1,1,0\nh,1,0,1\nwhat g and h share,1,0,0\n"), fca.CSV))
	fmt.Println(k.Clarify().Objects().Len())
	check(k.Reduce().Write(os.Stdout, fca.CSV))
	// Output:
	// 3
	// ,b,c
	// g,1,0
	// h,0,1
}

func ExampleContext_Appose() {
	fur := must(fca.Read(strings.NewReader(",fur\notter,X\nswan,\nowl,\nduck,\n"), fca.CSV))
	k := must(animals().Appose(fur))
	fmt.Println(k.Attributes().Of(k.Closure(must(k.Attributes().Lookup("fur")))))
	// Output: [swims hunts fur]
}

var ctx = context.Background()

func ExampleAOCPoset() {
	k := animals()
	p := must(k.AOCPoset(ctx, nil))
	for i := range p.Len() {
		objects, attributes := p.Introduces(i)
		fmt.Println(i, k.Attributes().Of(attributes), k.Objects().Of(objects), "below", p.Parents(i))
	}
	fmt.Println(p.ObjectConcept(1), p.AttributeConcept(2))
	// Output:
	// 0 [flies] [] below {}
	// 1 [swims] [] below {}
	// 2 [] [duck swan] below {0, 1}
	// 3 [hunts] [] below {}
	// 4 [] [owl] below {0, 3}
	// 5 [] [otter] below {1, 3}
	// 4 3
}

func ExampleConcept() {
	k := animals()
	p := must(k.AOCPoset(ctx, nil))
	if i, ok := p.Find(must(k.Attributes().Lookup("flies", "swims"))); ok {
		c := p.Concept(i)
		fmt.Println(c.Support(), k.Objects().Of(c.Extent()), k.Attributes().Of(c.Intent()))
	}
	// Output: 2 [duck swan] [flies swims]
}

func ExampleStructure() {
	for _, s := range []fca.Structure{fca.AOC(), fca.AttributeConcepts(), fca.ObjectConcepts()} {
		fmt.Println(must(animals().Poset(ctx, s, nil)).Len())
	}
	// Output:
	// 6
	// 3
	// 3
}

func ExamplePoset() {
	p := must(animals().Poset(ctx, fca.AOC(), nil))
	for child := range p.Children(0).All() {
		fmt.Println(p.Source().Attributes().Of(p.Concept(child).Intent()))
	}
	// Output:
	// [flies swims]
	// [flies hunts]
}

func ExampleRule() {
	k := must(fca.New([]string{"square", "rhombus", "kite"}, []string{"square", "equilateral", "symmetric"},
		[]fca.Set{fca.NewSet(0, 1, 2), fca.NewSet(1, 2), fca.NewSet(2)}))
	for rule := range must(k.AOCPoset(ctx, nil)).Rules() {
		fmt.Println(rule.Support, k.Attributes().Of(rule.Premise), "→", k.Attributes().Of(rule.Conclusion))
	}
	// Output:
	// 2 [equilateral] → [symmetric]
	// 1 [square] → [equilateral symmetric]
}

func ExampleOptions() {
	_, err := animals().AOCPoset(ctx, &fca.Options{Workers: 2, Limit: 5})
	fmt.Println(errors.Is(err, fca.ErrLimit))
	fmt.Println(err)
	// Output:
	// true
	// fca: limit exceeded: there are more than 5 concepts (Options.Limit); try a higher limit, or a part of the input
}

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

func ExampleContext_Factors() {
	k := table(",mail,code,deploy,invoices\ndev,X,X,,\nops,X,X,X,\nclerk,X,,,X\nowner,X,X,X,X\n")
	for _, role := range must(k.Factors(ctx, nil)) {
		fmt.Println(role)
	}
	// Output:
	// ({ops, owner}, {mail, code, deploy})
	// ({clerk, owner}, {mail, invoices})
	// ({dev, ops, owner}, {mail, code})
}

func ExampleLattice_Stabilities() {
	l := must(table(",a,b\ng1,X,\ng2,X,\ng3,,X\n").Lattice(ctx, nil))
	for i, log2Instability := range must(l.Stabilities(ctx, nil)) {
		fmt.Printf("%.3f %v\n", 1-math.Exp2(log2Instability), l.Concept(i))
	}
	// Output:
	// 0.375 ({g1, g2, g3}, {})
	// 0.750 ({g1, g2}, {a})
	// 0.500 ({g3}, {b})
	// 1.000 ({}, {a, b})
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

// Each of three machines would make one of these calls.
func ExampleContext_ConceptsPart() {
	for part := range 3 {
		concepts, conceptsErr := shapes().ConceptsPart(ctx, 0, part, 3, nil)
		own := slices.Collect(concepts)
		check(conceptsErr())
		fmt.Println("part", part, "has", len(own), "concepts")
	}
	// Output:
	// part 0 has 4 concepts
	// part 1 has 3 concepts
	// part 2 has 3 concepts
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

func ExamplePoset_WriteSVG() {
	var picture strings.Builder
	check(must(shapes().Lattice(ctx, nil)).WriteSVG(&picture, nil))
	fmt.Println(strings.Count(picture.String(), "<circle"), "concepts")
	// Output: 10 concepts
}

// The lattice of three independent attributes is a cube: its twelve edges have three directions.
func ExamplePoset_Layout() {
	l := must(table(",a,b,c\nab,X,X,\nac,X,,X\nbc,,X,X\n").Lattice(ctx, nil))
	points := must(l.Layout(ctx, nil))
	directions := map[float64]bool{}
	for c, from := range points {
		for child := range l.Children(c).All() {
			directions[(points[child].X-from.X)/(points[child].Y-from.Y)] = true
		}
	}
	fmt.Println(len(points), "points,", len(directions), "directions")
	// Output: 8 points, 3 directions
}

func ExamplePoset_WriteTikZ() {
	var picture strings.Builder
	check(must(shapes().Lattice(ctx, nil)).WriteTikZ(&picture, nil))
	fmt.Println(strings.Count(picture.String(), `\coordinate`), "concepts,", strings.Count(picture.String(), `\draw[edge]`), "edges")
	// Output: 10 concepts, 13 edges
}

// This example moves the top concept up, and writes each concept's support by its node.
func ExampleDrawOptions_pointsAndNotes() {
	l := must(shapes().Lattice(ctx, nil))
	points := must(l.Layout(ctx, nil))
	points[0].Y -= 40
	support := func(c int) string { return fmt.Sprint("n = ", l.Concept(c).Support()) }
	var picture strings.Builder
	check(l.WriteSVG(&picture, &fca.DrawOptions{Points: points, Note: support}))
	fmt.Println(strings.Count(picture.String(), ">n = "), "notes")
	// Output: 10 notes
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

func ExampleContext_Has() {
	k := animals()
	fmt.Println(k)
	swims, _ := k.Attributes().Index("swims")
	for g, name := range k.Objects().All() {
		if !k.Has(g, swims) {
			fmt.Println("the", name, "does not swim")
		}
	}
	// Output:
	//        flies  swims  hunts
	// duck   X      X      .
	// owl    X      .      X
	// otter  .      X      X
	// swan   X      X      .
	// the owl does not swim
}

func ExamplePoset_Above() {
	lattice := must(animals().Lattice(ctx, nil))
	ducks, _ := lattice.Find(must(lattice.Source().Attributes().Lookup("flies", "swims")))
	for c := range lattice.Above(ducks).All() {
		fmt.Println(lattice.Concept(c))
	}
	fmt.Println(lattice.Below(ducks).Len(), "below")
	// Output:
	// ({duck, owl, otter, swan}, {})
	// ({duck, owl, swan}, {flies})
	// ({duck, otter, swan}, {swims})
	// 1 below
}

func ExampleSet_MarshalJSON() {
	data := must(json.Marshal(fca.Rule{Premise: fca.NewSet(2), Conclusion: fca.NewSet(0, 1), Support: 4, Confidence: 1}))
	fmt.Println(string(data))
	var rule fca.Rule
	check(json.Unmarshal(data, &rule))
	fmt.Println(rule.Conclusion)
	// Output:
	// {"Premise":[2],"Conclusion":[0,1],"Support":4,"Confidence":1}
	// {0, 1}
}
