package fca

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
)

// This file sweeps the whole API for cliffs. It makes each call on synthetic inputs of a usual size and of ten
// times that, and reports by what factor its time and its allocations grow. Near 10 is linear, and near 100 quadratic.
//
//	go test -run '^$' -benchtime 1x -bench 'Sweep/tall/Context'

// The caps on one call. Past the first two it fails by itself. One that has no ctx ends the benchmark at ten times those.
const sweepTime, sweepBytes = 2 * time.Second, 400 << 20

// sweepShapes make a context at scale 1 or 10.
var sweepShapes = map[string]func(scale int) *Context{
	"tall": func(scale int) *Context {
		return wideTable{rows: 5000 * scale, columns: 6, values: 3}.context(seeded(1))
	},
	"wide":   func(scale int) *Context { return denseContext(12, 1000*scale, 0.4) },
	"sparse": func(scale int) *Context { return basketContext(1000*scale, 300*scale, 4) },
	"tree": func(scale int) *Context {
		return generated(300*scale, 300*scale, func(g int) []int { return []int{g, g / 2, g / 4, 0} })
	},
}

// A sweepInput is a context, and what is made of it when a call needs that.
type sweepInput struct {
	ctx                 context.Context
	opts                *Options
	k                   *Context
	objects, attributes Set
	aoc                 func() *AOCPoset
	lattice             func() *Lattice
	rules               func() []Rule
	family              func() *RCF // as many users as objects, each linked to three
	step                func() *Step
	report              func() *Report
	model               func() *Variability
	csv                 func() string // a table with as many rows, and about two cells for each cross
	table               func() *Table
}

func newSweepInput(k *Context) *sweepInput {
	in := &sweepInput{opts: &Options{MaxBytes: sweepBytes}, k: k, objects: span(0, k.objects.n), attributes: span(0, k.attributes.n)}
	in.aoc = sync.OnceValue(func() *AOCPoset { return must(k.AOCPoset(in.ctx, in.opts)) })
	in.lattice = sync.OnceValue(func() *Lattice { return must(k.Lattice(in.ctx, in.opts)) })
	in.rules = sync.OnceValue(func() []Rule { return slices.Collect(in.aoc().Rules()) })
	in.family = sync.OnceValue(func() *RCF {
		f, users := &RCF{}, denseContext(k.objects.n, 4, 0.5)
		must(0, errors.Join(f.Add("users", users), f.Add("k", k)))
		links := contextOfRows(users.objects, k.objects, sparseContext(k.objects.n, k.objects.n, 3).crosses.rows(nil))
		return must(f, f.Relate("uses", "users", "k", links))
	})
	in.step = sync.OnceValue(func() *Step { return must(in.family().Run(in.ctx, in.opts)) })
	in.report = sync.OnceValue(func() *Report { return must(k.Findings(in.ctx, &Question{Alpha: 1, MaxPremise: 1}, in.opts)) })
	in.model = sync.OnceValue(func() *Variability { return must(in.aoc().Variability(in.ctx, in.opts)) })
	in.csv = sync.OnceValue(func() string {
		rng, columns := seeded(1), min(k.attributes.n, 2*int(k.crosses.rows(nil).crosses())/k.objects.n+5)
		var text strings.Builder
		text.WriteString("name," + strings.Join(numbered("c", columns), ","))
		for g := range k.objects.n {
			fmt.Fprint(&text, "\ng", g)
			for c := range columns {
				n := rng.IntN(k.objects.n)
				text.WriteString([]string{fmt.Sprint(",", n%500, ".5"), fmt.Sprint(",g", n), fmt.Sprintf(",p%d;p%d", n%9, n%7), ",yes", "," + randomDay(rng)}[c%5])
			}
		}
		return text.String()
	})
	in.table = sync.OnceValue(func() *Table { return must(ReadTable(strings.NewReader(in.csv()), nil)) })
	return in
}

// someOf calls do for about thirty indexes below n, with the first and the last.
func someOf(n int, do func(i int)) {
	for i := 0; i < n-1; i += n/30 + 1 {
		do(i)
	}
	do(n - 1)
}

