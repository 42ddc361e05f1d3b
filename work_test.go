package fca

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This file tests that long calls look at their context often, and hold no more than MaxBytes.
//
// Times would differ from run to run, so it counts work. The test builds the package again from a copy in which
// each turn of a loop and each call of a function literal adds one to loopTurns, and run.check calls atCheck.
// Work inside other packages, such as a copy or a sort of plain numbers, is not counted.
var (
	loopTurns int64
	atCheck   = func() {}
)

const (
	mostTurnsUnchecked = 10_000_000  // a turn takes 1 to 10 ns
	turnsPerCall       = 200_000_000 // after so many a call is cancelled
	heapSlack          = 2 << 20     // bytes beyond one and a half times MaxBytes
)

func TestWorkAndMemoryOfLongCalls(t *testing.T) {
	if !longTests {
		t.Skip("large")
	}
	// In the copy, this loop has been through some turns.
	if identityContext(1); loopTurns == 0 {
		_, cases, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
		out, err := exec.Command("go", "test", "-vet=off", "-overlay", countingOverlay(t), "-count=1", "-run", "^"+t.Name()+"$/"+cases, ".").CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	for shape, k := range map[string]*Context{
		"tall":   denseContext(150_000, 80, 0.4),
		"wide":   denseContext(80, 150_000, 0.4),
		"square": denseContext(3000, 4000, 0.3),
		"dense":  denseContext(400, 300, 0.9),
		"chain":  chainContext(5000),
		"sparse": basketContext(300_000, 30_000, 8),
	} {
		for name, prepare := range callsOn(k) {
			t.Run(name+"/"+shape, func(t *testing.T) {
				call := prepare()
				budgets := []int64{8 << 20, 128 << 20}
				if shape == "chain" { // its lattice is small, but takes much memory to find
					budgets = append(budgets, 1<<30)
				}
				for _, maxBytes := range budgets {
					w := watch(call, maxBytes)
					assert.LessOrEqual(t, w.longest, int64(mostTurnsUnchecked), "turns with no check\nafter %s\nuntil %s", callers(w.from), callers(w.to))
					assert.LessOrEqual(t, w.peak, maxBytes+maxBytes/2+heapSlack, "live bytes with MaxBytes %d\nin %s", maxBytes, callers(w.atPeak))
					if errors.Is(w.err, ErrLimit) {
						assert.Contains(t, w.err.Error(), "; ", "an ErrLimit must say what to try")
					} else if w.err != nil {
						assert.ErrorIs(t, w.err, context.Canceled)
					}
				}
			})
		}
	}
}

// countingOverlay writes the copy of the source, and returns a file for the flag -overlay of the go command.
func countingOverlay(t *testing.T) string {
	folder, copies := t.TempDir(), map[string]string{}
	for _, name := range must(build.ImportDir(".", 0)).GoFiles {
		text, positions := must(os.ReadFile(name)), token.NewFileSet()
		var bodies []int // where each counted one begins
		for node := range ast.Preorder(must(parser.ParseFile(positions, name, text, 0))) {
			var body *ast.BlockStmt
			switch node := node.(type) {
			case *ast.ForStmt:
				body = node.Body
			case *ast.RangeStmt:
				body = node.Body
			case *ast.FuncLit:
				body = node.Body
			default:
				continue
			}
			bodies = append(bodies, positions.Position(body.Lbrace).Offset+1)
		}
		slices.Sort(bodies)
		for _, at := range slices.Backward(bodies) {
			text = slices.Insert(text, at, []byte("loopTurns++;")...)
		}
		const check = "func (r *run) check() {"
		copies[name] = filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(copies[name], []byte(strings.Replace(string(text), check, check+"atCheck();", 1)), 0o600))
	}
	overlay := filepath.Join(folder, "overlay.json")
	require.NoError(t, os.WriteFile(overlay, must(json.Marshal(map[string]any{"Replace": copies})), 0o600))
	return overlay
}

// A stack is the innermost calls at some moment.
type stack [8]uintptr

func callers(s stack) string {
	var places []string
	for frames, more := runtime.CallersFrames(s[:]), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Line > 0 {
			places = append(places, fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line))
		}
	}
	return strings.Join(places, " ")
}

// A watchedCall is what one call did with one worker.
type watchedCall struct {
	err      error
	longest  int64 // the most turns with no check
	from, to stack // about where those began, and where they ended
	peak     int64 // the most live bytes that were seen, beyond those before the call
	atPeak   stack
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func watch(call longCall, maxBytes int64) (w watchedCall) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	before := liveBytes()
	var lastCheck, nextStack, nextHeap int64
	var last stack
	// Stacks and collections are slow, so they are taken only now and then: the heap after each third more of work.
	const turnsPerStack, leastTurnsPerHeap = 10_000, 500_000
	atCheck = func() {
		unchecked := loopTurns - lastCheck
		lastCheck = loopTurns
		if loopTurns < nextStack {
			return
		}
		var here stack
		runtime.Callers(3, here[:])
		if unchecked > w.longest {
			w.longest, w.from, w.to = unchecked, last, here
		}
		last, nextStack = here, loopTurns+turnsPerStack
		if loopTurns >= nextHeap {
			nextHeap = loopTurns + leastTurnsPerHeap + loopTurns/3
			if live := liveBytes() - before; live > w.peak {
				w.peak, w.atPeak = live, here
			}
		}
		if loopTurns > turnsPerCall {
			cancel()
		}
	}
	loopTurns = 0
	w.err = call(ctx, &Options{Workers: 1, MaxBytes: maxBytes})
	atCheck() // for the work after the last one
	atCheck = func() {}
	return w
}

