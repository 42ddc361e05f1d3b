package fca

import (
	"context"
	"iter"
	"sync"
	"time"
)

// raceTurn is how long a contender goes on before the other starts or, with one worker, has its turn.
var raceTurn = 500 * time.Microsecond

// race returns the result of the first to end of two ways to the same answer. Each may use half the
// memory. The lead uses one worker, and the rival all others. If there is only one, they take turns.
func race[T any](r *run, lead, rival func(*run) T) T {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	var (
		first  sync.Once
		result T
		err    error
	)
	// contend runs one of them, and calls pass now and then. Only the caller's goroutine reports progress.
	contend := func(body func(*run) T, workers int, reports bool, pass func()) {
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
		first.Do(func() { result, err = value, failure })
	}
	if r.Workers > 1 {
		r.together(1, func(hire func()) { contend(lead, 1, true, hire) }, func() { contend(rival, r.Workers-1, false, nil) })
	} else {
		resume, stop := iter.Pull(func(yield func(struct{}) bool) { contend(lead, 1, false, func() { yield(struct{}{}) }) })
		defer stop()
		if _, paused := resume(); paused {
			contend(rival, 1, true, func() { resume() })
		}
	}
	if err != nil {
		r.check()
		r.fail(err)
	}
	return result
}
