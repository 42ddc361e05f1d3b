package fca

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func BenchmarkDirectBasis(b *testing.B) {
	run := func(minSupport int, inputs ...input) {
		b.Run(fmt.Sprint("support=", minSupport), func(b *testing.B) {
			benchContexts(b, inputs, func(b *testing.B, k *Context) (n int) {
				rules, err := k.DirectBasis(b.Context(), minSupport, nil)
				for range rules {
					n++
				}
				return must(n, err())
			})
		})
	}
	run(0, append(fromData("zoo", "spect", "nursery", "votes", "mushroom"),
		synthetic("30x20-half", func() *Context { return denseContext(30, 20, 0.5) }),
		synthetic("60x25-third", func() *Context { return denseContext(60, 25, 0.3) }),
		synthetic("100x40-tenth", func() *Context { return denseContext(100, 40, 0.1) }),
		synthetic("1000x16-third", func() *Context { return denseContext(1000, 16, 0.3) }),
		synthetic("30x25-dense", func() *Context { return denseContext(30, 25, 0.8) }))...)
	run(50, fromData("votes", "mushroom", "adult", "anonymous-web")...)
	run(200, fromData("retail")...)
}

// BenchmarkWideRules has few objects and many attributes, most of which are equal to others or reducible.
func BenchmarkWideRules(b *testing.B) {
	wide := func(objects, attributes int) []input {
		return []input{synthetic(fmt.Sprint(objects, "x", attributes), func() *Context { return denseContext(objects, attributes, 0.5) })}
	}
	b.Run("AssociationRules", func(b *testing.B) {
		benchContexts(b, append(wide(8, 2000), wide(8, 2100)...), func(b *testing.B, k *Context) int {
			return len(must(k.AssociationRules(b.Context(), 1, 0.5, nil)))
		})
	})
	b.Run("PseudoIntents", func(b *testing.B) {
		benchContexts(b, append(wide(6, 250), wide(9, 2000)...), func(b *testing.B, k *Context) int {
			return len(must(collect(k.PseudoIntents(b.Context(), nil))))
		})
	})
	b.Run("BasisGiven", func(b *testing.B) {
		benchContexts(b, wide(11, 20_000), func(b *testing.B, k *Context) int {
			known := []Rule{exactRule(NewSet(0), k.Closure(NewSet(0)), 0), exactRule(NewSet(1, 2), k.Closure(NewSet(1, 2)), 0)}
			return len(must(k.BasisGiven(b.Context(), known, nil)))
		})
	})
	b.Run("Basis", func(b *testing.B) {
		benchContexts(b, wide(11, 20_000), func(b *testing.B, k *Context) int { return len(must(k.Basis(b.Context(), nil))) })
	})
}

func BenchmarkPluggedEnumerator(b *testing.B) {
	k := denseContext(60, 40, 0.5)
	wrapped := func(ctx context.Context, edges []Set, opts *Options) (iter.Seq[Set], func() error) {
		return MinimalTransversals(ctx, edges, opts)
	}
	for name, enumerator := range map[string]Enumerator{"nil": nil, "MinimalTransversals": MinimalTransversals, "wrapped": wrapped} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(collect(k.PseudoIntents(b.Context(), &Options{Transversals: enumerator})))
			}
		})
	}
}

// BenchmarkBasisInLittleMemory reports 0 rules if the call is refused.
func BenchmarkBasisInLittleMemory(b *testing.B) {
	benchContexts(b, fromData("anonymous-web"), func(b *testing.B, k *Context) int {
		rules, _ := k.Basis(b.Context(), &Options{MaxBytes: 50 << 20})
		return len(rules)
	})
}

// BenchmarkBasisGiven knows every other rule of the canonical basis, with one attribute of its conclusion.
func BenchmarkBasisGiven(b *testing.B) {
	for _, in := range append(fromData("mushroom", "nom10crx", "adult"), synthetic("60x35-half", func() *Context { return denseContext(60, 35, 0.5) })) {
		b.Run(in.name, func(b *testing.B) {
			k := in.make(b)
			var known []Rule
			for pair := range slices.Chunk(must(k.Basis(b.Context(), nil)), 2) {
				known = append(known, Rule{Premise: pair[0].Premise, Conclusion: NewSet(int(pair[0].Conclusion.first()))})
			}
			for b.Loop() {
				b.ReportMetric(float64(len(must(cold(k).BasisGiven(b.Context(), known, nil)))), "found")
			}
		})
	}
}

func BenchmarkScaleRules(b *testing.B) {
	k := must(must(ReadTables(newShop(1, 10_000, true).files, nil))["customers"].Context(map[string]Scale{
		"region": Nominal(), "age": Interordinal(), "joined": Ordinal(), "plan": Nominal()}))
	for b.Loop() {
		b.ReportMetric(float64(len(must(k.ScaleRules(b.Context(), nil)))), "found")
	}
}

func BenchmarkReadRules(b *testing.B) {
	k := denseContext(60, 35, 0.5)
	text := rulesText(k, must(k.Basis(b.Context(), nil)), Text)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		must(k.ReadRules(strings.NewReader(text), Text))
	}
}

// BenchmarkExplore starts with no objects, and has an expert who answers from the input. It reports the waits for a
// question, the last wait for the end included, and the wait after resuming halfway.
func BenchmarkExplore(b *testing.B) {
	inputs := append(fromData("nom10crx", "inter5crx", "adult", "mushroom", "dense50"),
		synthetic("100x100-tenth", func() *Context { return denseContext(100, 100, 0.1) }),
		synthetic("30x100-half", func() *Context { return denseContext(30, 100, 0.5) }),
		synthetic("few-rules", func() *Context { return fewRulesContext(100) }))
	for _, in := range inputs {
		b.Run(in.name, func(b *testing.B) {
			hidden := in.make(b)
			expert, empty := expertOn(hidden, nil), hidden.Select(Set{}, span(0, hidden.Attributes().Len()))
			var waits []time.Duration
			explore := func(k *Context, known []Rule, questions int) (*Context, []Rule) {
				waits = nil
				answered := time.Now()
				k, rules, err := k.Explore(b.Context(), known, func(question Rule) (string, Set, error) {
					waits = append(waits, time.Since(answered))
					if len(waits) == questions {
						return "", Set{}, errBroken
					}
					defer func() { answered = time.Now() }()
					return expert(question)
				}, nil)
				if err != errBroken {
					waits = append(waits, must(time.Since(answered), err))
				}
				return k, rules
			}
			for b.Loop() {
				explore(empty, nil, math.MaxInt)
			}
			slices.Sort(waits)
			b.ReportMetric(float64(len(waits)-1), "questions")
			b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "longest-ms")
			k, rules := explore(empty, nil, len(waits)/2)
			explore(k, rules, 1)
			b.ReportMetric(waits[0].Seconds()*1000, "resume-ms")
		})
	}
}
