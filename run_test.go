package fca

import (
	"context"
	"iter"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A longCall is an entry point on an input that takes it some milliseconds.
type longCall func(ctx context.Context, opts *Options) error

func errorOf[T any](_ T, err error) error { return err }

func longCalls() map[string]longCall {
	baskets, rivers := basketContext(5000, 500, 6), riverFamily(150, Exists(), ForAll(50))
	dense, edges := denseContext(60, 30, 0.5), denseContext(60, 30, 0.4).crosses.rows(nil)
	lattice := must(dense.Lattice(context.Background(), nil))
	social := socialFamily(30, 2)
	small := denseContext(30, 20, 0.6)
	smallBasis := must(small.Basis(context.Background(), nil))
	shop, _, _ := LinkTables(must(ReadTables(newShop(1, 1000, true).files, nil)))
	return map[string]longCall{
		"Patterns": func(ctx context.Context, opts *Options) error {
			_, _, err := social.Patterns(ctx, "people", 1, opts)
			return err
		},
		"Findings": func(ctx context.Context, opts *Options) error {
			return errorOf(shop.Findings(ctx, "customers", &Question{Top: 2}, opts))
		},
		"Basis": func(ctx context.Context, opts *Options) error { return errorOf(cold(dense).Basis(ctx, opts)) },
		"AssociationRules": func(ctx context.Context, opts *Options) error {
			return errorOf(cold(dense).AssociationRules(ctx, 3, 0.8, opts))
		},
		"BasisGiven": func(ctx context.Context, opts *Options) error {
			return errorOf(cold(small).BasisGiven(ctx, smallBasis[:50], opts))
		},
		"DirectBasis": func(ctx context.Context, opts *Options) error {
			return errorOf(collect(cold(small).DirectBasis(ctx, 1, opts)))
		},
		"Explore": func(ctx context.Context, opts *Options) error {
			_, _, err := small.Select(span(0, 5), span(0, 20)).Explore(ctx, nil, expertOn(small, nil), opts)
			return err
		},
		"PseudoIntents": func(ctx context.Context, opts *Options) error {
			return errorOf(collect(cold(small).PseudoIntents(ctx, opts)))
		},
		"MinimalGenerators": func(ctx context.Context, opts *Options) error {
			return errorOf(collect(dense.MinimalGenerators(ctx, span(0, 30), opts)))
		},
		"MinimalTransversals": func(ctx context.Context, opts *Options) error {
			return errorOf(collect(MinimalTransversals(ctx, edges, opts)))
		},
		"Lattice":     func(ctx context.Context, opts *Options) error { return errorOf(cold(dense).Lattice(ctx, opts)) },
		"Stabilities": func(ctx context.Context, opts *Options) error { return errorOf(lattice.Stabilities(ctx, opts)) },
		"Factors":     func(ctx context.Context, opts *Options) error { return errorOf(cold(baskets).Factors(ctx, opts)) },
		"CountConcepts": func(ctx context.Context, opts *Options) error {
			return errorOf(cold(baskets).CountConcepts(ctx, 2, opts))
		},
		"Concepts": func(ctx context.Context, opts *Options) error {
			return errorOf(collect(cold(dense).Concepts(ctx, 0, opts)))
		},
		"AOCPoset": func(ctx context.Context, opts *Options) error { return errorOf(cold(baskets).AOCPoset(ctx, opts)) },
		"Run":      func(ctx context.Context, opts *Options) error { return errorOf(coldFamily(rivers).Run(ctx, opts)) },
	}
}

// forLongCalls runs a test on each, and checks that it leaves no goroutine behind.
func forLongCalls(t *testing.T, test func(t *testing.T, call longCall)) {
	with(t, &soloTime, 0)
	for name, call := range longCalls() {
		t.Run(name, func(t *testing.T) {
			before := runtime.NumGoroutine()
			test(t, call)
			requireGoroutines(t, before)
		})
	}
}

// requireGoroutines waits for goroutines that have done their work to be gone as well.
func requireGoroutines(t *testing.T, n int) {
	for i := 0; i < 2000 && runtime.NumGoroutine() > n; i++ {
		time.Sleep(time.Millisecond)
	}
	require.LessOrEqual(t, runtime.NumGoroutine(), n)
}

// A fuse is a context that is cancelled once it has been asked so many times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtAnyMoment(t *testing.T) {
	forLongCalls(t, func(t *testing.T, call longCall) {
		ctx := &fuse{Context: t.Context()}
		ctx.left.Store(1 << 40)
		require.NoError(t, call(ctx, &Options{Workers: 1}))
		checks, rng := 1<<40-ctx.left.Load(), seeded(1)
		for i := range 12 {
			ctx.left.Store(rng.Int64N(1+checks/2) * int64(min(i, 1)))
			require.ErrorIs(t, call(ctx, &Options{Workers: 1 + i%3}), context.Canceled)
		}
	})
}

