package fca

import "sync"

// A delivery hands the results of a stream to its loop, on the caller's goroutine.
type delivery[T any] struct {
	r       *run
	items   string // what the results are called
	yield   func(T) bool
	count   int64
	batches sync.Pool // of *[]T
}

// deliver yields a result. If the loop is left, it ends the run without an error.
func (d *delivery[T]) deliver(value T) {
	d.count++
	d.r.admit(d.count, d.items)
	if !d.yield(value) {
		d.r.fail(nil)
	}
	d.r.check()
}

// An outbox takes the results of one worker to a delivery, in batches unless it is the caller's goroutine.
type outbox[T any] struct {
	*delivery[T]
	post  func(func()) // nil on the caller's goroutine
	batch *[]T
}

const batchSize = 512

// newOutbox also leaves Options.Limit to the delivery, which applies it exactly.
func newOutbox[T, S any](d *delivery[T], w *walker[S]) *outbox[T] {
	o := &outbox[T]{delivery: d}
	if w.hire == nil {
		o.post = w.post
	}
	w.flush = o.flush
	return o
}

func (o *outbox[T]) put(value T) {
	if o.post == nil {
		o.deliver(value)
		return
	}
	if o.batch == nil {
		if o.batch, _ = o.batches.Get().(*[]T); o.batch == nil {
			o.batch = new(make([]T, 0, batchSize))
		}
	}
	if *o.batch = append(*o.batch, value); len(*o.batch) == batchSize {
		o.flush()
	}
}

func (o *outbox[T]) flush() {
	if batch := o.batch; batch != nil {
		o.batch = nil
		o.post(func() {
			for _, value := range *batch {
				o.deliver(value)
			}
			*batch = (*batch)[:0]
			o.batches.Put(batch)
		})
	}
}
