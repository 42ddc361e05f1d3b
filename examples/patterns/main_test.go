package main

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fca/fca"
	"github.com/stretchr/testify/require"
)

var (
	tripleLine = regexp.MustCompile(`^  (\?\w+) (\S+) (.*) \.$`)
	filterLine = regexp.MustCompile(`^  FILTER\(!isLiteral\((\?\w+)\)\)$`)
)

// selected runs a query naively: it extends every binding by every triple that fits the next line.
func selected(t *testing.T, query string, triples []triple) (found []term) {
	body, ok := strings.CutPrefix(strings.TrimSuffix(query, "\n}"), "SELECT DISTINCT ?x WHERE {\n")
	require.True(t, ok)
	if body+"\n" == string(anyResource) {
		for _, tr := range triples {
			if tr.predicate != subClassOf && tr.predicate != subPropertyOf {
				if found = append(found, tr.subject); !tr.object.isLiteral() && tr.predicate != rdfType {
					found = append(found, tr.object)
				}
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
	bindings := []map[string]term{{}}
	for line := range strings.SplitSeq(body, "\n") {
		if filter := filterLine.FindStringSubmatch(line); filter != nil {
			bindings = slices.DeleteFunc(bindings, func(b map[string]term) bool { return b[filter[1]].isLiteral() })
			continue
		}
		parts := tripleLine.FindStringSubmatch(line)
		require.NotNil(t, parts, line)
		if parts[2] == "a" {
			parts[2] = string(rdfType)
		}
		var longer []map[string]term
		for _, binding := range bindings {
			for _, tr := range triples {
				next, fits := maps.Clone(binding), true
				for at, value := range []term{tr.subject, tr.predicate, tr.object} {
					if part := parts[at+1]; part[0] != '?' {
						fits = fits && term(part) == value
					} else if fits = fits && (next[part] == "" || next[part] == value); fits {
						next[part] = value
					}
				}
				if fits {
					longer = append(longer, next)
				}
			}
		}
		bindings = longer
	}
	for _, binding := range bindings {
		found = append(found, binding["?x"])
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

func TestQueriesSelectTheirMembers(t *testing.T) {
	for _, file := range []string{"household.nt", "testdata/awkward.ttl"} {
		t.Run(file, func(t *testing.T) {
			if _, err := exec.LookPath("serdi"); err != nil && strings.HasSuffix(file, ".ttl") && os.Getenv("CI") == "" {
				t.Skip("serdi is not installed")
			}
			triples, err := readGraph(file)
			require.NoError(t, err)
			triples = closeGraph(triples)
			m, err := newModel(triples)
			require.NoError(t, err)
			for radius := range 3 {
				k, patterns, err := m.family.Patterns(t.Context(), resources, radius, nil)
				require.NoError(t, err)
				require.Greater(t, len(patterns), 8)
				for i, pattern := range patterns {
					var members []term
					for g := range k.Extent(fca.NewSet(i)).All() {
						members = append(members, m.objects[g])
					}
					require.ElementsMatch(t, members, selected(t, m.query(pattern), triples), m.query(pattern))
				}
			}
		})
	}
}

func TestAnEnglishmanAndAGentlemanAreMen(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, nil))
	_, query, found := strings.Cut(out.String(), `# ["butler" "squire"]`)
	require.True(t, found)
	query, _, _ = strings.Cut(query, "}")
	require.Contains(t, query, "?x a <http://example.org/Man> .")
	require.NotContains(t, query, "man>")

	*rca = true
	defer func() { *rca = false }()
	require.NoError(t, run(t.Context(), &out, nil))
	require.Contains(t, out.String(), "∃likes.(Woman)")
}

func TestBadGraphs(t *testing.T) {
	_, err := parseTriples([]byte("<http://a> <http://b> <http://c> .\n<http://a> oops .\n"))
	require.ErrorContains(t, err, "line: 2")
	_, err = parseTriples([]byte(`<http://a> <http://b> <http://c\u003E> .`))
	require.ErrorContains(t, err, "is not an IRI")
}
