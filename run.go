package fca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"
)

// Options bound and observe a long call. They never change its answer: a call that would go
// past a limit fails with [ErrLimit]. A nil *Options, like a zero field, means the default.
type Options struct {
	// Workers is the most goroutines that work at once. The default is GOMAXPROCS.
	Workers int

	// Limit is the most concepts or rules in one result. By default only [RCF.Patterns] has such a limit.
	Limit int

	// MaxBytes is the most memory that one call may hold, its result included and its input not.
	// The default is 4 GiB (1 GiB on a 32-bit machine), or half of GOMEMLIMIT if that is less.
	MaxBytes int64

	// MaxSteps is the most steps of a relational analysis after step 0. The default is 10,000.
	MaxSteps int

	// Progress is told how far each stage of the work has come; total is 0 when unknown.
	// It is called on the caller's goroutine only. The names of the stages are meant for display.
	Progress func(stage string, done, total int)

	// Transversals lists minimal transversals wherever the library needs them.
	// The default is [MinimalTransversals].
	Transversals Enumerator
}

// ErrLimit is wrapped by the error of a call that would go past a limit: one of its [Options],
// or one on the size of a file.
var ErrLimit = errors.New("limit exceeded")

// withDefaults returns a copy of o, which may be nil, with the defaults filled in.
func (o *Options) withDefaults() (Options, error) {
	var opts Options
	if o != nil {
		opts = *o
	}
	if opts.Workers < 0 || opts.Limit < 0 || opts.MaxBytes < 0 || opts.MaxSteps < 0 {
		return opts, fmt.Errorf("fca: negative value in Options: Workers %d, Limit %d, MaxBytes %d, MaxSteps %d",
			opts.Workers, opts.Limit, opts.MaxBytes, opts.MaxSteps)
	}
	if opts.Workers == 0 {
		opts.Workers = runtime.GOMAXPROCS(0)
	}
	if opts.MaxBytes == 0 {
		opts.MaxBytes = 4 << 30
		if bits.UintSize == 32 {
			opts.MaxBytes = 1 << 30
		}
		opts.MaxBytes = min(opts.MaxBytes, debug.SetMemoryLimit(-1)/2)
	}
	opts.MaxSteps = cmp.Or(opts.MaxSteps, 10_000)
	return opts, nil
}

// An Enumerator lists the minimal transversals of a hypergraph, as [MinimalTransversals] does: each
// once, in any order. Set [Options].Transversals to have the library use one of your own. It may be
// called concurrently unless Options.Workers is 1, and should stop soon after ctx is cancelled.
type Enumerator func(ctx context.Context, edges []Set, opts *Options) (iter.Seq[Set], func() error)

// A run is one long call: its cancellation, limits, progress and workers.
//
// Engines return no errors. When a run must end early, its methods unwind the stack with an
// abort, which execute turns into the call's error, as in encoding/json.
type run struct {
	Options
	ctx      context.Context
	held     atomic.Int64 // bytes counted against MaxBytes
	halted   atomic.Bool  // one worker has failed, so the others must stop
	advice   string       // what to try when the result is too large, if there is more to say than usual
	outer    *run         // if not nil, the run that this is a part of
	onCheck  func()       // if not nil, is called by check
	reported time.Time    // when Progress was last called
}

// An abort is the panic that ends a run early. It has no error when a loop was left, or another worker has one.
type abort struct{ err error }

// execute calls body with a new run, and returns its result or the error that ended it.
func execute[T any](ctx context.Context, opts *Options, body func(*run) T) (result T, err error) {
	r := &run{ctx: ctx}
	if r.Options, err = opts.withDefaults(); err != nil {
		return result, err
	}
	aborted := attempt(func() {
		r.check()
		result = body(r)
	})
	if aborted != nil {
		err = aborted.err
	}
	return result, err
}

