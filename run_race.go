package fca

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"
)

// raceTurn is how long a contender goes on before the other starts or, with one worker, has its turn.
var raceTurn = 500 * time.Microsecond

// race returns the result of the first to end of two ways to the same answer. The lead uses one worker,
// and the rival all others; if there is only one, they take turns. Each may use half the memory. If that is
// too little for one, the other starts again alone, with all of it.
func race[T any](r *run, lead, rival func(*run) T) T {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	var (
		first  sync.Once
		result T
		err    error
		other  func(*run) T // than the first to end
	)
	// contend runs one of them, and calls pass now and then. Only the caller's goroutine reports progress.
	contend := func(body, opponent func(*run) T, workers int, reports bool, pass func()) {
		defer cancel()
		opts := r.Options
		if opts.Workers, opts.MaxBytes = workers, max(1, (r.MaxBytes-r.held.Load())/2); !reports {
			opts.Progress = nil
		}
		value, failure := execute(ctx, &opts, func(inner *run) T {
			if began := time.Now(); pass != nil {
				inner.onCheck = func() {
					if time.Since(began) >= raceTurn {
						pass()
						began = time.Now()
					}
				}
			}
			return body(inner)
		})
		first.Do(func() { result, err, other = value, failure, opponent })
	}
	if r.Workers > 1 {
		r.together(1, func(hire func()) { contend(lead, rival, 1, true, hire) }, func() { contend(rival, lead, r.Workers-1, false, nil) })
	} else {
		resume, stop := iter.Pull(func(yield func(struct{}) bool) { contend(lead, rival, 1, false, func() { yield(struct{}{}) }) })
		defer stop()
		if _, paused := resume(); paused {
			contend(rival, lead, 1, true, func() { resume() })
		}
	}
	if r.check(); errors.As(err, new(memoryError)) {
		return other(r)
	} else if err != nil {
		r.fail(err)
	}
	return result
}
