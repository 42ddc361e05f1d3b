package fca

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"
)

// cold returns a copy of k that has not worked out its columns yet, like one that was just read.
func cold(k *Context) *Context { return contextOfRows(k.objects, k.attributes, k.crosses.rows(nil)) }

func dataContext(b *testing.B, name string) *Context {
	return must(ReadFile(dataPath(b, "contexts", name+".dat.gz")))
}

// An input makes the context of a benchmark, only if that is run.
type input struct {
	name string
	make func(b *testing.B) *Context
}

func fromData(names ...string) (inputs []input) {
	for _, name := range names {
		inputs = append(inputs, input{"data/" + name, func(b *testing.B) *Context { return dataContext(b, name) }})
	}
	return inputs
}

func synthetic(name string, make func() *Context) input {
	return input{"synthetic/" + name, func(*testing.B) *Context { return make() }}
}

// benchContexts times a job on each input, and reports the count that it returns.
func benchContexts(b *testing.B, inputs []input, job func(b *testing.B, k *Context) int) {
	for _, in := range inputs {
		b.Run(in.name, func(b *testing.B) {
			k, count := in.make(b), 0
			for b.Loop() {
				count = job(b, cold(k))
			}
			b.ReportMetric(float64(count), "found")
		})
	}
}

func BenchmarkAOCPoset(b *testing.B) {
	inputs := append(fromData("mushroom", "adult", "anonymous-web", "nom15magic", "connect", "T10I4D100K", "retail"),
		input{"data/sites3400", func(b *testing.B) *Context {
			return must(must(ReadRCFFile(dataPath(b, "families", "rivers3400.rcft.gz"))).Run(b.Context(), nil)).Poset("sites").Source()
		}},
		synthetic("10x10", func() *Context { return denseContext(10, 10, 0.4) }),
		synthetic("5000x5000-half", func() *Context { return denseContext(5000, 5000, 0.5) }),
		synthetic("5000x500-99percent", func() *Context { return denseContext(5000, 500, 0.99) }),
		synthetic("100000x20-half", func() *Context { return denseContext(100_000, 20, 0.5) }),
		synthetic("50x100000-half", func() *Context { return denseContext(50, 100_000, 0.5) }),
		synthetic("baskets", func() *Context { return basketContext(200_000, 20_000, 8) }),
		synthetic("nominal-types", func() *Context { return typedContext(20_000, 14, 5, 0.3, false) }),
		synthetic("ordinal-types", func() *Context { return typedContext(20_000, 7, 7, 0.3, true) }),
		synthetic("1000000x100000-sparse", func() *Context { return sparseContext(1_000_000, 100_000, 10) }),
		synthetic("identity", func() *Context { return identityContext(100_000) }),
		synthetic("chain", func() *Context { return chainContext(5000) }),
	)
	benchContexts(b, inputs, func(b *testing.B, k *Context) int { return must(k.AOCPoset(b.Context(), nil)).Len() })
}

// coldFamily is cold for each table of a family.
func coldFamily(f *RCF) *RCF {
	fresh := &RCF{}
	for _, m := range f.contexts {
		fresh.contexts = append(fresh.contexts, familyContext{m.name, cold(m.context), m.structure})
	}
	for _, rel := range f.relations {
		rel.pairs = incidenceOfRows(rel.pairs.rows(nil), rel.pairs.width())
		fresh.relations = append(fresh.relations, rel)
	}
	return fresh
}

func BenchmarkRCA(b *testing.B) {
	run := func(b *testing.B, f *RCF) {
		for b.Loop() {
			must(coldFamily(f).Run(b.Context(), nil))
		}
	}
	for _, name := range []string{"rivers49", "rivers3400", "rivers18000"} {
		b.Run("data/"+name, func(b *testing.B) { run(b, must(ReadRCFFile(dataPath(b, "families", name+".rcft.gz")))) })
		b.Run("data/"+name+"-with-reading", func(b *testing.B) {
			file := dataPath(b, "families", name+".rcft.gz")
			for b.Loop() {
				must(must(ReadRCFFile(file)).Run(b.Context(), nil))
			}
		})
	}
	for _, q := range []Quantifier{Exists(), ForAll(100), ForAll(60), Contains(100), Contains(30), Equals()} {
		b.Run("synthetic/"+formatQuantifier(q), func(b *testing.B) { run(b, riverFamily(5000, q)) })
	}
}