// attempt calls body, and returns the abort that ended it, if any.
func attempt(body func()) (aborted *abort) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case abort:
			aborted = &p
		default:
			panic(p)
		}
	}()
	body()
	return nil
}

// stream is execute for a body that yields its results. Each loop over the sequence is a new run,
// and the function returns the error of the latest loop to end.
func stream[T any](ctx context.Context, opts *Options, body func(r *run, yield func(T) bool)) (iter.Seq[T], func() error) {
	var last atomic.Pointer[error]
	last.Store(new(error))
	seq := func(yield func(T) bool) {
		_, err := execute(ctx, opts, func(r *run) struct{} {
			body(r, yield)
			return struct{}{}
		})
		last.Store(&err)
	}
	return seq, func() error { return *last.Load() }
}

// unbounded returns a run for a call that takes no options. It has one worker and never aborts.
func unbounded() *run {
	return &run{ctx: context.Background(), Options: Options{Workers: 1, MaxBytes: math.MaxInt64}}
}

// onAllCores is unbounded with as many workers as there are cores.
func onAllCores() *run {
	r := unbounded()
	r.Workers = runtime.GOMAXPROCS(0)
	return r
}

func (r *run) fail(err error) { panic(abort{err}) }

// check aborts if the run is cancelled. Engines call it every few milliseconds at most.
func (r *run) check() {
	if r.outer != nil {
		r.outer.check()
	} else if r.onCheck != nil {
		r.onCheck()
	}
	if err := r.ctx.Err(); err != nil || r.halted.Load() {
		r.fail(err)
	}
}

// tick is check for a loop with short turns, which i counts.
func (r *run) tick(i int) {
	const turnsPerCheck = 1024
	if i%turnsPerCheck == 0 {
		r.check()
	}
}

// A meter is tick for a loop whose turns differ much in their work. It belongs to one goroutine.
type meter struct {
	r    *run
	work int // since the last check
}

func (r *run) meter() meter { return meter{r: r} }

// workPerCheck is so many turns of an inner loop as take less than a millisecond.
const workPerCheck = 1 << 18

// spend counts work, in turns of an inner loop, and checks the run when there has been enough.
func (m *meter) spend(work int) {
	m.work += work
	if m.work >= workPerCheck {
		m.work = 0
		m.r.check()
	}
}

// reserve counts memory that is about to be allocated, and aborts if that is more than allowed.
// A negative number gives memory back.
func (r *run) reserve(bytes int64) {
	if r.held.Add(bytes) > r.MaxBytes {
		r.fail(memoryError{r.limitError(fmt.Sprintf("the call needs more than %d bytes (Options.MaxBytes)", r.MaxBytes))})
	}
}

// A memoryError tells that one way to a result needs too much memory. Another may not.
type memoryError struct{ error }

func (e memoryError) Unwrap() error { return e.error }

// resetHeld sets the count of memory, where all that was reserved beyond so many bytes is garbage now.
func (r *run) resetHeld(bytes int64) {
	r.held.Store(0)
	r.reserve(bytes)
}

// temporary returns a run for work whose memory is garbage soon after. It may use what is left of MaxBytes.
func (r *run) temporary() *run {
	inner := &run{ctx: r.ctx, outer: r, advice: r.advice, Options: Options{Workers: 1, MaxBytes: r.MaxBytes}}
	inner.held.Store(r.held.Load())
	return inner
}

// arena returns an arena whose memory is counted.
func (r *run) arena() *arena { return &arena{charge: r.reserve} }

// checkLimit aborts if a result may not have n items.
func (r *run) checkLimit(n int64, items string) {
	if r.Limit > 0 && n > int64(r.Limit) {
		r.failLimit(fmt.Sprintf("there are more than %d %s (Options.Limit)", r.Limit, items))
	}
}

// withoutLimit calls body with Limit lifted, for items that are only on the way to those that it counts.
func (r *run) withoutLimit(body func()) {
	limit := r.Limit
	r.Limit = 0
	body()
	r.Limit = limit
}