// drain runs a stream to its end, and keeps nothing.
func drain[T any](values iter.Seq[T], err func() error) error {
	for range values {
	}
	return err()
}

// callsOn returns, for each long call, a function that prepares its input from a context.
func callsOn(k *Context) map[string]func() longCall {
	onContext := func(call func(k *Context, ctx context.Context, opts *Options) error) func() longCall {
		return func() longCall {
			return func(ctx context.Context, opts *Options) error { return call(cold(k), ctx, opts) }
		}
	}
	// In the family, each object is linked to three others.
	onFamily := func(call func(f *RCF, ctx context.Context, opts *Options) error) func() longCall {
		return func() longCall {
			links := contextOfRows(k.objects, k.objects, sparseContext(k.objects.n, k.objects.n, 3).crosses.rows(nil))
			return func(ctx context.Context, opts *Options) error {
				f := &RCF{}
				must(0, f.Add("k", cold(k)))
				must(0, f.Relate("links", "k", "k", cold(links)))
				return call(f, ctx, opts)
			}
		}
	}
	// The lattice and the AOC-poset are those of a part, so that they are quick to build.
	part := func(objects, attributes int) *Context {
		return k.Select(span(0, min(k.objects.n, objects)), span(0, min(k.attributes.n, attributes)))
	}
	often := k.objects.n / 5
	return map[string]func() longCall{
		"AOCPoset": onContext(func(k *Context, ctx context.Context, opts *Options) error { return errorOf(k.AOCPoset(ctx, opts)) }),
		"Lattice":  onContext(func(k *Context, ctx context.Context, opts *Options) error { return errorOf(k.Lattice(ctx, opts)) }),
		"Iceberg": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			return errorOf(k.Poset(ctx, Iceberg(often), opts))
		}),
		"Concepts": onContext(func(k *Context, ctx context.Context, opts *Options) error { return drain(k.Concepts(ctx, 0, opts)) }),
		"ConceptsPart": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			return drain(k.ConceptsPart(ctx, 0, 3, 16, opts))
		}),
		"CountConcepts": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			return errorOf(k.CountConcepts(ctx, often, opts))
		}),
		"Factors": onContext(func(k *Context, ctx context.Context, opts *Options) error { return errorOf(k.Factors(ctx, opts)) }),
		"Basis":   onContext(func(k *Context, ctx context.Context, opts *Options) error { return errorOf(k.Basis(ctx, opts)) }),
		"BasisGiven": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			return errorOf(k.BasisGiven(ctx, nil, opts))
		}),
		"DirectBasis": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			return drain(k.DirectBasis(ctx, 1, opts))
		}),
		"PseudoIntents": onContext(func(k *Context, ctx context.Context, opts *Options) error { return drain(k.PseudoIntents(ctx, opts)) }),
		"AssociationRules": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			return errorOf(k.AssociationRules(ctx, often, 0.9, opts))
		}),
		"Explore": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			_, _, err := k.Explore(ctx, nil, func(Rule) (string, Set, error) { return "", Set{}, nil }, opts)
			return err
		}),
		"MinimalGenerators": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			return drain(k.MinimalGenerators(ctx, span(0, k.attributes.n), opts))
		}),
		"MinimalTransversals": onContext(func(k *Context, ctx context.Context, opts *Options) error {
			return drain(MinimalTransversals(ctx, k.crosses.rows(nil), opts))
		}),
		"Findings": onContext(func(k *Context, ctx context.Context, opts *Options) error { return errorOf(k.Findings(ctx, nil, opts)) }),
		"Run":      onFamily(func(f *RCF, ctx context.Context, opts *Options) error { return errorOf(f.Run(ctx, opts)) }),
		"FindingsOfFamily": onFamily(func(f *RCF, ctx context.Context, opts *Options) error {
			return errorOf(f.Findings(ctx, "k", nil, opts))
		}),
		"Patterns": onFamily(func(f *RCF, ctx context.Context, opts *Options) error {
			_, _, err := f.Patterns(ctx, "k", 1, opts)
			return err
		}),
		"Stabilities": func() longCall {
			narrow := part(k.objects.n, 17)
			if k.attributes.n > k.objects.n {
				narrow = part(15, k.attributes.n)
			}
			l := must(narrow.Lattice(context.Background(), nil))
			return func(ctx context.Context, opts *Options) error { return errorOf(l.Stabilities(ctx, opts)) }
		},
		"Variability": func() longCall {
			p := must(part(5000, 5000).AOCPoset(context.Background(), nil))
			return func(ctx context.Context, opts *Options) error { return errorOf(p.Variability(ctx, opts)) }
		},
		"Layout": func() longCall {
			p := must(part(1000, 1000).AOCPoset(context.Background(), nil))
			return func(ctx context.Context, opts *Options) error { return errorOf(p.Layout(ctx, opts)) }
		},
	}
}
