package fca_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/fca/fca"
)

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
	// fca: limit exceeded: there are more than 5 concepts (Options.Limit)
}