// BenchmarkExplainRules lists and explains all rules from chemistry to taxa.
func BenchmarkExplainRules(b *testing.B) {
	run := func(b *testing.B, f *RCF) {
		sides := map[bool][]string{}
		for _, name := range f.Relations("sites") {
			sides[strings.HasPrefix(name, "level")] = append(sides[strings.HasPrefix(name, "level")], name)
		}
		for b.Loop() {
			s := must(f.Run(b.Context(), nil))
			for rule := range s.Rules("sites", must(s.From("sites", sides[true]...)), must(s.From("sites", sides[false]...))) {
				for m := range rule.Premise.Union(rule.Conclusion).All() {
					s.Explain("sites", m, 2)
				}
			}
		}
	}
	b.Run("data/rivers3400", func(b *testing.B) { run(b, must(ReadRCFFile(dataPath(b, "families", "rivers3400.rcft.gz")))) })
	b.Run("synthetic/100", func(b *testing.B) { run(b, riverFamily(100)) })
}

func BenchmarkFormats(b *testing.B) {
	k := denseContext(20_000, 200, 0.1)
	for _, f := range []Format{CXT, CSV, FIMI, SLF, CEX, Pairs} {
		var text bytes.Buffer
		must(0, k.Write(&text, f))
		b.Run(fmt.Sprint("read/", f), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				must(Read(bytes.NewReader(text.Bytes()), f))
			}
		})
		b.Run(fmt.Sprint("write/", f), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				must(0, k.Write(io.Discard, f))
			}
		})
	}
}

func BenchmarkLattice(b *testing.B) {
	inputs := append(fromData("nursery", "inter5crx", "mushroom", "ord5magic", "anonymous-web", "nom15magic", "retail"), searchInputs...)
	benchContexts(b, inputs, func(b *testing.B, k *Context) int { return must(k.Lattice(b.Context(), nil)).Len() })
}

var searchInputs = []input{
	synthetic("nominal-types", func() *Context { return typedContext(3000, 14, 5, 0.3, false) }),
	synthetic("ordinal-types", func() *Context { return typedContext(3000, 7, 7, 0.3, true) }),
	synthetic("baskets-3000", func() *Context { return basketContext(60_000, 3000, 8) }),
	synthetic("10x10", func() *Context { return denseContext(10, 10, 0.4) }),
	synthetic("100x50-half", func() *Context { return denseContext(100, 50, 0.5) }),
	synthetic("100000x18-half", func() *Context { return denseContext(100_000, 18, 0.5) }),
	synthetic("16x100000-half", func() *Context { return denseContext(16, 100_000, 0.5) }),
	synthetic("1000x1000-3percent", func() *Context { return denseContext(1000, 1000, 0.03) }),
	synthetic("baskets", func() *Context { return basketContext(50_000, 20_000, 8) }),
	synthetic("identity", func() *Context { return identityContext(100_000) }),
	synthetic("chain", func() *Context { return chainContext(2000) }),
	synthetic("contranominal", func() *Context { return contranominalContext(20) }),
}

// minSupports holds the supports at which the densest inputs are searched.
var minSupports = map[string]int{"chess": 700, "connect": 5000}

var countedData = []string{"mushroom", "nom15magic", "bms-webview1", "inter10crx", "T10I4D100K", "retail", "ord5magic", "chess", "connect"}

func BenchmarkCountConcepts(b *testing.B) {
	benchContexts(b, append(fromData(countedData...), searchInputs...), func(b *testing.B, k *Context) int {
		return int(must(k.CountConcepts(b.Context(), minSupports[filepath.Base(b.Name())], nil)))
	})
}

