package fca

import (
	"sync"
	"sync/atomic"
	"time"
)

// soloTime is how long the caller's goroutine works alone, so that small inputs start no goroutine.
var soloTime = 50 * time.Microsecond

// A crew is the goroutines that help the caller's with one job.
type crew struct {
	r       *run
	help    func()
	began   time.Time
	hired   bool
	helpers sync.WaitGroup
	failure atomic.Pointer[any] // the first panic of a helper
}

// together calls lead on the caller's goroutine. Once lead has hired the crew, help runs on
// up to helpers more. All have ended when together returns, and if one panics or aborts, the others
// are stopped and the panic goes on in the caller's goroutine.
func (r *run) together(helpers int, lead func(hire func()), help func()) {
	c := crew{r: r, help: help, began: time.Now(), hired: helpers <= 0}
	finished := false
	defer func() {
		if !finished {
			r.halted.Store(true)
		}
		c.helpers.Wait()
		if p := c.failure.Load(); p != nil {
			if own := recover(); own != nil && own != (abort{}) {
				panic(own)
			}
			panic(*p)
		}
	}()
	lead(func() { c.hire(helpers) })
	finished = true
}

// hire starts n helpers, once, and only when the job has proved long enough.
func (c *crew) hire(n int) {
	if c.hired || time.Since(c.began) < soloTime {
		return
	}
	c.hired = true
	for range n {
		c.helpers.Go(func() {
			defer func() {
				if p := recover(); p != nil && p != (abort{}) {
					c.failure.CompareAndSwap(nil, &p)
					c.r.halted.Store(true)
				}
			}()
			c.help()
		})
	}
}

// each covers the indexes below n with calls to workers, which take them in ascending order,
// grain at a time. Each goroutine makes its worker, and so its scratch space, with newWorker.
func (r *run) each(stage string, n, grain int, newWorker func() func(i int)) {
	if n > grain {
		r.share(stage, n, grain, newWorker)
	} else if n > 0 {
		r.progress(stage, 0, n)
		r.work(newWorker(), 0, n)
	}
	r.progress(stage, n, n)
}

func (r *run) share(stage string, n, grain int, newWorker func() func(i int)) {
	var next atomic.Int64
	loop := func(between func(done int)) {
		var worker func(int)
		for {
			lo := int(min(next.Add(int64(grain))-int64(grain), int64(n)))
			if lo == n {
				return
			}
			if between(lo); worker == nil {
				worker = newWorker()
			}
			r.work(worker, lo, min(lo+grain, n))
		}
	}
	r.together(min(r.Workers-1, (n-1)/grain), func(hire func()) {
		loop(func(done int) {
			r.progress(stage, done, n)
			hire()
		})
	}, func() { loop(func(int) {}) })
}

func (r *run) work(worker func(int), lo, hi int) {
	for i := lo; i < hi; i++ {
		if i%4 == 0 || i == lo {
			r.check()
		}
		worker(i)
	}
}