func TestLimits(t *testing.T) {
	forLongCalls(t, func(t *testing.T, call longCall) {
		err := call(t.Context(), &Options{MaxBytes: 1000, Workers: 3})
		require.ErrorIs(t, err, ErrLimit)
		require.Regexp(t, `MaxBytes\); \w+`, err.Error(), "the error must say what to try")
		if !strings.HasSuffix(t.Name(), "Findings") { // their number is bounded by the question
			require.ErrorIs(t, call(t.Context(), &Options{Limit: 100, Workers: 3}), ErrLimit)
		}
		require.ErrorContains(t, call(t.Context(), &Options{Workers: -1}), "negative value in Options")
	})
	k := parse(animals)
	require.NoError(t, errorOf(k.AOCPoset(t.Context(), &Options{Limit: 9})))
	require.EqualError(t, errorOf(k.AOCPoset(t.Context(), &Options{Limit: 8})),
		"fca: limit exceeded: there are more than 8 concepts (Options.Limit); try a higher limit, or a part of the input")
}

func TestMaxBytesFollowsTheMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	require.EqualValues(t, 1<<29, must((*Options)(nil).withDefaults()).MaxBytes)
}

func TestProgress(t *testing.T) {
	forLongCalls(t, func(t *testing.T, call longCall) {
		calls := 0 // the race detector would see a call from another goroutine
		require.NoError(t, call(t.Context(), &Options{Workers: 3, Progress: func(stage string, done, total int) {
			calls++
			require.NotEmpty(t, stage)
			require.True(t, done >= 0 && (total == 0 || done <= total))
		}}))
		require.Positive(t, calls)
		require.PanicsWithValue(t, "mine", func() {
			_ = call(t.Context(), &Options{Workers: 3, Progress: func(_ string, done, _ int) {
				if done > 0 {
					panic("mine")
				}
			}})
		})
	})
}

func TestWorkerPanicsReachTheCaller(t *testing.T) {
	with(t, &soloTime, 0)
	before := runtime.NumGoroutine()
	for culprit := range int32(3) {
		var workers atomic.Int32
		require.PanicsWithValue(t, "mine", func() {
			_, _ = execute(t.Context(), &Options{Workers: 3}, func(r *run) int {
				r.each("", 1<<30, 1, func() func(int) {
					id := workers.Add(1) - 1
					return func(int) {
						if runtime.Gosched(); id == culprit {
							panic("mine")
						}
					}
				})
				return 0
			})
		})
	}
	requireGoroutines(t, before)
}

func TestEachCoversEveryIndexOnce(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, rng *rand.Rand, opts *Options) {
		visits := make([]int, randomSize(rng, 5000))
		must(execute(t.Context(), opts, func(r *run) int {
			r.each("", len(visits), 1+rng.IntN(70), func() func(int) { return func(i int) { visits[i]++ } })
			return 0
		}))
		require.Empty(t, upTo(len(visits), func(i int) bool { return visits[i] != 1 }))
	})
}

func TestConcurrentReaders(t *testing.T) {
	f := riverFamily(40)
	s, k := must(f.Run(t.Context(), nil)), denseContext(200, 70, 0.2)
	results := make([][]any, 4)
	var readers sync.WaitGroup
	for i := range results {
		readers.Go(func() {
			p := s.Poset("sites")
			all := span(0, p.Source().Attributes().Len())
			results[i] = []any{k.Closure(NewSet(3)), must(k.AOCPoset(t.Context(), nil)).Len(), must(f.Run(t.Context(), nil)).Index(),
				p.Children(0), p.Concept(50).Extent(), p.Source().Attributes().At(100), s.Explain("sites", 200, 3)}
			for rule := range s.Rules("sites", span(0, 20), all) {
				results[i] = append(results[i], rule)
			}
		})
	}
	readers.Wait()
	for _, result := range results {
		require.Equal(t, results[0], result)
	}
}

// requireLeavable leaves a stream at several places, and lets its loop panic.
func requireLeavable[T any](t *testing.T, open func(*Options) (iter.Seq[T], func() error)) {
	with(t, &soloTime, 0)
	before := runtime.NumGoroutine()
	for i, stop := range []int{1, 2, 3, 3, 3, 2} {
		values, err := open(&Options{Workers: 1 + i%3, Transversals: []Enumerator{nil, MinimalTransversals}[i%2]})
		n := 0
		for range values {
			if n++; n == stop*stop {
				break
			}
		}
		require.Equal(t, stop*stop, must(n, err()))
		require.PanicsWithValue(t, "mine", func() {
			for range values {
				if n--; n == 0 {
					panic("mine")
				}
			}
		})
	}
	requireGoroutines(t, before)
}