// BenchmarkReadAndCount includes reading the plain file, as the times of the itemset miners do.
func BenchmarkReadAndCount(b *testing.B) {
	for _, name := range countedData {
		b.Run(name, func(b *testing.B) {
			file := plainCopy(b, dataContext(b, name))
			for b.Loop() {
				must(must(ReadFile(file)).CountConcepts(b.Context(), minSupports[name], nil))
			}
		})
	}
}

func plainCopy(b *testing.B, k *Context) string {
	file := filepath.Join(b.TempDir(), "input.dat")
	must(0, os.WriteFile(file, []byte(written(k, FIMI)), 0o600))
	return file
}

func BenchmarkConcepts(b *testing.B) {
	benchContexts(b, append(fromData(countedData...), searchInputs...), func(b *testing.B, k *Context) (n int) {
		concepts, err := k.Concepts(b.Context(), minSupports[filepath.Base(b.Name())], nil)
		for c := range concepts {
			n += oneIf(c.Intent().Len() >= 0)
		}
		return must(n, err())
	})
}

// BenchmarkConceptsPart makes all of 16 parts, and reports how many times its share the largest has.
func BenchmarkConceptsPart(b *testing.B) {
	for _, in := range append(fromData(countedData...), searchInputs...) {
		b.Run(in.name, func(b *testing.B) {
			for k := in.make(b); b.Loop(); {
				sizes, total := partSizes(b.Context(), k, minSupports[filepath.Base(b.Name())])
				b.ReportMetric(float64(slices.Max(sizes[:])*len(sizes))/float64(total), "shares")
			}
		})
	}
}

func BenchmarkStability(b *testing.B) {
	for _, in := range append(fromData("mushroom", "nursery"), searchInputs...) {
		b.Run(in.name, func(b *testing.B) {
			l, rng := must(in.make(b).Lattice(b.Context(), nil)), seeded(1)
			l.Stability(0)
			for b.Loop() {
				l.Stability(rng.IntN(l.Len()))
			}
		})
	}
}

func BenchmarkStabilityOfTheTop(b *testing.B) {
	for _, in := range stabilityInputs {
		b.Run(in.name, func(b *testing.B) {
			l := must(in.make(b).Lattice(b.Context(), nil))
			l.Children(0)
			for b.Loop() {
				l.Stability(0)
			}
		})
	}
}

var stabilityInputs = append(fromData("mushroom", "nursery"),
	synthetic("100x50-half", func() *Context { return denseContext(100, 50, 0.5) }),
	synthetic("35x200-half", func() *Context { return denseContext(35, 200, 0.5) }),
	synthetic("24x1000-half", func() *Context { return denseContext(24, 1000, 0.5) }),
	synthetic("1000x1000-3percent", func() *Context { return denseContext(1000, 1000, 0.03) }),
)

func BenchmarkStabilities(b *testing.B) {
	for _, in := range stabilityInputs {
		b.Run(in.name, func(b *testing.B) {
			l := must(in.make(b).Lattice(b.Context(), nil))
			for b.Loop() {
				must(l.Stabilities(b.Context(), nil))
			}
		})
	}
}

// In these, few rows include each other, which is the most work for a search of supersets.
var manyRows = append(fromData("retail"),
	synthetic("100000x100-half", func() *Context { return denseContext(100_000, 100, 0.5) }),
	synthetic("200000x100-half", func() *Context { return denseContext(200_000, 100, 0.5) }),
	synthetic("200000x100-tenth", func() *Context { return denseContext(200_000, 100, 0.1) }),
	synthetic("200000x100-90percent", func() *Context { return denseContext(200_000, 100, 0.9) }),
	synthetic("200000x100-uneven", func() *Context {
		rng := seeded(1)
		return generated(200_000, 100, func(int) []int {
			density := rng.Float64()
			return upTo(100, func(int) bool { return rng.Float64() < density })
		})
	}),
	synthetic("100x100000-half", func() *Context { return denseContext(100, 100_000, 0.5) }),
)

