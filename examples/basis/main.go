// Basis reads a context and prints its canonical basis, or a basis of its association rules, by falling support.
//
// Usage:
//
//	basis [flags] context-file
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/fca/fca"
)

var (
	minSupport    = flag.Int("support", 0, "the fewest objects that must support a rule")
	minConfidence = flag.Float64("confidence", 1, "the least confidence of a rule, from 0 to 1")
	format        = flag.String("format", "text", "text, csv or json")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Stdout, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, files []string) error {
	if len(files) != 1 {
		return errors.New("give the flags first, and then one context file, such as testdata/shapes.csv")
	}
	k, err := fca.ReadFile(files[0])
	if err != nil {
		return err
	}
	opts, wipe := &fca.Options{}, ""
	if info, err := os.Stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		wipe = "\r\x1b[K"
		opts.Progress = func(stage string, done, _ int) { fmt.Fprintf(os.Stderr, "%s%d %s", wipe, done, stage) }
	}
	// With support 0 and confidence 1, these are the rules of k.Basis.
	rules, err := k.AssociationRules(ctx, *minSupport, *minConfidence, opts)
	fmt.Fprint(os.Stderr, wipe)
	if err != nil {
		return err
	}
	return k.WriteRules(out, rules, fca.Format(*format))
}
