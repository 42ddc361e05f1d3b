package fca

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// This file spreads the work of a run over goroutines, in three ways:
//
//   - run.each shares out a range of indexes.
//   - walkTree shares out a search tree, whose shape is not known beforehand.
//   - race runs two methods for one result, and takes the first to end.
//
// In each, the goroutine that called the library is the lead. It starts alone, so that a small input
// costs no goroutine, and it alone runs the user's code: Options.Progress, and the body of a stream's loop.
// The other workers are its helpers.

// A workerPool is the helpers of one job.
type workerPool struct {
	r       *run
	help    func()
	startAt time.Time
	started bool
	helpers sync.WaitGroup
	failure atomic.Pointer[any] // the first panic of a helper
}

// together calls lead on this goroutine, and help on so many others. The lead calls startHelpers now and
// then, and they start once it has worked alone for some time. All have ended when together returns. If one
// panics or aborts, the others are stopped, and the panic goes on in this goroutine.
func (r *run) together(helpers int, alone time.Duration, lead func(startHelpers func()), help func()) {
	pool := workerPool{r: r, help: help, startAt: time.Now().Add(alone), started: helpers <= 0}
	finished := false
	defer func() {
		if !finished {
			r.halted.Store(true)
		}
		pool.helpers.Wait()
		if p := pool.failure.Load(); p != nil {
			// An empty abort only says that the lead was stopped for the helper's sake. Any other panic comes first.
			if own := recover(); own != nil && own != (abort{}) {
				panic(own)
			}
			panic(*p)
		}
	}()
	lead(func() { pool.start(helpers) })
	finished = true
}

func (pool *workerPool) start(helpers int) {
	if pool.started || time.Now().Before(pool.startAt) {
		return
	}
	pool.started = true
	for range helpers {
		pool.helpers.Go(func() {
			defer func() {
				if p := recover(); p != nil && p != (abort{}) {
					pool.failure.CompareAndSwap(nil, &p)
					pool.r.halted.Store(true)
				}
			}()
			pool.help()
		})
	}
}

// How many indexes a worker of run.each takes at once. Cheap ones come in larger batches, so that workers
// seldom meet at the shared counter; costly ones in smaller, so that all end at about the same time.
const (
	costlyGrain = 16
	usualGrain  = 64
	cheapGrain  = 256
)

// each has some worker called for each index below n. They take the indexes in ascending order, grain at
// a time. Each goroutine makes its own worker, and so its own scratch space, with newWorker.
func (r *run) each(stage string, n, grain int, newWorker func() func(i int)) {
	if n > grain {
		r.shareRange(stage, n, grain, soloTime, newWorker)
	} else if n > 0 {
		r.progress(stage, 0, n)
		r.workOn(newWorker(), 0, n)
	}
	r.progress(stage, n, n)
}

// eachRange is each for indexes that are so cheap that a call for each would count.
func (r *run) eachRange(n int, do func(lo, hi int)) {
	r.each("", (n+cheapGrain-1)/cheapGrain, 4, func() func(int) {
		return func(at int) { do(at*cheapGrain, min(at*cheapGrain+cheapGrain, n)) }
	})
}

// eachLong is each for a few indexes that may each take long, so that the helpers must not wait for the first to end.
func (r *run) eachLong(n int, do func(i int)) {
	r.shareRange("", n, 1, 0, func() func(int) { return do })
}

func (r *run) shareRange(stage string, n, grain int, alone time.Duration, newWorker func() func(i int)) {
	var taken atomic.Int64
	takeBatches := func(beforeBatch func(done int)) {
		var worker func(int)
		for {
			lo := int(min(taken.Add(int64(grain))-int64(grain), int64(n)))
			if lo == n {
				return
			}
			beforeBatch(lo)
			if worker == nil {
				worker = newWorker()
			}
			r.workOn(worker, lo, min(lo+grain, n))
		}
	}
	lead := func(startHelpers func()) {
		takeBatches(func(done int) {
			r.progress(stage, done, n)
			startHelpers()
		})
	}
	r.together(min(r.Workers-1, (n-1)/grain), alone, lead, func() { takeBatches(func(int) {}) })
}

func (r *run) workOn(worker func(int), lo, hi int) {
	const indexesPerCheck = 4 // one index may take milliseconds, or hardly longer than a check
	for i := lo; i < hi; i++ {
		if (i-lo)%indexesPerCheck == 0 {
			r.check()
		}
		worker(i)
	}
}

