package fca

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A flood is a synthetic file that is mostly one short piece, over and over.
type flood struct {
	name               string
	read               func(io.Reader) error
	start, piece, last string
}

func asContext(f Format) func(io.Reader) error {
	return func(r io.Reader) error { return errorOf(Read(r, f)) }
}

func asFamily(f Format) func(io.Reader) error {
	return func(r io.Reader) error { return errorOf(ReadRCF(r, f)) }
}

func asRules(f Format) func(io.Reader) error {
	return func(r io.Reader) error { return errorOf(parse("g:a").ReadRules(r, f)) }
}

func asTable(opts *TableOptions) func(io.Reader) error {
	return func(r io.Reader) error { return errorOf(ReadTable(r, opts)) }
}

var floods = []flood{
	{"rcfal/contexts", asFamily(RCFAL), `{"FormalContexts":[`, `{},`, `{}]}`},
	{"rcfal/relations", asFamily(RCFAL), `{"FormalContexts":[],"RelationalContexts":[`, `{},`, `{}]}`},
	{"rcfal/objects", asFamily(RCFAL), `{"FormalContexts":[{"adjList":[],"objects":[`, `{},`, `{}]}]}`},
	{"rcfal/numbers", asFamily(RCFAL), `{"FormalContexts":[{"adjList":[],"objects":[`, `0,`, `0]}]}`},
	{"rcfal/pairs", asFamily(RCFAL), `{"FormalContexts":[{"adjList":[`, `0,`, `0]}]}`},
	{"rcfal/sources", asFamily(RCFAL), `{"FormalContexts":[{"name":"k","objects":["a"],"adjList":[]}],` +
		`"RelationalContexts":[{"source":"k","target":"k","sourceObjects":[`, `"",`, `""]}]}`},
	{"rcfal/array", asFamily(RCFAL), `[`, `{},`, `{}]`},
	{"json/array", asContext(JSON), `[`, `{},`, `{}]`},
	{"json/objects", asContext(JSON), `{"incidence":[],"objects":[`, `0,`, `0]}`},
	{"json/pairs", asContext(JSON), `{"incidence":[`, `[],`, `[]]}`},
	{"json/pair", asContext(JSON), `{"incidence":[[`, `0,`, `0]]}`},
	{"json/rows", asContext(JSON), `{"adjacency-list":[`, `{},`, `{}]}`},
	{"json/row", asContext(JSON), `{"formal_context":[{"object":0,"attributes":[`, `0,`, `0]}]}`},
	{"json/data", asContext(JSON), `[{"Params":{"AttrNames":[]}},{"Data":[`, `{},`, `{}]}]`},
	{"json/indexes", asContext(JSON), `[{"Params":{"AttrNames":["m"]}},{"Data":[{"Inds":[`, `0,`, `0]}]}]`},
	{"rules/json", asRules(JSON), `[`, `{},`, `{}]`},
	{"rules/json-names", asRules(JSON), `[{"conclusion":[],"premise":[`, `"a",`, `"a"]}]`},
	{"rules/text", asRules(Text), ``, `a, `, `a -> a`},
	{"rules/commas", asRules(CSV), "premise,conclusion\n", `,`, `a`},
	{"rules/csv-names", asRules(CSV), "premise,conclusion\na,\"", `a, `, `a"`},
	{"csv/commas", asContext(CSV), ``, `,`, ``},
	{"csv/header", asContext(CSV), ``, `; `, "a\ng;1"},
	{"csv/row", asContext(CSV), ",a\ng", `,`, ``},
	{"csv/quotes", asContext(CSV), ``, `"",`, `a`},
	{"csv/names", asContext(CSV), ``, `,a`, ``},
	{"csv/rows", asContext(CSV), ",a\n", "g\n", ``},
	{"pairs/commas", asContext(Pairs), "g,a\ng", `,`, ``},
	{"pairs/words", asContext(Pairs), ``, `a `, ``},
	{"baskets/commas", asContext(Baskets), `a`, `,`, `b`},
	{"baskets/items", asContext(Baskets), ``, `a,`, ``},
	{"baskets/rows", asContext(Baskets), ``, "a\n", ``},
	{"table/commas", asTable(nil), ``, `,`, ``},
	{"table/header", asTable(nil), `a`, "\t", "b\n1\t2"},
	{"table/row", asTable(nil), "a,b\n1,2\n3", `,`, ``},
	{"table/names", asTable(nil), ``, `a,`, ``},
	{"table/words", asTable(nil), ``, `a `, ``},
	{"table/rows", asTable(nil), "a\n", "1\n", ``},
	{"table/transposed", asTable(&TableOptions{Transpose: true}), "a\n", "1\n", ``},
	{"table/short-rows", asTable(&TableOptions{HeaderRows: 1}), strings.Repeat("a,", 20_000) + "a\n", "1,2,3,4\n", ``},
	{"fimi/rows", asContext(FIMI), ``, "\n", ``},
	{"fimi/row", asContext(FIMI), ``, `1 `, ``},
	{"cxt/blank-lines", asContext(CXT), "B\n9000000\n9000000\n1\ng\n", "\n", ``},
	{"cxt/row", asContext(CXT), "B\n\n1\n1\n\ng\nm\n", `X`, ``},
	{"rcft/header", asFamily(RCFT), "FormalContext k\n", `|`, `a`},
	{"rcft/row", asFamily(RCFT), "FormalContext k\n||m|\n|g", `|`, ``},
	{"rcft/sources", asFamily(RCFT), aRelation + "||g|\n", "|g\n", ``},
	{"rcf/names", asFamily(GaliciaRCF), "[Relational Context]\n[Binary Relation]\nk\n", `|`, ``},
	{"cxt/names", asContext(CXT), "B\n\n9999999\n1\n\n", "g\n", ``},
	{"cxt/unnamed", asContext(CXT), "B\n9999999\n9999999\n", "1\n", ``},
	{"csv/marks", asContext(CSV), ",a\n", "g,?\n", ``},
	{"csv/crosses", asContext(CSV), ",a\n", "g,X\n", ``},
	{"pairs/rows", asContext(Pairs), ``, "g,a\n", ``},
	{"table/keys", asTable(&TableOptions{Key: "a"}), "a,b\n", "g,1\n", ``},
	{"table/gaps", asTable(nil), "a,b\n", "g,1\n\n", ``},
	{"fimi/comments", asContext(FIMI), ``, "1\n#\n", ``},
	{"rules/rows", asRules(Text), ``, "->a\n", ``},
	{"rcfal/names", asFamily(RCFAL), `{"FormalContexts":[{"name":"k","adjList":[],"objects":[`, `"g",`, `"g"]}]}`},
	{"rcft/names", asFamily(RCFT), "FormalContext k\n|", `|a`, ``},
	{"rcft/rows", asFamily(RCFT), "FormalContext k\n||m|\n", "|g\n", ``},
	{"rcf/repeats", asFamily(GaliciaRCF), "[Relational Context]\n[Binary Relation]\nk\n", `g|`, "\n\n"},
	{"cex/attributes", asContext(CEX), `<a`, ` a=""`, `/>`},
	{"cex/elements", asContext(CEX), `<a>`, `<a/>`, `</a>`},
}

