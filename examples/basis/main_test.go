package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShapes(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, []string{"../../testdata/shapes.csv"}))
	require.Contains(t, out.String(), "parallel sides → four sides  [support 4]\n")
	require.ErrorContains(t, run(t.Context(), &out, nil), "one context file")
}