func (r *run) failLimit(cause string) { r.fail(r.limitError(cause)) }

func (r *run) limitError(cause string) error {
	return fmt.Errorf("fca: %w: %s; %s", ErrLimit, cause, cmp.Or(r.advice, "try a higher limit, or a part of the input"))
}

const progressInterval = 50 * time.Millisecond

// progress reports the start and end of a stage, and its course now and then. A stage without a
// name is not reported. Only the caller's goroutine may call it.
func (r *run) progress(stage string, done, total int) {
	if r.Progress != nil && stage != "" && (done == 0 || done == total || time.Since(r.reported) >= progressInterval) {
		r.reported = time.Now()
		r.Progress(stage, done, total)
	}
}

// Helpers for the slices that engines reuse.

// bytesOf returns the memory that a slice holds.
func bytesOf[T any](s []T) int64 { return int64(cap(s)) * sizeOf[T]() }

// allocate returns n zero elements, and counts their memory.
func allocate[T any](r *run, n int) []T {
	r.reserve(int64(n) * sizeOf[T]())
	return make([]T, n)
}

// resize returns s with length n, and counts any memory that this adds. It keeps the elements.
func resize[T any](r *run, s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return enlarge(r, s, n)
}

func enlarge[T any](r *run, s []T, n int) []T {
	room := max(n, 2*cap(s))
	r.reserve(int64(room-cap(s)) * sizeOf[T]())
	larger := make([]T, room)
	copy(larger, s[:cap(s)])
	return larger[:n]
}

// takeFrom returns the last of some free values, or else a new one.
func takeFrom[T any](free *[]*T) *T {
	n := len(*free) - 1
	if n < 0 {
		return new(T)
	}
	value := (*free)[n]
	*free = (*free)[:n]
	return value
}

// translate replaces each index by its entry in a table, in place.
func translate(indexes, table []int32) []int32 {
	for at, i := range indexes {
		indexes[at] = table[i]
	}
	return indexes
}

// pick returns the elements at the given indexes.
func pick[T any](from []T, indexes []int32) []T {
	picked := make([]T, len(indexes))
	for at, i := range indexes {
		picked[at] = from[i]
	}
	return picked
}

// gather is pick for a list that may be long. It counts the memory, and can be stopped.
func gather[T any](r *run, from []T, indexes []int32) []T {
	picked := allocate[T](r, len(indexes))
	for at, i := range indexes {
		r.tick(at + 1)
		picked[at] = from[i]
	}
	return picked
}

// positions inverts a list of distinct indexes below n. An index that is not listed gets -1.
func positions(indexes []int32, n int) []int32 {
	position := slices.Repeat([]int32{-1}, n)
	for at, i := range indexes {
		position[i] = int32(at)
	}
	return position
}

// renumber is translate for indexes of which some are -1, and stay so.
func renumber(indexes, table []int32) {
	for at, i := range indexes {
		if i >= 0 {
			indexes[at] = table[i]
		}
	}
}

func isAscending[T cmp.Ordered](list []T) bool {
	for at := 1; at < len(list); at++ {
		if list[at-1] >= list[at] {
			return false
		}
	}
	return true
}

// lists holds many lists of indexes in two flat arrays.
type lists struct {
	start []int // list i is items[start[i]:start[i+1]]
	items []int32
}

func (l *lists) len() int { return len(l.start) - 1 }

func (l *lists) at(i int) []int32 { return l.items[l.start[i]:l.start[i+1]] }

func (l *lists) bytes() int64 { return bytesOf(l.start) + bytesOf(l.items) }

