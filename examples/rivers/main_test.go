package main

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// output runs the program with some flags, given as names and values.
func output(t *testing.T, files []string, flags ...string) (string, error) {
	for at := 0; at < len(flags); at += 2 {
		f := flag.Lookup(flags[at])
		require.NoError(t, f.Value.Set(flags[at+1]))
		defer f.Value.Set(f.DefValue)
	}
	var out strings.Builder
	err := run(t.Context(), &out, files)
	return out.String(), err
}

func TestEmbeddedStudy(t *testing.T) {
	out, err := output(t, nil)
	require.NoError(t, err)
	require.Contains(t, out, "   12  ∃low.(oxygen) → ∃hosts.(∃has.(deposit feeder))\n")

	out, err = output(t, nil, "if", "hi*", "then", "low", "n", "1")
	require.NoError(t, err)
	require.Regexp(t, `^sites: .*\n +\d+  ∃high\.\(\w+\) → ∃low[^\n]*\n$`, out)

	_, err = output(t, nil, "if", "deep")
	require.ErrorContains(t, err, `unknown relation "deep"`)
}

func TestFamilyFile(t *testing.T) {
	out, err := output(t, []string{"../../testdata/pond.rcft"})
	require.NoError(t, err)
	require.Contains(t, out, "cold → ∃hosts.(clings)")
}
