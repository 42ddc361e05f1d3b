// Lattice reads a context, builds its concept lattice or another structure, and prints a summary.
//
// Usage:
//
//	lattice [flags] context-file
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
	"strings"

	"github.com/fca/fca"
)

var (
	structure  = flag.String("structure", "lattice", "lattice, iceberg, aoc, attributes or objects")
	minSupport = flag.Int("support", 0, "the fewest objects in a concept of an iceberg")
	count      = flag.Int("n", 10, "how many of the largest concepts to print")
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
		return errors.New("give the flags first, and then one context file, such as testdata/animals.cxt")
	}
	s, known := map[string]fca.Structure{
		"lattice": fca.Iceberg(*minSupport), "iceberg": fca.Iceberg(*minSupport),
		"aoc": fca.AOC(), "attributes": fca.AttributeConcepts(), "objects": fca.ObjectConcepts(),
	}[*structure]
	if !known {
		return fmt.Errorf("unknown structure %q: use lattice, iceberg, aoc, attributes or objects", *structure)
	}
	k, err := fca.ReadFile(files[0])
	if err != nil {
		return err
	}
	p, err := k.Poset(ctx, s, nil)
	if err != nil {
		return err
	}

	covers := 0
	for i := range p.Len() {
		covers += p.Children(i).Len()
	}
	fmt.Fprintf(out, "%d objects, %d attributes: %d concepts, %d covers\n", k.Objects().Len(), k.Attributes().Len(), p.Len(), covers)
	for i := range min(*count, p.Len()) {
		c := p.Concept(i)
		fmt.Fprintf(out, "#%-4d %6d objects  {%s}\n", i, c.Support(), strings.Join(k.Attributes().Of(c.Intent()), ", "))
	}
	return nil
}