func BenchmarkNeighborsOfTopAndBottom(b *testing.B) {
	benchContexts(b, manyRows, func(_ *testing.B, k *Context) int {
		_, below := k.Neighbors(Set{})
		above, _ := k.Neighbors(span(0, k.attributes.n))
		return len(above) + len(below)
	})
}

func BenchmarkReduce(b *testing.B) {
	benchContexts(b, manyRows, func(_ *testing.B, k *Context) int { return k.Reduce().objects.n })
}

// A timedContext records the longest time for which nobody looked at it, and is cancelled after two seconds.
type timedContext struct {
	context.Context
	sync.Mutex
	start, last time.Time
	longest     time.Duration
}

func (c *timedContext) Err() error {
	c.Lock()
	defer c.Unlock()
	now := time.Now()
	c.longest, c.last = max(c.longest, now.Sub(c.last)), now
	if now.Sub(c.start) > 2*time.Second {
		return context.Canceled
	}
	return nil
}

// BenchmarkCancelledSearch reports how late a cancelled call could have stopped.
func BenchmarkCancelledSearch(b *testing.B) {
	for in, minSupport := range map[*input]int{
		new(synthetic("100000x4000", func() *Context { return denseContext(100_000, 4000, 0.3) })): 25_000,
		new(synthetic("chain", func() *Context { return chainContext(8000) })):                     0,
	} {
		b.Run(in.name, func(b *testing.B) {
			k, longest := in.make(b), time.Duration(0)
			for b.Loop() {
				ctx := &timedContext{Context: b.Context(), start: time.Now(), last: time.Now()}
				if _, err := cold(k).Poset(ctx, Iceberg(minSupport), nil); err != ctx.Err() && err != nil {
					b.Fatal(err)
				}
				longest = max(longest, ctx.longest)
			}
			b.ReportMetric(longest.Seconds()*1000, "ms-late")
		})
	}
}

var basisInputs = append(fromData("nom10crx", "votes", "mushroom", "adult", "inter5crx", "ord5magic", "anonymous-web", "nom10magic", "dense40", "dense50"),
	synthetic("10x10", func() *Context { return denseContext(10, 10, 0.4) }),
	synthetic("60x35-half", func() *Context { return denseContext(60, 35, 0.5) }),
	synthetic("20x300-tenth", func() *Context { return denseContext(20, 300, 0.1) }),
	synthetic("50000x16-half", func() *Context { return denseContext(50_000, 16, 0.3) }),
	synthetic("identity", func() *Context { return identityContext(500) }),
	synthetic("chain", func() *Context { return chainContext(1000) }),
	synthetic("contranominal", func() *Context { return contranominalContext(60) }),
	synthetic("nominal-types", func() *Context { return typedContext(500, 12, 5, 0.3, false) }),
	synthetic("ordinal-types", func() *Context { return typedContext(500, 12, 4, 0.3, true) }),
)

func BenchmarkBasis(b *testing.B) {
	benchContexts(b, basisInputs, func(b *testing.B, k *Context) int { return len(must(k.Basis(b.Context(), nil))) })
}

func BenchmarkChessBasis(b *testing.B) {
	benchContexts(b, fromData("chess"), func(b *testing.B, k *Context) int { return len(must(k.Basis(b.Context(), nil))) })
}

func BenchmarkPseudoIntents(b *testing.B) {
	inputs := append(fromData("zoo", "spect", "votes", "mushroom", "dense40", "dense50"), basisInputs[10:]...)
	benchContexts(b, inputs, func(b *testing.B, k *Context) int { return len(must(collect(k.PseudoIntents(b.Context(), nil)))) })
}

func BenchmarkFirstPseudoIntent(b *testing.B) {
	benchContexts(b, fromData("mushroom"), func(b *testing.B, k *Context) int {
		rules, _ := k.PseudoIntents(b.Context(), nil)
		for range rules {
			return 1
		}
		return 0
	})
}

