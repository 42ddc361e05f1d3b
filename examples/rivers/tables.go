package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/fca/fca"
)

// loadTables makes a family of three tables: sites × measurements, sites × taxa, and taxa × traits.
// Each level of abundance is a relation: abundance1, abundance2, and so on.
func loadTables(files []string, cuts string) (*fca.RCF, error) {
	var points []float64
	for cut := range strings.SplitSeq(cuts, ",") {
		point, err := strconv.ParseFloat(strings.TrimSpace(cut), 64)
		if err != nil {
			return nil, fmt.Errorf("-cuts: %w", err)
		}
		points = append(points, point)
	}
	family := &fca.RCF{}
	for _, part := range []struct{ name, file string }{{"sites", files[0]}, {"taxa", files[2]}} {
		if err := withTable(part.file, func(table *fca.Table) error {
			k, err := table.Context(nil)
			return cmp.Or(err, family.Add(part.name, k))
		}); err != nil {
			return nil, err
		}
	}
	return family, withTable(files[1], func(table *fca.Table) error {
		levels, err := table.Levels(points, nil)
		for i, links := range levels {
			err = cmp.Or(err, family.Relate(fmt.Sprint("abundance", i+1), "sites", "taxa", links))
		}
		return err
	})
}

// withTable calls use with the table in a file, and names the file in any error.
func withTable(path string, use func(*fca.Table) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	table, err := fca.ReadTable(file, nil)
	if err == nil {
		err = use(table)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
