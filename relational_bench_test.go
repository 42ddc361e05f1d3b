package fca

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
)

// This file has the synthetic families on which relational calls work hardest, and their benchmarks.

// addObjects adds a context whose objects have each of a few attributes with a chance of one half.
func addObjects(rng *rand.Rand, f *RCF, name string, objects, attributes int) {
	must(0, f.Add(name, generated(objects, attributes, func(int) []int {
		return upTo(attributes, func(int) bool { return rng.IntN(2) == 0 })
	})))
}

// addLinks relates two contexts whose objects are named as those of generated.
func addLinks(f *RCF, name, from, to string, linked func(g int) []int, q ...Quantifier) {
	sources, targets := f.Context(from).objects, f.Context(to).objects
	rows := generated(sources.n, targets.n, linked).crosses.rows(nil)
	must(0, f.Relate(name, from, to, contextOfRows(sources, targets, rows), q...))
}

// drawBelow returns so many numbers below n, which may repeat, or none if n is 0.
func drawBelow(rng *rand.Rand, count, n int) (drawn []int) {
	for ; count > 0 && n > 0; count-- {
		drawn = append(drawn, rng.IntN(n))
	}
	return drawn
}

// graphFamily returns one context "k" with a relation "r" to itself, of some shape.
func graphFamily(shape string, n, attributes int, q ...Quantifier) *RCF {
	rng, f := seeded(6), &RCF{}
	if shape == "marked-chain" { // only its end has an attribute
		shape = "chain"
		must(0, f.Add("k", generated(n, 1, func(g int) []int { return upTo(1, func(int) bool { return g == 0 }) })))
	} else {
		addObjects(rng, f, "k", n, attributes)
	}
	addLinks(f, "r", "k", "k", map[string]func(g int) []int{
		"friends":   func(int) []int { return drawBelow(rng, 4, n) },
		"citations": func(g int) []int { return drawBelow(rng, 3, g) },
		"chain":     func(g int) []int { return []int{g - 1}[:min(g, 1)] },
		"ladder":    func(g int) []int { return []int{g - 1, g - 2}[:min(g, 2)] },
		"tree":      func(g int) []int { return []int{(g - 1) / 8}[:min(g, 1)] },
	}[shape], q...)
	return f
}

// orderFamily has customers with three orders each, which have three of 1,000 products each.
func orderFamily(customers int) *RCF {
	const products = 1000
	rng, f := seeded(7), &RCF{}
	addObjects(rng, f, "customers", customers, 6)
	addObjects(rng, f, "orders", 3*customers, 4)
	addObjects(rng, f, "products", products, 10)
	addLinks(f, "placed", "customers", "orders", func(g int) []int { return []int{3 * g, 3*g + 1, 3*g + 2} })
	addLinks(f, "has", "orders", "products", func(int) []int { return drawBelow(rng, 3, products) })
	return f
}

func BenchmarkCycles(b *testing.B) {
	for _, c := range []struct {
		shape   string
		objects int
		q       Quantifier
	}{
		{"friends", 3000, Exists()}, {"citations", 3000, Exists()}, {"marked-chain", 3000, Exists()},
		{"chain", 1000, Exists()}, {"tree", 20_000, Exists()}, {"citations", 3000, ForAll(60)}, {"ladder", 1000, ForAll(100)},
	} {
		b.Run(fmt.Sprint(c.shape, "/", c.objects, "/", formatQuantifier(c.q)), func(b *testing.B) {
			for f := graphFamily(c.shape, c.objects, 5, c.q); b.Loop(); {
				last, _ := f.Run(b.Context(), nil) // it may oscillate
				b.ReportMetric(float64(last.Index()), "steps")
				b.ReportMetric(float64(last.Poset("k").Len()), "concepts")
			}
		})
	}
}

// BenchmarkOneExplainedRule names the attributes of one rule among many.
func BenchmarkOneExplainedRule(b *testing.B) {
	for _, customers := range []int{3000, 10_000} {
		b.Run(fmt.Sprint(customers), func(b *testing.B) {
			f := orderFamily(customers)
			for b.Loop() {
				b.StopTimer()
				s := must(f.Run(b.Context(), nil))
				b.StartTimer()
				all := must(s.From("customers", "placed"))
				for rule := range s.Rules("customers", all, all) {
					must(0, s.Explained("customers", 2).Source().WriteRules(io.Discard, []Rule{rule}, Text))
					break
				}
			}
		})
	}
}

// BenchmarkAllExplanations names every attribute.
func BenchmarkAllExplanations(b *testing.B) {
	for f := orderFamily(10_000); b.Loop(); {
		b.StopTimer()
		s := must(f.Run(b.Context(), nil))
		b.StartTimer()
		s.Explained("customers", 2).Source().Attributes().all()
	}
}

// BenchmarkStepRules lists the rules from all attributes to all.
func BenchmarkStepRules(b *testing.B) {
	linkedTo := func(sources, links int, targets *Context, s Structure, q Quantifier) *RCF {
		rng, f := seeded(8), &RCF{}
		addObjects(rng, f, "k", sources, 5)
		must(0, f.Add("targets", targets))
		must(0, f.Use("targets", s))
		addLinks(f, "r", "k", "targets", func(int) []int { return drawBelow(rng, links, targets.objects.n) }, q)
		return f
	}
	for name, family := range map[string]func() *RCF{
		"lattice":  func() *RCF { return linkedTo(10, 5, denseContext(1000, 24, 0.4), AllConcepts(), Exists()) },
		"tree":     func() *RCF { return graphFamily("tree", 20_000, 3) },
		"friends":  func() *RCF { return graphFamily("friends", 1000, 5) },
		"for-all":  func() *RCF { return linkedTo(20_000, 5, denseContext(2000, 20, 0.3), AOC(), ForAll(100)) },
		"contains": func() *RCF { return linkedTo(100, 2000, denseContext(2000, 20, 0.3), AOC(), Contains(100)) },
	} {
		b.Run(name, func(b *testing.B) {
			for f := family(); b.Loop(); {
				b.StopTimer()
				s := must(f.Run(b.Context(), nil))
				b.StartTimer()
				all, rules := span(0, s.Poset("k").Source().Attributes().Len()), 0
				for range s.Rules("k", all, all) {
					rules++
				}
				b.ReportMetric(float64(rules), "rules")
			}
		})
	}
}
