package fca

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// dataPath returns a path in the folder that FCA_DATA names, or skips the test if it is unset.
func dataPath(t testing.TB, elements ...string) string {
	root := os.Getenv("FCA_DATA")
	if root == "" {
		t.Skip("FCA_DATA is not set")
	}
	return filepath.Join(append([]string{root}, elements...)...)
}

// An expectation is a row of an expected.tsv.
type expectation map[string]string

func expectations(t testing.TB, folder string) (rows []expectation) {
	text, err := os.ReadFile(dataPath(t, folder, "expected.tsv"))
	require.NoError(t, err)
	lines := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
	for _, line := range lines[1:] {
		row := expectation{}
		for at, cell := range strings.Split(line, "\t") {
			row[strings.Split(lines[0], "\t")[at]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

// count returns a number, or -1 if it is not known.
func (e expectation) count(column string) int {
	if e[column] == "-" {
		return -1
	}
	return must(strconv.Atoi(e[column]))
}

// forData runs a test on each row of an expected.tsv. A short test leaves out the large files.
func forData(t *testing.T, folder string, test func(t *testing.T, path string, want expectation)) {
	for _, want := range expectations(t, folder) {
		t.Run(want["file"], func(t *testing.T) {
			path := dataPath(t, folder, want["file"])
			if testing.Short() && must(os.Stat(path)).Size() > 50<<10 {
				t.Skip("large")
			}
			test(t, path, want)
		})
	}
}

func countCovers(p *Poset) (n int) {
	for c := range p.Len() {
		n += p.Parents(c).Len()
	}
	return n
}