// Search trees are shared like this:
//
//  1. Each worker searches depth first, by ordinary recursion. An engine calls walker.walk at each node
//     that has branches, and walk calls the node's visit method for each branch. So the worker's stack
//     of tasks knows which branches are still to come at each level.
//  2. Engines report their work with walker.spend. After workBetweenPauses of it the worker pauses. It
//     checks for cancellation, adds its results to the total, and looks whether another worker is idle.
//  3. If one is, it gives that worker the later half of the branches left at the level nearest to the root
//     that has any, as these are likely to be the most work. Nobody takes from another's stack, so a stack
//     needs no lock: branches change hands only at pauses.
//  4. The search ends when the last task does: the root's, or one that was given away.

// A fork is a node of a search tree that has numbered branches. Once it is walked it is only read, maybe by
// several workers at once. S is the state that each worker has of its own, such as its scratch space.
type fork[S any] interface {
	visit(state S, branch int)
}

// A statefulFork is a fork whose branches can be visited only with a state that has been changed on the way
// down to it. bring makes these changes to an idle worker's state, for a visit to some branch and the later ones.
type statefulFork[S any] interface {
	fork[S]
	bring(state S, branch int)
}

// A task is the branches of a fork from next up to end.
type task[S any] struct {
	fork      fork[S]
	next, end int
	shared    bool // some of the fork's branches have been given to another worker
}

// A sharedWalk is what the workers on one tree have in common.
type sharedWalk[S any] struct {
	r          *run
	stage      string
	found      atomic.Int64 // the results so far, as of each worker's last pause
	idle       atomic.Int32 // the workers that wait for a task
	unfinished atomic.Int32 // the tasks that are not done: the root's, and those given away
	tasks      chan task[S] // has no buffer, so a task is only ever given to a worker that waits for it
	leadCalls  chan func()  // what the helpers need the lead to do: yield their results to a stream's loop
	done       chan struct{}
	finish     func() // closes done, once
}

// A walker is one worker on a tree.
type walker[S any] struct {
	*sharedWalk[S]
	state        S
	startHelpers func()    // nil but for the lead
	stack        []task[S] // one for each call of walk that is under way, the root's first
	workBudget   int       // the work left until the next pause
	tasksGiven   int       // an engine can tell by this whether a part of its recursion was shared
	count        int64     // the results since the last pause; engines add to it
	flush        func()    // for a stream: passes on the results that the worker has buffered
}

const (
	// maxDepth keeps a walk well within the stack that Go allows a goroutine, as an overflow cannot be recovered from.
	maxDepth = 200_000
	// maxLeadCalls bounds the batches of results that wait for a slow loop, and so the memory of a stream.
	maxLeadCalls = 4
)

// walkTree searches a tree, and returns the number of results that the workers counted. Each worker gets
// its state from newState, and the lead begins with walkRoot. Progress and errors call the results stage.
func walkTree[S any](r *run, stage string, newState func(*walker[S]) S, walkRoot func(S)) int64 {
	t := &sharedWalk[S]{r: r, stage: stage, tasks: make(chan task[S]), leadCalls: make(chan func(), maxLeadCalls), done: make(chan struct{})}
	t.finish = sync.OnceFunc(func() { close(t.done) })
	t.unfinished.Store(1)
	newWalker := func(startHelpers func()) *walker[S] {
		w := &walker[S]{sharedWalk: t, startHelpers: startHelpers, workBudget: workBetweenPauses}
		w.state = newState(w)
		return w
	}
	// Both defer finish, so that nobody waits for a worker that has panicked.
	lead := func(startHelpers func()) {
		defer t.finish()
		w := newWalker(startHelpers)
		walkRoot(w.state)
		if w.endTask() {
			w.takeTasks()
		}
		w.makeLeadCalls() // the helpers queue their last results before they end their tasks
	}
	help := func() {
		defer t.finish()
		newWalker(nil).takeTasks()
	}
	r.progress(stage, 0, 0)
	r.together(r.Workers-1, soloTime, lead, help)
	r.progress(stage, int(t.found.Load()), int(t.found.Load()))
	return t.found.Load()
}

func (w *walker[S]) isLead() bool { return w.startHelpers != nil }

// walk visits the branches of a fork, but for those that it gives away. If it gave any, it reports true:
// another worker may then still read the fork, so the engine must not reuse its memory. That covers only this fork.
// Where deeper forks refer to its memory, the engine compares tasksGiven before and after.
func (w *walker[S]) walk(f fork[S], from, to int) (shared bool) {
	level := len(w.stack)
	if level == maxDepth {
		w.r.failLimit(fmt.Sprintf("the search for %s branches more than %d levels deep", w.stage, maxDepth))
	}
	w.stack = append(w.stack, task[S]{fork: f, next: from, end: to})
	// The task is looked up anew each time: a visit may move the stack, and a pause may lower the task's end.
	for t := &w.stack[level]; t.next < t.end; t = &w.stack[level] {
		branch := t.next
		t.next++ // before the pause, so that this branch is not given away
		w.pauseIfDue()
		f.visit(w.state, branch)
	}
	shared = w.stack[level].shared
	w.stack = w.stack[:level]
	return shared
}