// invert returns, for each index below width, the ascending numbers of those of n lists that hold it.
func invert(r *run, n, width int, list func(i int) []int32) lists {
	// A counting sort in one array. First next[j+2] counts the holders of j. After the running sum, next[j+1] is
	// where its list starts. Filling moves that on to where the list ends, which is where list j+1 starts.
	next := allocate[int](r, width+2)
	clear(next) // see makeWritten
	work := r.meter()
	for i := range n {
		indexes := list(i)
		work.spend(1 + len(indexes))
		for _, j := range indexes {
			next[j+2]++
		}
	}
	for j := range width {
		next[j+2] += next[j+1]
	}
	items := allocate[int32](r, next[width+1])
	for i := range n {
		indexes := list(i)
		work.spend(1 + len(indexes))
		for _, j := range indexes {
			items[next[j+1]] = int32(i)
			next[j+1]++
		}
	}
	return lists{next[:width+1], items}
}

// group returns, for each key below width, the ascending indexes that have it. A key of -1 is no key.
func group(r *run, keys []int32, width int) lists { return groupValues(r, keys, nil, width) }

// groupValues returns, for each key below width, the values that stand at its places. A -1 on either side is no pair.
// With nil for values, each is its place.
func groupValues(r *run, keys, values []int32, width int) lists {
	parts := sortParts(r, len(keys))
	// eachPiece goes through a part, with a check now and then.
	eachPiece := func(part int, do func(lo, hi int)) {
		size := len(keys)/parts + 1
		for lo, end := part*size, min(part*size+size, len(keys)); lo < end; lo += leastSortPart {
			r.check()
			do(lo, min(lo+leastSortPart, end))
		}
	}
	return countingSort(r, parts, width, func(part int, counts []int32) {
		eachPiece(part, func(lo, hi int) {
			for at := lo; at < hi; at++ {
				if key := keys[at]; key >= 0 && (values == nil || values[at] >= 0) {
					counts[key]++
				}
			}
		})
	}, func(part int, next, items []int32) {
		eachPiece(part, func(lo, hi int) {
			for at := lo; at < hi; at++ {
				key, value := keys[at], int32(at)
				if values != nil {
					value = values[at]
				}
				if key >= 0 && value >= 0 {
					items[next[key]] = value
					next[key]++
				}
			}
		})
	})
}

// leastSortPart is the fewest items that are worth a worker of a counting sort.
const leastSortPart = 1 << 16

// sortParts returns how many workers should sort so many items.
func sortParts(r *run, items int) int {
	const mostParts = 4 // each needs a counter for each key
	return max(1, min(items/leastSortPart, r.Workers, mostParts))
}

// countingSort returns the items of some parts by their keys, which are below width. Each part has a worker. First that
// counts the keys. Then it puts each item at the next place for its key, and moves that place on.
func countingSort[I int | int32](r *run, parts, width int, count func(part int, counts []I), place func(part int, next []I, items []int32)) lists {
	next := make([][]I, parts)
	r.eachLong(parts, func(part int) {
		next[part] = allocate[I](r, width)
		clear(next[part]) // see makeWritten
		count(part, next[part])
	})
	start := allocate[int](r, width+1)
	at := I(0)
	for key := range width {
		for _, next := range next {
			next[key], at = at, at+next[key]
		}
		start[key+1] = int(at)
	}
	items := allocate[int32](r, start[width])
	r.eachLong(parts, func(part int) { place(part, next[part], items) })
	r.reserve(-int64(parts) * bytesOf(next[0]))
	return lists{start, items}
}

