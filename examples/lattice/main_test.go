package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnimals(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, []string{"../../testdata/animals.cxt"}))
	require.Contains(t, out.String(), "4 objects, 3 attributes: 8 concepts, 12 covers\n")
	require.ErrorContains(t, run(t.Context(), &out, nil), "one context file")
}