func BenchmarkClosureUnder(b *testing.B) {
	for _, in := range append(fromData("anonymous-web", "nom10magic", "votes"), basisInputs[11]) {
		b.Run(in.name, func(b *testing.B) {
			k, rng := in.make(b), seeded(1)
			closure := ClosureUnder(must(k.Basis(b.Context(), nil)))
			for b.Loop() {
				closure(k.Intent(NewSet(rng.IntN(k.Objects().Len()))))
			}
		})
	}
}

// BenchmarkTransversals includes reading the plain file, as the times of the peers do.
func BenchmarkTransversals(b *testing.B) {
	list := func(b *testing.B, k *Context) {
		n := 0
		transversals, err := MinimalTransversals(b.Context(), k.crosses.rows(nil), nil)
		for range transversals {
			n++
		}
		b.ReportMetric(float64(must(n, err())), "found")
	}
	for _, name := range []string{"win3200", "win6400", "lose3200", "matching48", "SDFP37", "SDTH402", "p8_1000", "bms2_200", "p9_32000", "p7_2000",
		"win800", "ac_130k", "dualmatching32"} {
		b.Run("data/"+name, func(b *testing.B) {
			file := plainCopy(b, must(ReadFile(dataPath(b, "hypergraphs", name+".dat.gz"))))
			for b.Loop() {
				list(b, must(ReadFile(file)))
			}
		})
	}
	for _, in := range []input{
		synthetic("3x9", func() *Context { return denseContext(3, 9, 0.5) }),
		synthetic("100000x24-half", func() *Context { return denseContext(100_000, 24, 0.5) }),
		synthetic("star", func() *Context { return generated(100_000, 100_001, func(e int) []int { return []int{0, e + 1} }) }),
		synthetic("one-edge", func() *Context { return denseContext(1, 1_000_000, 0.5) }),
		synthetic("graph", func() *Context { return sparseContext(300, 60, 2) }),
	} {
		b.Run(in.name, func(b *testing.B) {
			for k := in.make(b); b.Loop(); {
				list(b, k)
			}
		})
	}
}

func BenchmarkMillionPairs(b *testing.B) {
	text := written(sparseContext(100_000, 10_000, 10), Pairs)
	for b.Loop() {
		must(readText(Pairs, text))
	}
}

// BenchmarkTable reads and scales a table of a name, two numbers, a date, a word, a list and a yes or no, and the tables of a shop.
// Beside each is the time that package csv takes only to split the same text.
func BenchmarkTable(b *testing.B) {
	mixed := func(rows int) fstest.MapFS {
		rng, text := seeded(1), bytes.NewBufferString("name,size,age,since,colour,parts,free\n")
		for g := range rows {
			fmt.Fprintf(text, "item %d,%.4f,%d,%s,c%d,\"p%d, p%d\",%s\n", g, 1000*rng.Float64(), rng.IntN(90), randomDay(rng), rng.IntN(20),
				rng.IntN(30), rng.IntN(30), oneOf(rng, "Yes", "no", "?", "Yes[2]"))
		}
		return fstest.MapFS{"mixed.csv": {Data: text.Bytes()}}
	}
	run := func(name string, files func() fstest.MapFS) {
		b.Run(name, func(b *testing.B) {
			files := files()
			b.Run("csv", func(b *testing.B) {
				for b.Loop() {
					for _, file := range files {
						reader := csv.NewReader(bytes.NewReader(file.Data))
						for _, err := reader.Read(); err == nil; _, err = reader.Read() {
						}
					}
				}
			})
			b.Run("fca", func(b *testing.B) {
				for b.Loop() {
					for _, file := range files {
						must(must(ReadTable(bytes.NewReader(file.Data), nil)).Context(nil))
					}
				}
			})
		})
	}
	for _, rows := range []int{100, 100_000, 1_000_000} {
		run(fmt.Sprint("mixed", rows), func() fstest.MapFS { return mixed(rows) })
	}
	run("shop", func() fstest.MapFS { return newShop(1, 1_000_000, true).files })
}

