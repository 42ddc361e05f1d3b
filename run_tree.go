package fca

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// This file walks a search tree with several workers. Each goes depth first, and now and then looks
// whether another is idle. If so, it gives away half of the branches left at its highest fork.

// A fork is a node of a search tree. Once walked it is only read, maybe by several workers at once,
// each with its own state S.
type fork[S any] interface {
	visit(state S, branch int)
}

// A seatedFork needs a worker's state to stand at the fork. seat brings an idle worker's there, and back after do.
type seatedFork[S any] interface {
	fork[S]
	seat(state S, do func())
}

// A task is the branches of a fork from next up to end.
type task[S any] struct {
	fork      fork[S]
	next, end int
	shared    bool // another worker has some of the fork's branches
}

// A tree is what the workers of one walk share.
type tree[S any] struct {
	r      *run
	stage  string
	found  atomic.Int64 // results so far, as of each worker's last pause
	idle   atomic.Int32 // workers that wait for a task
	busy   atomic.Int32 // tasks that are not finished
	tasks  chan task[S]
	mail   chan func() // calls that must be made on the caller's goroutine
	done   chan struct{}
	finish func() // closes done
}

// A walker is one worker's place in a tree.
type walker[S any] struct {
	*tree[S]
	state S
	hire  func() // not nil on the caller's goroutine
	stack []task[S]
	fuel  int    // work left until the next pause
	gifts int    // tasks given away
	count int64  // results since the last pause
	flush func() // if not nil, sends on what the worker has gathered
}

// maxDepth keeps a walk well within the stack that Go allows a goroutine, which it would not survive to overrun.
const maxDepth = 200_000

// pauseFuel is the work between pauses, in turns of an inner loop.
var pauseFuel = 1 << 14

// explore calls start, which walks the root, and returns the number of results that the workers
// counted. Progress and Options.Limit call them stage.
func explore[S any](r *run, stage string, newState func(*walker[S]) S, start func(S)) int64 {
	t := &tree[S]{r: r, stage: stage, tasks: make(chan task[S]), mail: make(chan func(), 4), done: make(chan struct{})}
	t.finish = sync.OnceFunc(func() { close(t.done) })
	t.busy.Store(1)
	newWalker := func(hire func()) *walker[S] {
		w := &walker[S]{tree: t, hire: hire, fuel: pauseFuel}
		w.state = newState(w)
		return w
	}
	r.progress(stage, 0, 0)
	r.together(r.Workers-1, func(hire func()) {
		defer t.finish()
		w := newWalker(hire)
		start(w.state)
		w.serve(w.endTask())
		w.readMail()
	}, func() {
		defer t.finish() // on a panic, so that no one waits for this worker
		newWalker(nil).serve(true)
	})
	r.progress(stage, int(t.found.Load()), int(t.found.Load()))
	return t.found.Load()
}

// walk visits the branches of a fork, and reports whether another worker may still read the fork.
func (w *walker[S]) walk(f fork[S], from, to int) (shared bool) {
	top := len(w.stack)
	if top == maxDepth {
		w.r.failLimit(fmt.Sprintf("the search for %s branches more than %d levels deep", w.stage, maxDepth))
	}
	w.stack = append(w.stack, task[S]{fork: f, next: from, end: to})
	for t := &w.stack[top]; t.next < t.end; t = &w.stack[top] {
		branch := t.next
		if t.next++; w.fuel < 0 {
			w.pause()
		}
		f.visit(w.state, branch)
	}
	shared, w.stack = w.stack[top].shared, w.stack[:top]
	return shared
}

// pause does all that a worker must do now and then.
func (w *walker[S]) pause() {
	w.fuel = pauseFuel
	w.r.check()
	w.report()
	if w.hire != nil {
		w.hire()
		w.readMail()
	}
	if w.idle.Load() <= 0 {
		return
	}
	for at := range w.stack {
		if t := &w.stack[at]; t.next < t.end {
			half := t.end - (t.end-t.next+1)/2
			w.busy.Add(1)
			select {
			case w.tasks <- task[S]{fork: t.fork, next: half, end: t.end}:
				t.end, t.shared, w.gifts = half, true, w.gifts+1
			default:
				w.busy.Add(-1)
			}
			return
		}
	}
}

func (w *walker[S]) report() {
	found := w.found.Add(w.count)
	if w.count = 0; w.flush == nil {
		w.r.admit(found, w.stage)
	}
	if w.hire != nil && found > 0 {
		w.r.progress(w.stage, int(found), 0)
	}
}

// endTask reports whether other tasks are left.
func (w *walker[S]) endTask() bool {
	if w.flush != nil {
		w.flush()
	}
	w.report()
	if w.busy.Add(-1) == 0 {
		w.finish()
		return false
	}
	return true
}

// serve takes tasks from the others, as long as there are more.
func (w *walker[S]) serve(more bool) {
	var mail chan func()
	var ticks <-chan time.Time
	if more && w.hire != nil {
		mail, ticks = w.mail, time.Tick(progressInterval)
	}
	for more {
		w.idle.Add(1)
		select {
		case t := <-w.tasks:
			w.idle.Add(-1)
			if f, ok := t.fork.(seatedFork[S]); ok {
				f.seat(w.state, func() { w.walk(f, t.next, t.end) })
			} else {
				w.walk(t.fork, t.next, t.end)
			}
			more = w.endTask()
		case call := <-mail:
			w.idle.Add(-1)
			call()
		case <-ticks:
			w.idle.Add(-1)
			w.report()
		case <-w.done:
			return
		}
	}
}

// readMail makes the calls that are waiting now.
func (w *walker[S]) readMail() {
	for range len(w.mail) {
		(<-w.mail)()
	}
}

// post has the caller's goroutine make a call.
func (w *walker[S]) post(call func()) {
	select {
	case w.mail <- call:
	case <-w.done:
		w.r.fail(nil)
	}
}