// spend counts work, in turns of an inner loop. A rough figure will do.
func (w *walker[S]) spend(work int) { w.workBudget -= work }

func (w *walker[S]) pauseIfDue() {
	if w.workBudget < 0 {
		w.pause()
	}
}

func (w *walker[S]) pause() {
	w.workBudget = workBetweenPauses
	w.r.check()
	w.reportCount()
	if w.isLead() {
		w.startHelpers()
		w.makeLeadCalls()
	}
	if w.idle.Load() > 0 {
		w.giveTask()
	}
}

// giveTask offers an idle worker the later half, rounded up, of the branches left nearest to the root.
func (w *walker[S]) giveTask() {
	level := slices.IndexFunc(w.stack, func(t task[S]) bool { return t.next < t.end })
	if level < 0 {
		return
	}
	t := &w.stack[level]
	middle := t.next + (t.end-t.next)/2
	w.unfinished.Add(1) // first, as the receiver may end the task at once
	select {
	case w.tasks <- task[S]{fork: t.fork, next: middle, end: t.end}:
		t.end, t.shared = middle, true
		w.tasksGiven++
	default: // the idle worker has got another task meanwhile
		w.unfinished.Add(-1)
	}
}

// reportCount adds the worker's results to the total.
func (w *walker[S]) reportCount() {
	found := w.found.Add(w.count)
	w.count = 0
	if w.flush == nil { // a stream applies the limit itself, after it has yielded exactly that many
		w.r.checkLimit(found, w.stage)
	}
	if w.isLead() && found > 0 {
		w.r.progress(w.stage, int(found), 0)
	}
}

// endTask passes on the results of the worker's task, and reports whether other tasks are unfinished.
func (w *walker[S]) endTask() (othersLeft bool) {
	if w.flush != nil {
		w.flush()
	}
	w.reportCount()
	if w.unfinished.Add(-1) == 0 {
		w.finish()
		return false
	}
	return true
}

// takeTasks waits for tasks and does them, until the search has ended.
func (w *walker[S]) takeTasks() {
	// The lead has its duties while it waits. For a helper these channels stay nil, and never fire.
	var calls chan func()
	var ticks <-chan time.Time
	if w.isLead() {
		calls, ticks = w.leadCalls, time.Tick(progressInterval)
	}
	for othersLeft := true; othersLeft; {
		w.idle.Add(1)
		select {
		case t := <-w.tasks:
			w.idle.Add(-1)
			if f, ok := t.fork.(statefulFork[S]); ok {
				f.bring(w.state, t.next)
			}
			w.walk(t.fork, t.next, t.end)
			othersLeft = w.endTask()
		case call := <-calls:
			w.idle.Add(-1)
			call()
		case <-ticks:
			w.idle.Add(-1)
			w.reportCount()
		case <-w.done:
			return
		}
	}
}

// makeLeadCalls makes the calls that are waiting now.
func (w *walker[S]) makeLeadCalls() {
	for range len(w.leadCalls) {
		call := <-w.leadCalls
		call()
	}
}

// callOnLead queues a call for the lead. It waits while the queue is full.
func (w *walker[S]) callOnLead(call func()) {
	select {
	case w.leadCalls <- call:
	case <-w.done: // another worker has failed, or the loop was left
		w.r.fail(nil)
	}
}

// A resultSink hands the results of a stream to its loop. Only the lead may call deliver.
type resultSink[T any] struct {
	r       *run
	items   string // what the results are called
	yield   func(T) bool
	count   int64
	batches sync.Pool // of *[]T, for the resultBuffers
}

// deliver yields a result. If the loop is left, it ends the run without an error.
func (s *resultSink[T]) deliver(value T) {
	s.count++
	s.r.checkLimit(s.count, s.items)
	if !s.yield(value) {
		s.r.fail(nil)
	}
	s.r.check()
}

// A resultBuffer takes the results of one worker to a resultSink. The lead's go there at once, and a
// helper's in batches, which the lead delivers when it pauses or waits.
type resultBuffer[T any] struct {
	*resultSink[T]
	callOnLead func(func()) // nil for the lead
	batch      *[]T
}

// batchSize is enough results to make the cost of passing them between goroutines small.
const batchSize = 512

func newResultBuffer[T, S any](sink *resultSink[T], w *walker[S]) *resultBuffer[T] {
	b := &resultBuffer[T]{resultSink: sink}
	if !w.isLead() {
		b.callOnLead = w.callOnLead
	}
	w.flush = b.flush
	return b
}