// text returns the file at about so many bytes.
func (f flood) text(size int) string {
	return f.start + strings.Repeat(f.piece, size/len(f.piece)) + f.last
}

// fewLinks returns a synthetic family of one context, and of relations that have one link and come with two quantifiers.
func fewLinks(f Format, objects, relations int) string {
	names := numbered("g", objects)
	var sections []string
	if f == RCFT {
		for at := range 2 * relations {
			sections = append(sections, fmt.Sprintf("RelationalContext r%d\nsource k\ntarget k\nscaling %s\n||g1|\n|g2|x|\n", at/2, []string{"exist", "forall"}[at%2]))
		}
		return "FormalContext k\n||m|\n|" + strings.Join(names, "|x|\n|") + "|x|\n" + strings.Join(sections, "")
	}
	for at := range 2 * relations {
		sections = append(sections, fmt.Sprintf(`{"name":"r%d","source":"k","target":"k","scaling":%q,"adjList":[[2,1]]}`, at/2, []string{"exist", "forall"}[at%2]))
	}
	return `{"FormalContexts":[{"name":"k","adjList":[],"objects":["` + strings.Join(names, `","`) + `"]}],"RelationalContexts":[` + strings.Join(sections, ",") + "]}"
}

// ringFamily has objects with long names, each of which is linked to the next.
func ringFamily(objects int) *RCF {
	names := newNames(numbered(strings.Repeat("long name ", 8), objects))
	next := append(sequence(1, objects), 0)
	var f RCF
	must(0, f.Add("k", contextOfRows(names, newNames([]string{"m"}), make(matrix, objects))))
	must(0, f.Relate("next", "k", "k", contextOfPairs(names, names, sequence(0, objects), next)))
	return &f
}

