// Products prints the variability of a product comparison matrix. Given a second matrix, and the column of
// the first that names its products, it also finds rules across the two.
//
// Usage:
//
//	products [flags] [matrix.csv [other.csv]]
//
// With no file it compares five wikis and their languages. They are the small example of Carbonnel, Huchard
// and Gutierrez, "Variability representation in product lines using concept lattices" (2015), except that
// the column on spam is made up.
package main

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fca/fca"
)

//go:embed wikis.csv languages.csv
var samples embed.FS

var (
	column     = flag.String("column", "", "the column of the first matrix that names the products of the second")
	key        = flag.String("key", "", "the column of the first matrix that names its products (default: a guess)")
	headerRows = flag.Int("header", 0, "the number of header rows in the first matrix (default: a guess)")
	separators = flag.String("separators", "", "what else separates values in a cell, with spaces between: '/ & and'")
	notes      = flag.Bool("notes", false, "print what was changed or guessed in the matrices")
	count      = flag.Int("n", 15, "the most lines to print of each kind; 0 for all")
	output     = flag.String("o", "", "a file for the first matrix's concepts: .svg, .dot or .json")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background(), os.Stdout, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, files []string) error {
	open := func(name string) (fs.File, error) { return os.Open(name) }
	shared, link := fca.TableOptions{Separators: strings.Fields(*separators)}, *column
	if len(files) == 0 {
		open, files, link = samples.Open, []string{"wikis.csv", "languages.csv"}, "Language"
		shared.Separators = []string{"&", "and"}
		shared.Synonyms = map[string]string{"OO": "Object-Oriented", "Object Oriented": "Object-Oriented"}
	}
	if len(files) > 2 || (len(files) == 2) != (link != "") {
		return errors.New("give the flags first, and then one matrix, or two with -column")
	}
	tables := make([]*fca.Table, len(files))
	for i, name := range files {
		opts := shared
		if i == 0 {
			opts.Key, opts.HeaderRows = *key, *headerRows
		}
		file, err := open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if tables[i], err = fca.ReadTable(file, &opts); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if *notes {
			fmt.Fprintf(out, "Notes on %s\n  %s\n\n", name, strings.Join(tables[i].Notes(), "\n  "))
		}
	}

	var family fca.RCF
	var first *fca.Poset
	for i, table := range tables {
		scales := table.Guess()
		for name, scale := range scales {
			if len(tables) == 2 && scale == fca.Boolean(false) {
				scales[name] = fca.Boolean(true) // across matrices, a no is as telling as a yes
			}
		}
		if i == 0 {
			delete(scales, link)
		}
		k, err := table.Context(scales)
		if err != nil {
			return err
		}
		p, err := printVariability(ctx, out, files[i], k)
		if err := cmp.Or(err, family.Add([]string{"products", link}[i], k)); err != nil {
			return err
		}
		if first = cmp.Or(first, p); i == 1 {
			if first, err = printRules(ctx, out, &family, tables[0], link, k.Objects()); err != nil {
				return err
			}
		}
	}
	return save(first)
}

func printVariability(ctx context.Context, out io.Writer, name string, k *fca.Context) (*fca.Poset, error) {
	p, err := k.AOCPoset(ctx, nil)
	if err != nil {
		return nil, err
	}
	v, err := p.Variability(ctx, nil)
	if err != nil {
		return nil, err
	}
	features := k.Attributes()
	support := func(m int) int { return p.Concept(p.AttributeConcept(m)).Support() }
	// The constraints among the most common features come first.
	pairs := func(pairs [][2]int, verb string) (lines []string) {
		slices.SortStableFunc(pairs, func(a, b [2]int) int { return min(support(b[0]), support(b[1])) - min(support(a[0]), support(a[1])) })
		for _, pair := range pairs {
			lines = append(lines, features.At(pair[0])+verb+features.At(pair[1]))
		}
		return lines
	}
	var groups []string
	for _, group := range v.Together {
		groups = append(groups, strings.Join(features.Of(group), " ⇔ "))
	}
	fmt.Fprintf(out, "%s: %d products, %d features, %d concepts\n", name, k.Objects().Len(), features.Len(), p.Len())
	printList(out, "Core", features.Of(v.Core))
	printList(out, "Dead", features.Of(v.Dead))
	printList(out, "Together", groups)
	printList(out, "Requires", pairs(v.Requires, " requires "))
	printList(out, "Excludes", pairs(v.Excludes, " excludes "))
	fmt.Fprintln(out)
	return p.Poset, nil
}

// printRules links the products to the targets, and prints what their own features imply of those.
func printRules(ctx context.Context, out io.Writer, family *fca.RCF, table *fca.Table, link string, targets fca.Names) (*fca.Poset, error) {
	links, unmatched, err := table.Relation(link, targets)
	if err := cmp.Or(err, family.Relate(link, "products", link, links)); err != nil {
		return nil, err
	}
	step, err := family.Run(ctx, nil)
	if err != nil {
		return nil, err
	}
	p := step.Explained("products", 1)
	own, _ := step.From("products")
	related, _ := step.From("products", link)
	features := p.Source().Attributes()
	var lines []string
	for rule := range step.Rules("products", own, related.Difference(p.Source().Closure(fca.Set{}))) {
		if rule.Support > 0 {
			lines = append(lines, fmt.Sprintf("%d  %s → %s", rule.Support, features.Of(rule.Premise)[0], strings.Join(features.Of(rule.Conclusion), " ⊓ ")))
		}
	}
	printList(out, "Values that name no product", unmatched)
	printList(out, "Rules across the matrices", lines)
	return p, nil
}

func printList(out io.Writer, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "%s (%d)\n", title, len(lines))
	}
	for _, line := range lines[:min(len(lines), cmp.Or(max(*count, 0), len(lines)))] {
		fmt.Fprintln(out, " ", line)
	}
}

// save writes the poset to the file of -o, if there is one.
func save(p *fca.Poset) (err error) {
	var text bytes.Buffer
	switch strings.ToLower(filepath.Ext(*output)) {
	case ".svg":
		err = p.WriteSVG(&text, nil)
	case ".dot":
		err = p.WriteDOT(&text, nil)
	case ".json":
		err = p.WriteJSON(&text)
	default:
		if *output != "" {
			err = errors.New("the file of -o must end in .svg, .dot or .json")
		}
	}
	if err != nil || *output == "" {
		return err
	}
	return os.WriteFile(*output, text.Bytes(), 0o666)
}