// calls returns what to time, by the names of the functions that it calls, and maybe a remark after a colon.
func (in *sweepInput) calls() map[string]func() func() {
	calls := map[string]func() func(){}
	onContext := func(name string, call func(k *Context)) {
		calls[name] = func() func() { return func() { call(cold(in.k)) } }
	}
	onText := func(name string, text func() string, call func(io.Reader)) {
		sweepOn(calls, text)(name, func(text string) { call(strings.NewReader(text)) })
	}
	onPoset := func(name string, call func(p *Poset)) {
		sweepOn(calls, in.aoc)(name+":AOC", func(p *AOCPoset) { call(p.Poset) })
		sweepOn(calls, in.lattice)(name+":lattice", func(l *Lattice) { call(l.Poset) })
	}
	onConcepts := func(name string, call func(p *Poset, c int)) {
		onPoset(name, func(p *Poset) { someOf(p.Len(), func(c int) { call(p, c) }) })
	}
	onLattice, onRules, onFamily, onStep := sweepOn(calls, in.lattice), sweepOn(calls, in.rules), sweepOn(calls, in.family), sweepOn(calls, in.step)
	onReport, onModel, onTable := sweepOn(calls, in.report), sweepOn(calls, in.model), sweepOn(calls, in.table)
	out, often, row := io.Discard, max(in.k.objects.n/100, 2), func(g int) Set { return in.k.Intent(NewSet(g)) }

	onContext("NewSet FromBitSet Set.All Set.BitSet Set.Difference Set.Equal Set.Intersection Set.SubsetOf Set.Union", func(k *Context) {
		s := FromBitSet(NewSet(slices.Collect(in.objects.All())...).BitSet())
		_ = s.Union(in.attributes).Difference(row(0)).Intersection(s).SubsetOf(s) && s.Equal(in.objects)
	})
	onContext("Set.MarshalJSON Set.UnmarshalJSON Set.String", func(*Context) { must(in.objects.String(), new(Set).UnmarshalJSON(must(in.objects.MarshalJSON()))) })
	onContext("New Names.All Names.Index Names.Lookup Names.Of Names.String", func(k *Context) {
		names := must(New(k.objects.Of(in.objects), k.attributes.Of(in.attributes), k.crosses.rows(nil))).objects
		for _, name := range names.All() {
			names.Index(name)
		}
		_, _ = must(names.Lookup(names.all()...)), names.String()
	})
	onContext("FromPairs", func(k *Context) {
		FromPairs(func(yield func(string, string) bool) {
			for g, name := range k.objects.All() {
				for m := range row(g).All() {
					yield(name, k.attributes.At(m))
				}
			}
		})
	})
	onContext("Context.Closure Context.Extent Context.Intent Context.Has Context.String", func(k *Context) {
		someOf(k.objects.n, func(g int) { k.Has(g, k.Closure(row(g)).Len()/2) })
		_, _ = k.Intent(k.Extent(Set{})), k.String()
	})
	onContext("Context.Appose Context.Select", func(k *Context) { must(k.Appose(k)).Select(span(1, k.objects.n), in.attributes) })
	onContext("Context.Clarify", func(k *Context) { k.Clarify() })
	onContext("Context.Reduce", func(k *Context) { k.Reduce() })
	onContext("Context.Neighbors", func(k *Context) { k.Neighbors(Set{}); k.Neighbors(row(0)); k.Neighbors(in.attributes) })
	onContext("Context.AOCPoset", func(k *Context) { must(k.AOCPoset(in.ctx, in.opts)) })
	onContext("Context.Lattice", func(k *Context) { must(k.Lattice(in.ctx, in.opts)) })
	for name, s := range map[string]Structure{"iceberg": Iceberg(often), "attributes": AttributeConcepts(), "objects": ObjectConcepts()} {
		onContext("Context.Poset:"+name, func(k *Context) { must(k.Poset(in.ctx, s, in.opts)) })
	}
	onContext("Context.Concepts", func(k *Context) { must(0, drain(k.Concepts(in.ctx, 0, in.opts))) })
	onContext("Context.ConceptsPart", func(k *Context) { must(0, drain(k.ConceptsPart(in.ctx, 0, 1, 4, in.opts))) })
	onContext("Context.CountConcepts", func(k *Context) { must(k.CountConcepts(in.ctx, 0, in.opts)) })
	onContext("Context.Factors", func(k *Context) { must(k.Factors(in.ctx, in.opts)) })
	onContext("Context.Basis", func(k *Context) { must(k.Basis(in.ctx, in.opts)) })
	onContext("Context.PseudoIntents", func(k *Context) { must(0, drain(k.PseudoIntents(in.ctx, in.opts))) })
	onContext("Context.DirectBasis", func(k *Context) { must(0, drain(k.DirectBasis(in.ctx, often, in.opts))) })
	onContext("Context.AssociationRules", func(k *Context) { must(k.AssociationRules(in.ctx, often, 0.5, in.opts)) })
	onContext("Context.MinimalGenerators", func(k *Context) { must(0, drain(k.MinimalGenerators(in.ctx, row(k.objects.n-1), in.opts))) })
	onContext("MinimalTransversals", func(k *Context) {
		must(0, drain(MinimalTransversals(in.ctx, k.Select(in.objects, span(0, 18)).crosses.rows(nil), in.opts)))
	})
	onContext("Context.Explore", func(k *Context) {
		_, _, err := k.Explore(in.ctx, nil, func(Rule) (string, Set, error) { return "", Set{}, nil }, in.opts)
		must(0, err)
	})
	onContext("Context.Findings", func(k *Context) { must(k.Findings(in.ctx, nil, in.opts)) })
	for _, f := range []Format{CXT, CSV, SLF, FIMI, CEX, Pairs, Baskets, JSON} {
		crossed := sync.OnceValue(func() *Context { return must(readText(FIMI, written(in.k, FIMI))) })
		sweepOn(calls, crossed)("Context.Write:"+string(f), func(k *Context) { must(0, k.Write(out, f)) })
		onText("Read ReadFile:"+string(f), func() string { return written(crossed(), f) }, func(r io.Reader) { must(Read(r, f)) })
	}

	onConcepts("Poset.Above Poset.Below Poset.Children Poset.Parents Poset.Introduces", func(p *Poset, c int) {
		_, _, _, _ = p.Above(c), p.Below(c), p.Children(c), p.Parents(c)
		p.Introduces(c)
	})
	onConcepts("Poset.Find Concept.Extent Concept.String", func(p *Poset, c int) {
		p.Find(p.Concept(c).Intent())
		_, _ = p.Concept(c).Extent(), p.Concept(c).String()
	})
	onPoset("Poset.Rules", func(p *Poset) { _ = slices.Collect(p.Rules()) })
	onPoset("Poset.Layout", func(p *Poset) { must(p.Layout(in.ctx, in.opts)) })
	onPoset("Poset.WriteSVG Poset.WriteTikZ", func(p *Poset) {
		must(0, errors.Join(p.WriteSVG(out, &DrawOptions{Most: 300}), p.WriteTikZ(out, &DrawOptions{Radius: 1, Most: 8})))
	})
	onPoset("Poset.WriteDOT", func(p *Poset) { must(0, p.WriteDOT(out, nil)) })
	onPoset("Poset.WriteJSON", func(p *Poset) { must(0, p.WriteJSON(out)) })
	onPoset("Poset.WriteHTML", func(p *Poset) { must(0, p.WriteHTML(out)) })
	onLattice("Lattice.Join Lattice.Meet", func(l *Lattice) { someOf(l.Len(), func(c int) { l.Meet(l.Join(c, l.Len()/2), c/2) }) })
	onLattice("Lattice.Stability", func(l *Lattice) { someOf(l.Len(), func(c int) { l.Stability(c) }) })
	onLattice("Lattice.Stabilities", func(l *Lattice) { must(l.Stabilities(in.ctx, in.opts)) })
	sweepOn(calls, in.aoc)("AOCPoset.Variability", func(p *AOCPoset) { must(p.Variability(in.ctx, in.opts)) })
	onModel("Variability.WriteUVL", func(v *Variability) { must(0, v.WriteUVL(out, in.k.attributes)) })
	onModel("Variability.WriteDIMACS", func(v *Variability) { must(0, v.WriteDIMACS(out, in.k.attributes)) })

	onRules("ClosureUnder", func(rules []Rule) {
		closure := ClosureUnder(rules)
		someOf(in.k.objects.n, func(g int) { closure(row(g)) })
	})
	onRules("Context.BasisGiven", func(rules []Rule) { must(in.k.BasisGiven(in.ctx, rules, in.opts)) })
	for _, f := range []Format{Text, CSV, JSON} {
		onRules("Context.WriteRules Context.ReadRules:"+string(f), func(rules []Rule) {
			var text strings.Builder
			must(0, in.k.WriteRules(&text, rules[:min(len(rules), 1000)], f))
			must(in.k.ReadRules(strings.NewReader(text.String()), f))
		})
	}

	onFamily("RCF.Add RCF.Relate RCF.Links RCF.Contexts RCF.Relations", func(f *RCF) {
		fresh, links := &RCF{}, f.Links()[0].Pairs
		for _, name := range f.Contexts() {
			must(0, fresh.Add(name, f.Context(name)))
		}
		must(0, fresh.Relate(f.Relations()[0], "users", "k", links.Select(span(1, links.objects.n), span(1, links.attributes.n))))
	})
	onFamily("RCF.Run", func(f *RCF) { must(f.Run(in.ctx, in.opts)) })
	onFamily("RCF.Steps", func(f *RCF) { must(0, drain(f.Steps(in.ctx, in.opts))) })
	onFamily("RCF.Findings", func(f *RCF) { must(f.Findings(in.ctx, "users", nil, in.opts)) })
	onFamily("RCF.Patterns", func(f *RCF) {
		frequent := *f
		frequent.PatternSupport = max(in.k.objects.n/3, 2)
		_, _, err := frequent.Patterns(in.ctx, "users", 1, in.opts)
		must(0, err)
	})
	for _, f := range []Format{RCFT, RCFAL} {
		onFamily("RCF.Write ReadRCF ReadRCFFile:"+string(f), func(family *RCF) {
			var text strings.Builder
			must(0, family.Write(&text, f))
			must(readFamily(f, text.String()))
		})
	}
	relational := func(s *Step) Set { return must(s.From("users", "uses")) }
	onStep("Step.Explain Step.Explained Step.Target", func(s *Step) {
		names := s.Explained("users", 2).Source().attributes
		someOf(names.n, func(m int) { s.Target("users", m); s.Explain("users", m, 2); names.At(m) })
	})
	onStep("Step.Rules Step.From", func(s *Step) { _ = slices.Collect(s.Rules("users", relational(s), relational(s))) })
	onStep("Step.WriteDOT", func(s *Step) { must(0, s.WriteDOT(out, nil)) })
	onStep("Step.WriteJSON", func(s *Step) { must(0, s.WriteJSON(out)) })
	onStep("Step.WriteHTML", func(s *Step) { must(0, s.WriteHTML(out)) })
	onReport("Report.Write Report.WriteHTML Finding.Objects", func(r *Report) {
		must(0, errors.Join(r.Write(out, Text), r.Write(out, JSON), r.WriteHTML(out)))
	})

	onText("ReadTable", in.csv, func(r io.Reader) { must(ReadTable(r, nil)) })
	sweepOn(calls, in.csv)("NewTable", func(text string) {
		must(NewTable(nil, func(yield func([]string) bool) {
			for line := range strings.Lines(text) {
				yield(strings.Split(line, ","))
			}
		}, nil))
	})
	sweepOn(calls, in.csv)("ReadTables LinkTables", func(text string) {
		_, _, err := LinkTables(must(ReadTables(fstest.MapFS{"c1.csv": {Data: []byte(text)}, "other.csv": {Data: []byte(text)}}, nil)))
		must(0, err)
	})
	onTable("Table.Guess Table.Context Table.Notes Table.Cell", func(t *Table) { must(t.Context(t.Guess())); t.Notes(); t.Cell(0, 2) })
	onTable("Table.Pairs Table.Relation Table.Levels", func(t *Table) {
		must(t.Pairs("c1", "c0"))
		must(t.Levels(nil, map[string][]float64{"c0": {1, 10, 100}}))
		_, _, err := t.Relation("c1", t.objects)
		must(0, err)
	})
	onTable("Bins Interordinal Ordinal Context.ScaleRules", func(t *Table) {
		for _, scale := range []Scale{Bins(1, 10, 100), Ordinal(), Interordinal()} {
			must(must(t.Context(map[string]Scale{"c0": scale, "c3": Boolean(true)})).ScaleRules(in.ctx, in.opts))
		}
	})

	// These grow in the number of tables, or of relations.
	many := (in.k.objects.n + in.k.attributes.n) / 200
	sweepOn(calls, func() fstest.MapFS {
		folder := fstest.MapFS{}
		for at := range many {
			text := fmt.Sprintf("id,kind%d_id,", at/2) + strings.Join(numbered("c", 20), ",")
			for g := range 10 {
				text += fmt.Sprint("\n", g, ",", g/2, strings.Repeat(fmt.Sprint(",v", g*at%3, ",", g*at%7), 10))
			}
			folder[fmt.Sprintf("kind%ds.csv", at)] = &fstest.MapFile{Data: []byte(text)}
		}
		return folder
	})("ReadTables LinkTables RCF.Findings RCF.Run:many", func(folder fstest.MapFS) {
		f, _, err := LinkTables(must(ReadTables(folder, nil)))
		must(must(f, err).Findings(in.ctx, "kind0s", &Question{MaxPremise: 1, Alpha: 0.001}, in.opts))
		must(f.Run(in.ctx, in.opts))
	})
	return calls
}