// allocatedBy returns the bytes that a job allocates, garbage too.
func allocatedBy(job func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	job()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestReadersCountBeforeTheyAllocate(t *testing.T) {
	const size, mostTimesSize = 80_000, 20
	with(t, &maxSections, 10)
	with(t, &maxBlankCells, 100)
	with(t, &maxColumns, 100)
	with(t, &maxTagQuotes, 100)
	with(t, &maxPaddedCells, 1000)
	for _, f := range floods {
		if f.name == "cex/elements" || f.name == "rules/rows" { // package xml makes garbage for each element, and rules have no limit
			continue
		}
		// Counts beyond the limit, and for what is wrong in another way, within it too.
		limits := []int{1000}
		if strings.Contains(f.piece, "{}") || strings.Trim(f.piece, ",;|\t ") == "" {
			limits = append(limits, size)
		}
		for _, limit := range limits {
			with(t, &maxNames, limit)
			text := f.text(size)
			assert.Less(t, allocatedBy(func() { f.read(strings.NewReader(text)) }), mostTimesSize*len(text), "%s with %d names", f.name, limit)
		}
	}
}

func TestBlankCellsAreLimitedBeyondTheHeader(t *testing.T) {
	with(t, &maxBlankCells, 10)
	header := "," + strings.Join(numbered("m", 100), ",") + "\n"
	k := must(readText(CSV, header+"g"+strings.Repeat(",", 100)+"X\n"))
	require.Equal(t, NewSet(99), k.Intent(NewSet(0)))
	for _, blank := range []string{",", `,""`, ", "} {
		_, err := readText(CSV, header+"g"+strings.Repeat(blank, 111))
		require.ErrorContains(t, err, "line 2: limit exceeded: there are more than 110 blank cells")
		for _, read := range []func(io.Reader) error{asContext(CSV), asContext(Pairs), asContext(Baskets), asTable(nil), asRules(CSV)} {
			require.ErrorIs(t, read(strings.NewReader("a"+strings.Repeat(blank, 11))), ErrLimit)
		}
	}
	commas := must(New([]string{"g"}, []string{strings.Repeat(",;", 100), "m"}, []Set{NewSet(1)}))
	requireSameContext(t, commas, must(readText(CSV, written(commas, CSV))))
}

func TestWideAndRaggedTablesAreLimited(t *testing.T) {
	with(t, &maxColumns, 50)
	with(t, &maxPaddedCells, 100)
	read := func(columns, shortRows int, transpose bool) error {
		text := strings.Join(numbered("m", columns), ",") + strings.Repeat("\n1,2", shortRows)
		return errorOf(tableOf(text, &TableOptions{NoHeader: true, Transpose: transpose}))
	}
	require.NoError(t, read(50, 0, false))
	require.ErrorContains(t, read(51, 0, false), "line 1: limit exceeded: there are more than 50 columns")
	require.NoError(t, read(51, 0, true))
	require.ErrorContains(t, read(2, 50, true), "line 51: limit exceeded: there are more than 50 columns")
	require.NoError(t, read(22, 1000, false), "ten cells are filled in for each that is given")
	for _, transpose := range []bool{false, true} {
		require.NoError(t, read(50, 21, transpose))
		require.ErrorContains(t, read(50, 22, transpose), "line 23: limit exceeded: short rows lack 1056 of 1150 cells")
	}
}

func TestRelationsTakeMemoryByTheirLinks(t *testing.T) {
	const objects, relations = 5000, 100
	for _, format := range []Format{RCFT, RCFAL} {
		var f *RCF
		text := fewLinks(format, objects, relations)
		require.Less(t, allocatedBy(func() { f = must(readFamily(format, text)) }), 8*objects*relations, "a row takes more than 8 bytes")
		with(t, &maxLines, 20_000)
		require.ErrorIs(t, f.Write(io.Discard, format), ErrLimit)
		require.Len(t, f.Links(), relations)
		for _, link := range f.Links() {
			require.Nil(t, link.Pairs.crosses.byObject.sets.Load(), "writing leaves no rows behind")
			require.Len(t, link.Quantifiers, 2)
		}
		links := f.Links()[0].Pairs
		require.True(t, links.Has(2, 1))
		require.EqualValues(t, 1, links.crosses.rows(nil).crosses())
		other := FromPairs(maps.All(map[string]string{"g1": "g2"}))
		require.ErrorContains(t, f.Relate("r1", "k", "k", other), "with other links")
	}
}

// requireRefusedOrRead lowers a limit, and checks that a writer either refuses before it writes, or is read back.
// If that is a limit on the text, it also checks that the writer refuses no more than it must.
func requireRefusedOrRead(t *testing.T, rng *rand.Rand, write func(io.Writer) error, read func(io.Reader) error) {
	var whole, limited strings.Builder
	if write(&whole) != nil {
		return
	}
	longest := 0
	for line := range strings.SplitSeq(whole.String(), "\n") {
		longest = max(longest, len(line))
	}
	t.Run("", func(t *testing.T) {
		lack := rng.IntN(2)
		mustFit := lack == 0
		switch rng.IntN(5) {
		case 0:
			with(t, &maxTextBytes, int64(whole.Len()-lack))
		case 1:
			with(t, &maxLines, strings.Count(whole.String(), "\n")-lack)
		case 2:
			with(t, &maxLineBytes, longest-lack)
		case 3:
			with(t, &maxNames, 4+rng.IntN(6))
			mustFit = false
		case 4:
			with(t, &maxSections, 1+rng.IntN(6))
			with(t, &maxBlankCells, 1)
			mustFit = false
		}
		if err := write(&limited); err != nil {
			require.ErrorIs(t, err, ErrLimit)
			require.Empty(t, limited.String())
			require.False(t, mustFit, err)
			return
		}
		require.NoError(t, read(strings.NewReader(limited.String())), limited.String())
	})
}

func TestWritersRefuseWhatReadersWould(t *testing.T) {
	forSeeds(t, 300, func(t *testing.T, rng *rand.Rand, _ *Options) {
		k := randomNaive(rng, 1+rng.IntN(9), 1+rng.IntN(9)).context()
		for _, f := range []Format{CXT, CSV, FIMI, CEX, SLF, Baskets, Pairs, JSON} {
			requireRefusedOrRead(t, rng, func(w io.Writer) error { return k.Write(w, f) }, asContext(f))
		}
		family := randomFamily(rng).rcf()
		for _, f := range []Format{RCFT, RCFAL} {
			requireRefusedOrRead(t, rng, func(w io.Writer) error { return family.Write(w, f) }, asFamily(f))
		}
		rules := slices.Repeat([]Rule{{Conclusion: NewSet(0), Confidence: 1}}, 1+rng.IntN(20))
		for _, f := range []Format{Text, CSV, JSON} {
			requireRefusedOrRead(t, rng, func(w io.Writer) error { return parse("g:a").WriteRules(w, rules, f) }, asRules(f))
		}
	})

	with(t, &maxLineBytes, 100)
	var packed bytes.Buffer
	tall := must(New([]string{strings.Repeat("line\n", 30) + "end"}, []string{"m"}, []Set{{}}))
	require.ErrorIs(t, tall.Write(&packed, CSV+".gz"), ErrLimit, "a field of many short lines")
	require.ErrorContains(t, ringFamily(2).Write(&packed, RCFT+".gz"), "line 11: limit exceeded: the line is longer than 100 bytes")
	require.Zero(t, packed.Len())
}

func TestBoundsOnTheSizeOfAText(t *testing.T) {
	requireWithin := func(most textSize, write func(io.Writer) error) {
		var text strings.Builder
		if write(&text) == nil {
			require.LessOrEqual(t, int64(text.Len()), most.bytes)
			require.LessOrEqual(t, strings.Count(text.String(), "\n"), most.lines)
			for line := range strings.Lines(text.String()) {
				require.LessOrEqual(t, len(line), most.lineBytes)
			}
		}
	}
	for _, filling := range []string{"", "\x01", `"`, "<", "\n=", ";="} {
		for _, shape := range [][2]int{{0, 0}, {1, 200}, {200, 1}, {20, 20}} {
			name := strings.Repeat("x"+strings.Repeat(filling, 100), 3)
			k := naiveOf(denseContext(shape[0], shape[1], 1)).named(name, name)
			for f, c := range contextCodecs {
				if c.write != nil {
					requireWithin(c.most(k), func(w io.Writer) error { return k.Write(w, f) })
				}
			}
			var family RCF
			must(0, family.Add(name+"k", k))
			must(0, family.Relate(name+" r", name+"k", name+"k", naiveOf(denseContext(shape[0], shape[0], 0.05)).named(name, name), Exists(), ForAll(30)))
			for _, f := range []Format{RCFT, RCFAL} {
				requireWithin(familyCodecs[f].most(&family), func(w io.Writer) error { return family.Write(w, f) })
			}
			rules := slices.Repeat([]Rule{{Conclusion: span(0, shape[1]), Support: math.MaxInt, Confidence: 1e-9 / 3}}, 2)
			named := namedRules{rules, k.attributes, func(m int) string { return quoteName(k.attributes.at(m), listNotation) }}
			for f := range ruleCodecs {
				requireWithin(named.mostText(), func(w io.Writer) error { return k.WriteRules(w, rules, f) })
			}
		}
	}
}

func TestJSONIsWrittenAsItComes(t *testing.T) {
	k := denseContext(300, 300, 0.9)
	var f RCF
	require.NoError(t, f.Add("k", k))
	require.Less(t, allocatedBy(func() { must(0, k.Write(io.Discard, JSON)) }), len(written(k, JSON))/4)
	require.Less(t, allocatedBy(func() { must(0, f.Write(io.Discard, RCFAL)) }), len(written(&f, RCFAL))/4)
}

func TestJSONListsSplitAsPackageJSONDoes(t *testing.T) {
	for _, text := range []string{`[]`, "[ \n]", `[1]`, `[ "a,]\\" , "\",[" ,[[],{"k":[1,"}"]}],null,{} ]`} {
		var want []json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(text), &want))
		require.Equal(t, len(want), jsonList(text).len())
		for at, element := range jsonList(text).all {
			require.Equal(t, string(want[at]), string(element))
		}
	}
}