// These thresholds choose among ways to the same answer. They are variables only so that tests can force each way.
var (
	// soloTime is how long the caller's goroutine works alone, so that small inputs start no goroutine.
	soloTime = 50 * time.Microsecond
	// raceTurn is the shortest turn of one of two competing methods.
	raceTurn = 500 * time.Microsecond
	// explorePatience is how long Explore goes from concept to concept before it first looks ahead for the next question.
	explorePatience = 2 * time.Millisecond
	// workBetweenPauses is how many turns of an inner loop a search makes before it checks for cancellation and idle workers.
	workBetweenPauses = 1 << 14

	// blockDensity is the most cells for each cross at which transposing bits beats transposing lists.
	blockDensity int64 = 64
	// objectsPerColumn is the least ratio at which a relational analysis orders concepts by their intents, not their extents.
	objectsPerColumn = 2
	// fewObjects is the most objects of a wide scaled context whose concepts are ordered by plain loops over bits.
	fewObjects = 256
	// fewTargets is the most targets in an intent that Step.Rules compares in pairs.
	fewTargets = 128
	// shortRow is the most attributes in an average row for which an AOC-poset is built from rows rather than columns.
	shortRow = 64
	// leastSortedFamily is the number of sets, for each word of one, from which they are sorted to find the maximal or irreducible ones.
	leastSortedFamily = 16 << 10
	// inclusionRoom is the most bytes spent on supersets that are kept only to save time.
	inclusionRoom int64 = 128 << 20

	// The most indexes for which each engine may use vectors.
	searchVectorLimit = maxVectorIndexes
	basisVectorLimit  = 2048
	// The most rows, and crosses of open attributes, with which a search for concepts goes on by masks.
	maskRowLimit   = wordBits
	maskCrossLimit = 400
	// That search keeps its lists as bits too if they take at most so many words for each cross, and are read so often.
	bitWordsPerCross = 3
	leastBitReads    = 2
	// preferVectors has engines use vectors even on data so sparse that lists are quicker.
	preferVectors = false
	// leastVectorWidth is the place in vectorWidths of the shortest vector that is used.
	leastVectorWidth = 0

	// searchDense, if not nil, says which of its two searches MinimalTransversals uses.
	searchDense *bool
	// fewIrreducible is the share of irreducible attributes below which a basis is derived from that of these alone.
	fewIrreducible = 0.5

	// singletonDensity is the number of cells for each cross from which concepts with one object are found without a search.
	singletonDensity int64 = 16
	// dividedPerPart is how many concepts ConceptsPart leaves above the subtrees that it deals out, for each part.
	// It decides which part a concept is in.
	dividedPerPart int64 = 256
	// searchDual, if not nil, says whether concepts are searched with objects and attributes swapped.
	searchDual *bool
	// manySets is the number of extents from which Stability looks up which of them meet, rather than try all pairs.
	manySets = 64
	// tableWordsPerPair is how many words of a table of subsets Stability will go through to spare itself a pair of extents.
	tableWordsPerPair int64 = 8
	// leastMergedObjects is the number of objects from which findings merge those that meet the same conditions. Fewer may be
	// worth shuffling, which takes them one by one.
	leastMergedObjects = 4096
	// leastScreened is the number of conditions, and of conclusions, from which findings screen the pairs of conditions.
	leastScreened = 150
	// shuffleBudget is the most words that findings count in all shuffled rounds. Unlike the others, it can change an answer.
	shuffleBudget = 1e9
)

// The limits on what is read, counted after decompression. Tests lower them.
var (
	maxTextBytes   int64 = 1 << 30
	maxLineBytes         = 64 << 20
	maxLines             = 100_000_000
	maxNames             = 10_000_000  // objects of one context, and likewise attributes
	maxCells             = 500_000_000 // of a table, counting those that short rows lack
	maxColumns           = 1_000_000   // of a table; each takes several hundred bytes
	maxPaddedCells       = 10_000_000  // that the short rows of a table lack, beyond a share; see checkTableSize
	maxBlankCells        = 100_000     // in a line of names, or in a row of CSV beyond those that an earlier row fills
	maxTagQuotes         = 100_000     // from one < of XML to the next
	maxSections          = 10_000      // contexts and relations, where a relation counts once for each quantifier
)

// vectorWidth returns the place in vectorWidths of the shortest vector for so many indexes, or -1.
func vectorWidth(indexes int) int {
	for width := leastVectorWidth; width < len(vectorWidths); width++ {
		if indexes <= 64*vectorWidths[width].words() {
			return width
		}
	}
	return -1
}