// sweepOn returns a function that adds a call on some input, which is made before the call is timed.
func sweepOn[T any](calls map[string]func() func(), input func() T) func(name string, call func(T)) {
	return func(name string, call func(T)) {
		calls[name] = func() func() {
			value := input()
			return func() { call(value) }
		}
	}
}

// constantTime lists the calls that only make or fetch a value, or look one up.
const constantTime = `AOC AllConcepts AttributeConcepts ObjectConcepts Iceberg Contains Equals Exists ForAll Quantifier.String
	Boolean MultiValued Nominal Quantiles Set.Has Set.Len Names.At Names.Len Concept.Intent Concept.Support
	Context.Attributes Context.Objects Context.Column Context.Unknown Context.Transpose
	Poset.AsAOCPoset Poset.AsLattice Poset.Concept Poset.Len Poset.Source AOCPoset.AttributeConcept AOCPoset.ObjectConcept
	RCF.Context RCF.Use Step.Index Step.Period Step.Poset Finding.Targets Table.Columns Table.Objects`

func TestEveryCallIsSwept(t *testing.T) {
	swept := strings.Fields(constantTime)
	for name := range newSweepInput(parse("g:a")).calls() {
		name, _, _ = strings.Cut(name, ":")
		swept = append(swept, strings.Fields(name)...)
	}
	var exported []string
	for _, file := range must(build.ImportDir(".", 0)).GoFiles {
		for _, declaration := range must(parser.ParseFile(token.NewFileSet(), file, nil, 0)).Decls {
			f, isFunc := declaration.(*ast.FuncDecl)
			if !isFunc || !f.Name.IsExported() {
				continue
			}
			name := f.Name.Name
			if f.Recv != nil {
				name = strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*") + "." + name
			}
			if ast.IsExported(name) {
				exported = append(exported, name)
			}
		}
	}
	require.ElementsMatch(t, exported, slices.Compact(slices.Sorted(slices.Values(swept))), "enter a new call in sweepInput.calls, or in constantTime")
}