func TestEveryStreamCanBeLeft(t *testing.T) {
	ctx, k := t.Context(), denseContext(60, 30, 0.5)
	requireLeavable(t, func(opts *Options) (iter.Seq[Concept], func() error) { return k.Concepts(ctx, 0, opts) })
	requireLeavable(t, func(opts *Options) (iter.Seq[Rule], func() error) { return k.PseudoIntents(ctx, opts) })
	requireLeavable(t, func(opts *Options) (iter.Seq[Rule], func() error) {
		return denseContext(12, 8, 0.5).PseudoIntents(ctx, opts)
	})
	requireLeavable(t, func(opts *Options) (iter.Seq[Rule], func() error) { return k.DirectBasis(ctx, 0, opts) })
	requireLeavable(t, func(opts *Options) (iter.Seq[Set], func() error) { return k.MinimalGenerators(ctx, span(0, 30), opts) })
	requireLeavable(t, func(opts *Options) (iter.Seq[Set], func() error) {
		return MinimalTransversals(ctx, k.crosses.rows(nil), opts)
	})
	requireLeavable(t, func(opts *Options) (iter.Seq[Set], func() error) {
		return MinimalTransversals(ctx, sparseContext(3000, 3000, 2).crosses.rows(nil)[:60], opts)
	})
	var path [][2]int
	for g := range 20 {
		path = append(path, [2]int{g + 1, g})
	}
	requireLeavable(t, func(opts *Options) (iter.Seq[*Step], func() error) {
		return loop(21, []int{0}, path, Exists()).Steps(ctx, opts)
	})
}

func TestEnumeratorPanicsReachTheCaller(t *testing.T) {
	before := runtime.NumGoroutine()
	for workers := 1; workers <= 3; workers++ {
		require.PanicsWithValue(t, "mine", func() {
			_, _ = contranominalContext(60).Basis(t.Context(), &Options{Workers: workers,
				Transversals: func(context.Context, []Set, *Options) (iter.Seq[Set], func() error) { panic("mine") }})
		})
	}
	requireGoroutines(t, before)
}

func TestVeryDeepSearchesEndWell(t *testing.T) {
	if !longTests {
		t.Skip("large")
	}
	star, matching := make([]Set, 1_000_000), make([]Set, maxDepth+2)
	for e := range star {
		star[e] = NewSet(0, e+1)
	}
	require.Len(t, must(collect(MinimalTransversals(t.Context(), star, nil))), 2)
	for e := range matching {
		matching[e] = NewSet(2*e, 2*e+1)
	}
	require.ErrorContains(t, errorOf(collect(MinimalTransversals(t.Context(), matching, &Options{Workers: 1, Limit: 3}))), "levels deep")

	k := chainContext(3000)
	require.Equal(t, 2999, countCovers(must(k.Lattice(t.Context(), nil)).Poset))
	require.Len(t, must(k.Basis(t.Context(), nil)), 2999)
}

// raceBothWays requires that a method wins against another, whichever is the first.
func raceBothWays(t *testing.T, opts *Options, methods func() (winner, loser method[int])) {
	for first := range 2 {
		var pair [2]method[int]
		pair[first], pair[1-first] = methods()
		require.Equal(t, []int{7}, must(execute(t.Context(), opts, func(r *run) []int { return race(r, pair[0], pair[1]) })))
	}
}

// onceSet returns a method that finds so many results at once, and ends when a flag is set.
func onceSet(flag *atomic.Bool, results int64, end func(r *run)) method[int] {
	return func(r *run, found *atomic.Int64) []int {
		for found.Add(results); !flag.Load(); {
			r.check()
		}
		end(r)
		return []int{7}
	}
}

func TestRaceOutlivesAContenderThatRunsOutOfMemory(t *testing.T) {
	for workers := 1; workers <= 2; workers++ {
		raceBothWays(t, &Options{Workers: workers, MaxBytes: 1000}, func() (patient, greedy method[int]) {
			var isAhead atomic.Bool
			return func(r *run, found *atomic.Int64) []int {
				found.Add(1)
				for isAhead.Store(true); r.MaxBytes < 1000; { // until it runs alone
					r.check()
				}
				return []int{7}
			}, onceSet(&isAhead, 0, func(r *run) { r.reserve(2000) })
		})
	}
}

func TestRaceGivesTurnsToTheMethodThatIsBehind(t *testing.T) {
	for workers := 1; workers <= 2; workers++ {
		raceBothWays(t, &Options{Workers: workers}, func() (winner, stalled method[int]) {
			return func(*run, *atomic.Int64) []int { return []int{7} }, onceSet(new(atomic.Bool), 1<<40, nil)
		})
	}
}

func TestRaceDoesNotWaitForAMethodWithoutChecks(t *testing.T) {
	var hasBegun atomic.Bool
	deaf := func(r *run, _ *atomic.Int64) []int {
		hasBegun.Store(true)
		<-r.ctx.Done()
		return nil
	}
	winner := onceSet(&hasBegun, 0, func(*run) {})
	require.Equal(t, []int{7}, must(execute(t.Context(), &Options{Workers: 2}, func(r *run) []int { return race(r, winner, deaf) })))
}
