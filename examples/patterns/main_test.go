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

// selected runs a query naively: for each resource in turn, it tries every triple for every line.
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
	var lines [][]string
	resources := map[string]bool{}
	for line := range strings.SplitSeq(body, "\n") {
		if filter := filterLine.FindStringSubmatch(line); filter != nil {
			resources[filter[1]] = true
			continue
		}
		parts := tripleLine.FindStringSubmatch(line)
		require.NotNil(t, parts, line)
		if lines = append(lines, parts[1:]); parts[2] == "a" {
			parts[2] = string(rdfType)
		}
	}
	// extensions returns the ways in which some triple fits a line.
	extensions := func(line []string, binding map[string]term) (all []map[string]term) {
		for _, tr := range triples {
			next, fits := maps.Clone(binding), term(line[1]) == tr.predicate
			for part, value := range map[*string]term{&line[0]: tr.subject, &line[2]: tr.object} {
				if (*part)[0] != '?' {
					fits = fits && term(*part) == value
				} else if fits = fits && (next[*part] == "" || next[*part] == value) && !(resources[*part] && value.isLiteral()); fits {
					next[*part] = value
				}
			}
			if fits {
				all = append(all, next)
			}
		}
		return all
	}
	var holds func(lines [][]string, binding map[string]term) bool
	holds = func(lines [][]string, binding map[string]term) bool {
		if len(lines) == 0 {
			return true
		}
		// Take the line that is most nearly settled.
		openness := func(line []string) (n int) {
			for _, part := range []string{line[0], line[2]} {
				if part[0] == '?' && binding[part] == "" {
					n += 2
				} else if part[0] == '?' {
					n -= 3
				}
			}
			return max(n, -3)
		}
		lines = slices.Clone(lines)
		slices.SortStableFunc(lines, func(a, b []string) int { return openness(a) - openness(b) })
		return slices.ContainsFunc(extensions(lines[0], binding), func(next map[string]term) bool { return holds(lines[1:], next) })
	}
	for _, tr := range triples {
		for _, x := range []term{tr.subject, tr.object} {
			if !slices.Contains(found, x) && holds(lines, map[string]term{"?x": x}) {
				found = append(found, x)
			}
		}
	}
	return found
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
			for _, radius := range []int{1, 2} {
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
	require.NotRegexp(t, "Englishman|Gentleman", query)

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