// measure returns the time and the allocations of one call, and its error if it is past a cap or a limit.
func (in *sweepInput) measure(prepare func() func()) (seconds, bytes float64, err error) {
	defer func() {
		p := recover()
		if err, _ = p.(error); p != nil && !errors.Is(err, ErrLimit) && !errors.Is(err, context.DeadlineExceeded) {
			panic(p)
		}
	}()
	capped := func(do func()) {
		ctx, cancel := context.WithTimeout(context.Background(), sweepTime)
		defer cancel()
		defer time.AfterFunc(10*sweepTime, func() { panic("past the cap on time") }).Stop()
		in.ctx = ctx
		do()
	}
	var call func()
	capped(func() { call = prepare() })
	const enough = 10 * time.Millisecond
	start, calls := time.Now(), 0.0
	defer func() { seconds = time.Since(start).Seconds() / max(calls, 1) }() // also for a call that fails
	allocated := allocatedBy(func() {
		for ; time.Since(start) < enough; calls++ {
			capped(call)
		}
	})
	return 0, float64(allocated) / calls, nil
}

// capHeap ends the process if its heap grows past the cap before a context is done.
func capHeap(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if metrics.Read(heap); heap[0].Value.Uint64() > 10*sweepBytes {
			panic("past the cap on memory")
		}
	}
}