func TestLongFilesWithCRLineEnds(t *testing.T) {
	with(t, &maxLineBytes, 100)
	k := sparseContext(2000, 10, 3)
	requireSameContext(t, k, must(readText(CSV, strings.ReplaceAll(written(k, CSV), "\n", "\r"))))
}

func TestMillionObjectsSurviveRCFAL(t *testing.T) {
	if !longTests {
		t.Skip("long")
	}
	f := ringFamily(1e6)
	r, w := io.Pipe()
	go func() { w.CloseWithError(f.Write(w, RCFAL)) }()
	back := must(ReadRCF(r, RCFAL))
	require.True(t, slices.Equal(f.Context("k").objects.all(), back.Context("k").objects.all()))
	require.True(t, f.Links()[0].Pairs.crosses.equal(back.Links()[0].Pairs.crosses))
}

// BenchmarkFloods has the real limits. At 9 MB, a count stays just within them.
func BenchmarkFloods(b *testing.B) {
	for _, megabytes := range []int{9, 30} {
		for _, f := range floods {
			b.Run(fmt.Sprintf("%dMB/%s", megabytes, f.name), func(b *testing.B) {
				text := f.text(megabytes * 1e6)
				b.ReportAllocs()
				var err error
				for b.Loop() {
					err = f.read(strings.NewReader(text))
				}
				b.Logf("%.150v", err)
			})
		}
	}
}

func BenchmarkLargeFamilies(b *testing.B) {
	for _, f := range []Format{RCFT, RCFAL} {
		b.Run(fmt.Sprint("few-links/", f), func(b *testing.B) {
			text := fewLinks(f, 100_000, 2000)
			b.ReportAllocs()
			for b.Loop() {
				must(readFamily(f, text))
			}
		})
	}
	b.Run("million/write", func(b *testing.B) {
		f := ringFamily(1e6)
		b.ReportAllocs()
		for b.Loop() {
			must(0, f.Write(io.Discard, RCFAL))
		}
	})
	b.Run("million/read", func(b *testing.B) {
		text := written(ringFamily(1e6), RCFAL)
		b.ReportAllocs()
		for b.Loop() {
			must(readFamily(RCFAL, text))
		}
	})
	b.Run("refused/rcft", func(b *testing.B) {
		f := ringFamily(35_000)
		var err error
		for b.Loop() {
			err = f.Write(io.Discard, RCFT)
		}
		b.Log(err)
	})
}
