package fca

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"runtime/debug"
)

// Options bound and observe a long call. They never change its answer: a call that would go
// past a limit fails with [ErrLimit]. A nil *Options, like a zero field, means the default.
type Options struct {
	// Workers is the most goroutines that work at once. The default is GOMAXPROCS.
	Workers int

	// Limit is the most concepts or rules in one result. By default there is no such limit.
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