// BenchmarkSweep reports the time and the allocations at scale 10, and their growth from scale 1. It has its own
// loop, so run it with -benchtime 1x.
func BenchmarkSweep(b *testing.B) {
	go capHeap(b.Context())
	for _, shape := range slices.Sorted(maps.Keys(sweepShapes)) {
		b.Run(shape, func(b *testing.B) {
			usual, large := newSweepInput(sweepShapes[shape](1)), newSweepInput(sweepShapes[shape](10))
			usualCalls, largeCalls := usual.calls(), large.calls()
			for _, name := range slices.Sorted(maps.Keys(usualCalls)) {
				b.Run(name, func(b *testing.B) {
					seconds, bytes, err := usual.measure(usualCalls[name])
					if err != nil {
						b.Logf("at scale 1: %v", err)
						return
					}
					largeSeconds, largeBytes, err := large.measure(largeCalls[name])
					b.ReportMetric(1e9*largeSeconds, "ns/op")
					b.ReportMetric(largeSeconds/seconds, "time-growth")
					b.ReportMetric(largeBytes/1e6, "MB")
					b.ReportMetric(largeBytes/max(bytes, 1), "MB-growth")
					if err != nil {
						b.Logf("at scale 10: %v", err)
					}
				})
			}
		})
	}
}
