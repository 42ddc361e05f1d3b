package fca

import (
	"context"
	"fmt"
	"iter"
	"math"
	"sync/atomic"
	"time"
)

// A run is one long call: its cancellation, limits, progress and workers.
//
// Engines return no errors. When a run must end early, its methods unwind the stack with an
// abort, which execute turns into the call's error, as in encoding/json.
type run struct {
	Options
	ctx      context.Context
	held     atomic.Int64 // bytes counted against MaxBytes
	halted   atomic.Bool  // one worker has failed, so the others must stop
	advice   string       // what to try when the result is too large
	outer    *run         // if not nil, the run that this is a part of
	onCheck  func()       // if not nil, is called by check; the run has one worker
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
	if i%1024 == 0 {
		r.check()
	}
}

// reserve counts memory that is about to be allocated, and aborts if that is more than allowed.
func (r *run) reserve(bytes int64) {
	if r.held.Add(bytes) > r.MaxBytes {
		r.fail(memoryError{r.limitError(fmt.Sprintf("the call needs more than %d bytes (Options.MaxBytes)", r.MaxBytes))})
	}
}

// A memoryError tells that one way to a result needs too much memory. Another may not.
type memoryError struct{ error }

func (e memoryError) Unwrap() error { return e.error }

// hold sets the count of memory: all that was reserved beyond so many bytes is garbage now.
func (r *run) hold(bytes int64) {
	r.held.Store(0)
	r.reserve(bytes)
}

// aside returns a run for work whose memory is garbage soon after. It may use what is left of MaxBytes.
func (r *run) aside() *run {
	inner := &run{ctx: r.ctx, outer: r, advice: r.advice, Options: Options{Workers: 1, MaxBytes: r.MaxBytes}}
	inner.held.Store(r.held.Load())
	return inner
}

// arena returns an arena whose memory is counted.
func (r *run) arena() *arena { return &arena{charge: r.reserve} }

// admit aborts if a result may not have n items.
func (r *run) admit(n int64, items string) {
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
	if r.advice != "" {
		cause += "; " + r.advice
	}
	return fmt.Errorf("fca: %w: %s", ErrLimit, cause)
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