func (b *resultBuffer[T]) put(value T) {
	if b.callOnLead == nil {
		b.deliver(value)
		return
	}
	if b.batch == nil {
		b.batch, _ = b.batches.Get().(*[]T)
	}
	if b.batch == nil {
		b.batch = new(make([]T, 0, batchSize))
	}
	*b.batch = append(*b.batch, value)
	if len(*b.batch) == batchSize {
		b.flush()
	}
}

func (b *resultBuffer[T]) flush() {
	batch := b.batch
	if batch == nil {
		return
	}
	b.batch = nil
	b.callOnLead(func() {
		for _, value := range *batch {
			b.deliver(value)
		}
		*batch = (*batch)[:0]
		b.batches.Put(batch)
	})
}

// A method is one way to a list of results. It adds to found as it comes upon them.
type method[T any] func(r *run, found *atomic.Int64) []T

// race runs two methods for the same results, and returns those of the first to end. They take turns, each with all
// workers and half the memory. Only the first reports progress.
func race[T any](r *run, first, second method[T]) []T {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	var (
		firstToEnd sync.Once
		results    []T
		err        error
		ended      int // the method
	)
	methods := [...]method[T]{first, second}
	t := &turns{start: time.Now(), over: ctx.Done(), mayOverlap: r.Workers > 1, changed: make(chan struct{})}
	t.ends[0].Store(int64(raceTurn))
	compete := func(i int, progress func(string, int, int)) {
		defer cancel()
		opts := r.Options
		opts.Progress, opts.MaxBytes = progress, max(1, (r.MaxBytes-r.held.Load())/2)
		value, failure := execute(ctx, &opts, func(inner *run) []T {
			inner.advice, inner.onCheck = r.advice, func() { t.await(i) }
			return methods[i](inner, &t.found[i])
		})
		firstToEnd.Do(func() { results, err, ended = value, failure, i })
	}
	lead := func(startSecond func()) {
		t.startSecond = startSecond
		compete(0, r.Progress)
	}
	r.together(1, 0, lead, func() { compete(1, nil) })
	r.check()
	// Most memory goes to the results, which both need. If it runs short, the one that is
	// ahead is the first to finish with all of it, or to find that this is not enough.
	if errors.As(err, new(memoryError)) {
		leader := 1 - ended
		if t.found[ended].Load() > t.found[leader].Load() {
			leader = ended
		}
		return methods[leader](r, new(atomic.Int64))
	}
	if err != nil {
		r.fail(err)
	}
	return results
}

// turns shares out time between the two methods of a race. Both must find all results, so a turn goes to the one that
// has found more for its time. If that one then stalls, it has at most the time in which the other would catch up.
type turns struct {
	start       time.Time
	over        <-chan struct{}
	mayOverlap  bool // a method that overstays its turn need not be waited for, as there is more than one worker
	startSecond func()
	found       [2]atomic.Int64
	ends        [2]atomic.Int64 // of each method's turn, as the time since start; 0 while it has none

	mu      sync.Mutex
	running int
	spent   [2]time.Duration // on the turns before this one
	changed chan struct{}    // is closed when running changes
}

const (
	longestTurn = 20 * time.Millisecond
	leastShare  = 16 // the method that is behind has one part in so many of the time
	// Until the second method has had a turn, it is taken to need so long for a result.
	presumedPace = 50 * time.Microsecond
)

// await returns when it is the turn of a method, or the race is over.
func (t *turns) await(method int) {
	for int64(time.Since(t.start)) >= t.ends[method].Load() {
		running, changed := t.advance()
		if running == method {
			return
		}
		var overdue <-chan time.Time // an Enumerator may go on for long without a result, and so without a check
		if t.mayOverlap {
			overdue = time.After(2 * longestTurn)
		}
		select {
		case <-changed:
		case <-overdue:
		case <-t.over:
			return
		}
	}
}

// advance begins the next turn if this one is up. It returns whose turn it is then.
func (t *turns) advance() (running int, changed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Since(t.start)
	if int64(now) < t.ends[t.running].Load() {
		return t.running, t.changed
	}
	t.spent[t.running] = now - t.spent[1-t.running]
	length := min(max(raceTurn, now/(2*leastShare)), longestTurn)
	pace := func(i int) time.Duration { return max(t.spent[i], presumedPace) / time.Duration(t.found[i].Load()+1) }
	next := oneIf(pace(1) < pace(0))
	if t.spent[1-next]+length < now/leastShare {
		next = 1 - next
	}
	t.ends[1-next].Store(0)
	t.ends[next].Store(int64(now + length))
	if next != t.running {
		close(t.changed)
		t.running, t.changed = next, make(chan struct{})
		t.startSecond()
	}
	return t.running, t.changed
}
