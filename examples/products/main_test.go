package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWikisAndLanguages(t *testing.T) {
	*output = filepath.Join(t.TempDir(), "wikis.svg")
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, nil))
	for _, want := range []string{
		"Standardized:Yes requires Paradigm:Object-Oriented", "Standardized:Yes excludes Standardized:No",
		"3  Open source:Yes → ∃Language.(Standardized:No)", "2  Open source:No → ∃Language.(Standardized:Yes)",
	} {
		require.Contains(t, out.String(), want)
	}
	picture, err := os.ReadFile(*output)
	require.NoError(t, err)
	require.Contains(t, string(picture), "extent: TeamPage, EditMe</title>")
}