// BenchmarkFindings reads a file, and finds its first hundred findings.
func BenchmarkFindings(b *testing.B) {
	for _, name := range []string{"chess", "adult", "connect", "T10I4D100K", "retail", "mushroom", "bms-webview1", "anonymous-web", "nursery"} {
		b.Run("data/"+name, func(b *testing.B) {
			text := written(dataContext(b, name), FIMI)
			for b.Loop() {
				must(must(Read(strings.NewReader(text), FIMI)).Findings(b.Context(), &Question{Top: 100}, nil))
			}
		})
	}
}

// BenchmarkWideFindings is the worst case of findings: with nothing to find, no bound rules out a candidate.
func BenchmarkWideFindings(b *testing.B) {
	for _, c := range []wideTable{
		{rows: 1000, columns: 100}, {rows: 1000, columns: 100, missing: 0.05}, {rows: 1000, columns: 100, factors: 5}, {rows: 30_000, columns: 40},
		{rows: 200, columns: 300, values: 2}, {rows: 200, columns: 300, values: 3}, {rows: 200, columns: 600, values: 5},
		{rows: 1000, columns: 300}, {rows: 200, columns: 2000, values: 2}, {rows: 200, columns: 2000, values: 3}, {rows: 200, columns: 2000, values: 5},
	} {
		b.Run(fmt.Sprintf("%dx%d/values=%d/missing=%v/factors=%d", c.rows, c.columns, c.values, c.missing, c.factors), func(b *testing.B) {
			for k := c.context(seeded(1)); b.Loop(); {
				b.ReportMetric(float64(len(must(k.Findings(b.Context(), nil, nil)).Findings)), "found")
			}
		})
	}
}

// BenchmarkFolder goes from the files of a synthetic shop to findings. It has nine rows for each customer.
func BenchmarkFolder(b *testing.B) {
	for _, customers := range []int{3000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint("customers=", customers), func(b *testing.B) {
			files := newShop(1, customers, true).files
			for b.Loop() {
				folderFindings(b, files, "customers", nil)
			}
		})
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, k := range []*Context{denseContext(15, 10, 0.5), denseContext(40, 19, 0.5), denseContext(1900, 100, 0.1)} {
		p := must(k.Poset(b.Context(), []Structure{AllConcepts(), AOC()}[oneIf(k.objects.n > 100)], nil))
		b.Run(fmt.Sprint("SVG/", p.Len()), func(b *testing.B) {
			for b.Loop() {
				must(0, p.WriteSVG(io.Discard, nil))
			}
		})
	}
	for _, name := range []string{"rivers49", "rivers18000"} {
		b.Run("JSON/"+name, func(b *testing.B) {
			for file := dataPath(b, "families", name+".rcft.gz"); b.Loop(); {
				must(0, must(must(ReadRCFFile(file)).Run(b.Context(), nil)).WriteJSON(io.Discard))
			}
		})
	}
}

func BenchmarkPatterns(b *testing.B) {
	for _, c := range []struct{ people, likes, radius, support int }{
		{12, 1, 0, 0}, {20, 1, 2, 0}, {30, 1, 2, 0}, {50, 1, 2, 0}, {50, 1, 2, 25}, {50, 1, 2, 15},
		{300, 1, 1, 0}, {1000, 1, 1, 0}, {5000, 2, 1, 250}, {5000, 4, 1, 500},
	} {
		b.Run(fmt.Sprintf("people=%d/likes=%d/radius=%d/support=%d", c.people, c.likes, c.radius, c.support), func(b *testing.B) {
			for f := socialFamily(c.people, c.likes); b.Loop(); {
				f.PatternSupport = c.support
				_, patterns, err := f.Patterns(b.Context(), "people", c.radius, nil)
				if !errors.Is(err, ErrLimit) {
					b.ReportMetric(float64(len(must(patterns, err))), "found")
				}
			}
		})
	}
}
