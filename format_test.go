package fca

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

var awkwardNames = []string{`a "b"`, "x|y", "a<b&c", "{c}", "C#", `back\slash`, "=1+1", "'=1", "-", "a,b", "a;b", "a\tb", "X", "0", "é 日本", "#c", "'q",
	"x;=1+1;y", "x;'=1", "=a\t-b", `a;"@b`}

func readText(f Format, text string) (*Context, error) { return Read(strings.NewReader(text), f) }

func written[T interface{ Write(io.Writer, Format) error }](value T, f Format) string {
	var text strings.Builder
	must(0, value.Write(&text, f))
	return text.String()
}

// namedFormats are those that keep names and empty rows.
var namedFormats = []Format{CXT, CSV, SLF, CEX, JSON}

func TestContextsReadBackEqual(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, _ *Options) {
		k := randomNaive(rng, randomSize(rng, 70), randomSize(rng, 70)).context()
		for _, names := range []*Names{&k.objects, &k.attributes} {
			list := names.all()
			for i := range list {
				list[i] = oneOf(rng, list[i], oneOf(rng, awkwardNames...), oneOf(rng, "0", "1", "2", "x"))
			}
			*names = newNames(list)
		}
		for _, f := range namedFormats {
			f += oneOf[Format](rng, "", ".gz")
			back, err := readText(f, written(k, f))
			require.NoError(t, err, written(k, f))
			requireSameContext(t, k, back)
		}
		if pairs := new(strings.Builder); k.Write(pairs, Pairs) == nil {
			back := must(readText(Pairs, pairs.String()))
			aligned, _ := back.Transpose().withObjects(k.attributes)
			require.Equal(t, naiveOf(k), naiveOf(aligned.Transpose()))
			require.Equal(t, k.Objects().all(), back.Objects().all())
		} else {
			require.True(t, slices.Contains(k.crosses.rows(nil), Set{}) || slices.Contains(k.crosses.columns(nil), Set{}))
		}
		used := upTo(k.attributes.n, func(m int) bool { return k.Extent(NewSet(m)).Len() > 0 })
		require.Equal(t, naiveOf(k.Select(span(0, k.objects.n), NewSet(used...))), naiveOf(must(readText(FIMI, written(k, FIMI)))))
	})
}

func TestWritersRefuseWhatTheyCannotHold(t *testing.T) {
	for _, f := range namedFormats {
		for _, name := range []string{"", " pad", "\xff", "nul\x00"} {
			var text strings.Builder
			require.ErrorContains(t, must(New([]string{"g"}, []string{name}, []Set{{}})).Write(&text, f), "cannot hold the name")
			require.Empty(t, text.String())
		}
	}
}

func TestCSVKeepsFormulasText(t *testing.T) {
	for name, field := range map[string]string{
		"=1+1": "'=1+1", "'@a": "''@a", "1-2": "1-2", "a;b": `"a;b"`, "two\nlines": "\"two\nlines\"",
		"x;=1+1;y": `" x;'=1+1;y"`, "p\n=3+3": "\" p\n'=3+3\"", "-a\t+b": "\" '-a\t'+b\"", "a;'=b": `" a;''=b"`, `a;"=b`: `" a;'""=b"`,
	} {
		k := must(New([]string{name}, []string{name}, []Set{NewSet(0)}))
		require.Equal(t, ","+field+"\n"+field+",1\n", written(k, CSV))
		requireSameContext(t, k, must(readText(CSV, written(k, CSV))))
	}
	formulas := must(ReadFile(casePath("formula.csv")))
	requireSameContext(t, formulas, must(readText(CSV, written(formulas, CSV))))
	require.NotRegexp(t, `(^|[,;\t\n])"*[=+@-]`, written(formulas, CSV), "wherever a spreadsheet may split, no formula begins")

	k := must(readText(CSV, ",\"x;=1\",\"x;'=1\"\n\"p\n'=3\",1,0\n"))
	require.Equal(t, []string{"x;=1", "x;'=1", "p\n'=3"}, append(k.Attributes().all(), k.Objects().all()...), "fields with no space in front")

	k = must(New([]string{"g;=1"}, []string{"m;=2"}, []Set{NewSet(0)}))
	scaled := must(must(ReadTable(strings.NewReader(written(k, CSV)), nil)).Context(nil))
	require.Equal(t, "g;=1", scaled.Objects().At(0))
	require.Contains(t, scaled.Attributes().At(0), "m;=2")
}

func TestLineEnds(t *testing.T) {
	with(t, &maxLineBytes, 10_000)
	forSeeds(t, 100, func(t *testing.T, rng *rand.Rand, _ *Options) {
		var input strings.Builder
		ends := oneOf(rng, []string{"\n"}, []string{"\r"}, []string{"\r\n"}, []string{"\n", "\r", "\r\n"})
		for range rng.IntN(30) {
			input.WriteString(strings.Repeat("a", oneOf(rng, 0, 1, 4094+rng.IntN(4), maxLineBytes)) + oneOf(rng, ends...))
		}
		input.WriteString(oneOf(rng, "", "last"))
		var want, got []string
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(input.String())) {
			want = append(want, strings.TrimSuffix(line, "\n"))
		}
		text := newText(oneOf(rng, iotest.HalfReader, iotest.OneByteReader, iotest.DataErrReader)(strings.NewReader(input.String())))
		for line, ok := text.next(); ok; line, ok = text.next() {
			got = append(got, string(line))
			text.lines.peek(rng.IntN(3))
		}
		require.NoError(t, text.err)
		require.Equal(t, want, got)
	})
	_, err := readText(FIMI, "1\r"+strings.Repeat(" ", maxLineBytes+1)+"\r")
	require.EqualError(t, err, "fca: line 2: limit exceeded: the line is longer than 10000 bytes; use shorter names, or a format that lists pairs")
}

// resaved returns a text as editors and systems save it.
func resaved(text string) []string {
	utf16 := func(order unicode.Endianness) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
	}
	return []string{
		text, "\ufeff" + text, utf16(unicode.LittleEndian), utf16(unicode.BigEndian), strings.TrimSuffix(text, "\n"),
		strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), strings.ReplaceAll(text, "\n", " \n"), text + "\n\n",
	}
}

// oddFiles holds ways to write the context z:ab a: m:b.
var oddFiles = map[Format][]string{
	SLF: {"[LATTICE]\n3\n2\n[objects]\nz\na\nm\n[Attributes]\na\nb\n[Relation]\n1 1 \n0 0\n01\n"},
	CEX: {`<?xml version="1.0" encoding="UTF-16"?>
<ConceptualSystem><Contexts><Context><Objects>
<Object><Name> z </Name><Intent><HasAttribute AttributeIdentifier="7"/><HasAttribute AttributeIdentifier="9"/></Intent></Object>
<Object><Name><![CDATA[a]]></Name></Object>
<Object><Intent><HasAttribute AttributeIdentifier="7"/></Intent><Name>&#109;</Name></Object>
</Objects><Attributes><Attribute Identifier="9"><Name>a</Name></Attribute><Attribute Identifier="7"><Name>b</Name></Attribute></Attributes>
</Context></Contexts><Lattices><Object><Name>skipped</Name></Object></Lattices></ConceptualSystem>
`},
	JSON: {
		`{"objects": ["z", " a ", "m"], "attributes": ["a", "b"],
"incidence": [["m", "b"], ["z", "b"], ["z", "a"], ["z", "a"]]}`,
		`{"attributes": ["a", "b"], "adjacency-list": [{"object": "z", "attributes": ["b", "a"]},
{"object": "a", "attributes": []}, {"object": "m", "attributes": ["b"]}]}`,
		`{"lattice": {}, "context": {"formal_context": [{"object": "z", "attributes": ["a", "b"]},
{"object": "a", "attributes": []}, {"object": "m", "attributes": ["b"]}]}}`,
		` [{"Description": "", "ObjNames": ["z", "a", "m"], "Params": {"AttrNames": ["a", "b"]}},
{"Count": 3, "Data": [{"Count": 2, "Inds": [1.0, 0]}, {"Count": 0, "Inds": []}, {"Count": 1, "Inds": [1]}]}]`,
	},
	GaliciaXML: {
		`<Galicia_Document><BinaryContext numberObj="3" numberAtt="2"><Name>k</Name>
<Object> z </Object><Object>a</Object><Object>m</Object><Attribute>a</Attribute><Attribute>b</Attribute>
<BinRel idxO="2" idxA="1"/><BinRel idxO="0" idxA="0"></BinRel>
<BinRel><Attribute_Ref>b</Attribute_Ref><Object_Ref>z</Object_Ref></BinRel></BinaryContext></Galicia_Document>`,
		`<?xml version="1.0" encoding="ISO-8859-1"?>
<BIN name="k" nbObj="3" nbAtt="2"><OBJS><OBJ id="0">z</OBJ><OBJ id="1">a</OBJ><OBJ id="2">m</OBJ></OBJS>
<ATTS><ATT id="0">a</ATT><ATT id="1">b</ATT></ATTS>
<RELS><REL idObj="0" idAtt="0"/><REL idObj="0" idAtt="1"/><REL idObj="2" idAtt="1"/></RELS></BIN>`,
	},
	CXT: {
		"B\n\n3\n2\n\nz\na\nm\na\nb\nXX\n  \n X\n",
		"B\n\n3\n2\n\nz\na\nm\na\nb\n\nxx\t\n    \n x\n",
		"B\n\n3\n2\n\nz\na\nm\na\nb\nXX\n..\n.X\n",
		"B\nname\n3\n2\nz\na\nm\na\nb\nxx\n..\n.x\n",
		"B\n3\n2\n\n  z\na\nm\n\na\nb\n\nX X\n. .\n. X\n",
		"\nb\n2024\n3\n2\n\nz\na\nm\na\nb\nXX\n..\n.X\n",
		"B\n2024\n3\n2\nz\na\nm\na\nb\nXX\n..\n.X\n",
	},
	CSV: {
		",a,b\nz,X,x\na,,\nm,,X\n",
		"name; a; b\nz;1;TRUE\na;0;no\nm;.;Yes\n",
		"\ta\tb\nz\tX\tX\na\t\t\nm\t\tX\n",
		"a,b\nz,1,1\na,0,0\nm,0,1\n",
		"name,a,b\nz,1,1,\na,0,0,\nm,0,1,\n",
		"Survey, 2024\n\n;a;b\nz;1;1\na;0;0\nm;0;1\n",
		"Survey,,\n,,\nname,a,b\nz,X,X\n,,\na,,\nm,,X\n",
		"sep=|\n|a|b\nz|1|1\na|0|0\nm|0|1\n",
		",a,,b,,\nz,X,,X,,\na\nm,,,X\n",
		"\"\", \"a\",b\n\"z\",1.0,1\na,0,0\nm,0,1\n",
	},
}

func TestOddFilesReadLikeCleanOnes(t *testing.T) {
	for f, texts := range oddFiles {
		for _, text := range texts {
			for _, text := range resaved(text) {
				k, err := Read(iotest.OneByteReader(strings.NewReader(text)), f)
				require.NoError(t, err, "%q", text)
				requireSameContext(t, parse("z:ab a: m:b"), k)
			}
		}
	}
	require.Equal(t, []string{"1", "2"}, must(readText(CXT, "B\n2\n1\n1\n2\nm\nX\n.\n")).Objects().all())
}

func TestPairs(t *testing.T) {
	for _, text := range []string{"z,a\nz,b\nm,b\nz,a\n", "z\ta\nz\tb\n\nm\tb\n", "   z    a\n   z \t  b\n   m    b\n", "z; a;\n\"z\";b;\nm;b;\n"} {
		for _, text := range resaved(text) {
			requireSameContext(t, parse("z:ab m:b"), must(readText(Pairs, text)))
		}
	}
	require.EqualError(t, parse("g:a h:").Write(io.Discard, Pairs), `fca: format "pairs" cannot hold "h", which has no cross`)
}

func TestFIMI(t *testing.T) {
	k := must(readText(FIMI, "18446744073709551615 7 7\t3 \n\n999999999999 007\r\n\n"))
	require.Equal(t, []string{"1", "2", "3", "4"}, k.Objects().all())
	require.Equal(t, []string{"3", "7", "999999999999", "18446744073709551615"}, k.Attributes().all())
	require.Equal(t, "3 7 18446744073709551615\n\n7 999999999999\n\n", written(k, FIMI))
	require.Equal(t, "0 1\n1\n", written(parse("g:ab h:b"), FIMI))
}

func TestSpacesBetweenCellsAreNoCells(t *testing.T) {
	for rows, want := range map[string]string{"X X\nX X\n": "g:ab h:ab", "  \nXX\n XX\n": "g:ab h:ab", "XX \n. X  \n": "g:ab h:b"} {
		requireSameContext(t, parse(want), must(readText(CXT, "B\n\n2\n2\n\ng\nh\na\nb\n"+rows)))
	}
	const names = "B\n\n2\n3\n\ng\nh\na\nb\nc\n"
	requireSameContext(t, parse("g:abc h:ac"), must(readText(CXT, names+"XXX\nX X\n")))
	for _, rows := range []string{"X X X\nX X\n", "X.X\nXX \n", "X X\nX\n"} {
		require.ErrorContains(t, errorOf(readText(CXT, names+rows)), "a space is a cell only if", rows)
	}
}

func TestItemNamesAndComments(t *testing.T) {
	const text = "@CONVERTED_FROM_ARFF\n\n# a comment\n@ITEM=1=size=big\n@ITEM=8=unused\n\n1 2\n % another\n\n@ITEM=999999999= tea \n@ITEM=3=tea\n3 999999999\n"
	for _, text := range resaved(text)[:8] { // the last has more empty lines, which are objects
		k := must(readText(FIMI, text))
		require.Equal(t, []string{"size=big", "2", "tea", "tea (2)"}, k.Attributes().all())
		require.Equal(t, []string{"1", "2", "3"}, k.Objects().all())
		require.Equal(t, "0 1\n\n2 3\n", written(k, FIMI))
	}
	require.Equal(t, "\n1\n", written(must(readText(FIMI, "\n1\n# no header\n")), FIMI))
}

func TestJSONNamesThatAreNoStrings(t *testing.T) {
	k := must(readText(JSON, `{"objects": [1, [2, 3]], "attributes": [1.10, 1.1], "incidence": [[[2,3], 1.1]]}`))
	require.Equal(t, `{"objects":["1","[2,3]"],"attributes":["1.10","1.1"],"incidence":[["[2,3]","1.1"]]}`+"\n", written(k, JSON))
	k = must(readText(JSON, `[{"Params": {"AttrNames": [7]}}, {"Data": [{"Inds": []}, {"Inds": [0]}]}]`))
	requireSameContext(t, parse("0: 1:7"), k)
}

func TestXMLObeysItsDeclaration(t *testing.T) {
	require.Equal(t, "groß", must(ReadFile(casePath("latin1.cex"))).Attributes().At(0))
	decoded := charmap.ISO8859_1.NewDecoder().Reader(bytes.NewReader(must(os.ReadFile(casePath("latin1.cex")))))
	require.Equal(t, "groß", must(Read(decoded, CEX)).Attributes().At(0), "it is not decoded twice")

	read := func(declared, name string) (*Context, error) {
		return readText(GaliciaXML, "<?xml version='1.0' encoding='"+declared+"'?>\n<BIN><OBJS><OBJ>"+name+"</OBJ></OBJS></BIN>")
	}
	require.Equal(t, "да", must(read("windows-1251", "\xe4\xe0")).Objects().At(0))
	require.Equal(t, "日本", must(read("Shift_JIS", "\x93\xfa\x96\x7b")).Objects().At(0))
	for _, declared := range []string{"UTF-8", "utf8", "UTF-16", "unheard-of"} {
		require.ErrorContains(t, errorOf(read(declared, "caf\xe9")), "line 2: this is not UTF-8", declared)
	}
}

// firstVersion is the path of a file that the first version of this package wrote.
func firstVersion(name string) string { return filepath.Join("testdata", "first_version", name) }

func firstVersionContext() *Context {
	return must(New([]string{"007", `a "b"`, "x;=1+1", "#c", "é 日本"}, []string{"=1+1", "a<b&c", "a,b", "'q"},
		[]Set{NewSet(0, 1, 2, 3), NewSet(1), NewSet(0, 3), NewSet(2), NewSet(2, 3)}))
}

func TestContextsOfTheFirstVersionOpen(t *testing.T) {
	for _, extension := range []string{"cxt", "cxt.gz", "csv", "slf", "cex", "pairs"} {
		requireSameContext(t, firstVersionContext(), must(ReadFile(firstVersion("context."+extension))))
	}
	require.Equal(t, naiveOf(firstVersionContext()), naiveOf(must(ReadFile(firstVersion("context.dat")))))
}

func TestRefusalsNameTheCallThatWorks(t *testing.T) {
	family := filepath.Join(t.TempDir(), "family.json")
	require.NoError(t, os.WriteFile(family, []byte(typedRCFAL), 0o600))
	require.Equal(t, []string{"k"}, must(ReadRCFFile(family)).Contexts())
	require.ErrorContains(t, errorOf(ReadFile(family)), "read it with ReadRCFFile")
	require.ErrorContains(t, errorOf(ReadFile(casePath("families/family.rcf"))), "ReadRCFFile")
	require.ErrorContains(t, errorOf(ReadRCFFile(casePath("galicia.bin.xml"))), "ReadFile")
	require.ErrorContains(t, errorOf(ReadRCFFile(casePath("context.json"))), "read it with ReadFile")
	for _, text := range oddFiles[JSON] {
		require.ErrorContains(t, errorOf(readFamily(RCFAL, text)), "read it with ReadFile")
	}
	require.ErrorContains(t, errorOf(readText(CEX, oddFiles[GaliciaXML][0])), "GaliciaXML")
	require.ErrorContains(t, errorOf(readText(GaliciaXML, oddFiles[CEX][0])), "CEX")
	require.ErrorContains(t, errorOf(readFamily(RCFT, typedGaliciaRCF)), "GaliciaRCF")
	require.ErrorContains(t, errorOf(readFamily(GaliciaRCF, typedFamily)), "RCFT")

	require.ErrorContains(t, parse("g:m").Write(io.Discard, GaliciaXML+".gz"), `is only read; write one of ["baskets" "cex"`)
	require.EqualError(t, new(RCF).Write(io.Discard, GaliciaRCF), `fca: format "rcf" is only read; write one of ["rcfal" "rcft"]`)
}

// badFiles holds texts, and a part of the error of each.
var badFiles = map[Format]map[string]string{
	CXT: {
		"":                              "line 1: a CXT file begins with the line B",
		"<?xml?>":                       "line 1: the content is XML",
		"B\n\nmany\n2\n":                `line 3: expected the number of objects, not "many"`,
		"B\n\n9000000\n1\n\ng\n":        "line 6: the text ends after 1 object names",
		"B\n\n99999999999\n1\n":         "line 3: limit exceeded",
		"B\n\n1\n2\n\ng\na\nb\nX\n":     `line 9: the row of "g" has 1 cells`,
		"B\n\n1\n2\n\ng\na\nb\nX?\n":    `line 9: the row of "g" has '?'`,
		"B\n\n1\n1\n\ng\na\nX\n.\n":     `line 9: "." follows the last row`,
		"B\n\n2\n1\n\ng\nh\na\nX\n":     "line 9: the text ends after 1 rows",
		"B\n\n1\n1\n\ncaf\xe9\na\nX\n":  "line 6: this is not UTF-8",
		"B\x00\n\x00\n\x001\x00\n\x001": "line 1: this is not UTF-8",
	},
	CSV: {
		"":                            "line 1: there is no table",
		",a,b\ng,1,0\nh,1,red\n":      `line 3: "red" in column "b" is neither a cross nor blank, yes nor no; read a table of values with ReadTable`,
		",a\ng,1\nh,1,1\n":            "line 3: cell 3 holds",
		",a,b\ng,1,0\nh,1\n":          "line 3: the row has fewer cells",
		",a,b\ng,X,\nSource: field\n": "line 3: the row has fewer cells",
		",a\n,X\n":                    "line 2: the row has no name",
		",a\n\"g,1\nh,1\n":            "line 2: extraneous or missing \"",
		"g,1,0\nh,0,1\n":              "line 1: the first row holds crosses",
		"|a|b\ng|1|0\n":               "no row has a second cell",
		"a,b\ng,X,\nh,,\n":            "line 1: the rows are one cell longer than the header",
	},
	FIMI: {
		"1 2\n3 -4\n":            `line 2: "-4" is not an attribute number`,
		"1,2\n":                  `line 1: "1,2" is not`,
		"18446744073709551616\n": "line 1:",
		"@ITEM=tea\n":            `line 1: "tea" is not an attribute number`,
		"@ITEM=1=a\n@ITEM=1=b\n": `line 2: item 1 is called "b" here, and "a" before`,
	},
	JSON: {
		"":                                   "line 1: bad JSON",
		"[\n{]":                              "line 2: bad JSON",
		"{\n\"objects\": 1}":                 "objects cannot be of type number",
		`{"nodes": []}`:                      "not a context",
		`[1, 2]`:                             "not a context",
		`{"incidence": {"[1 size]": "big"}}`: "many-valued; save it as CSV and read that with ReadTable",
		`{"incidence": [1]}`:                 "incidence[0] is not",
		`{"incidence": 1}`:                   "not a list of pairs",
		`{"incidence": [["g"]]}`:             "incidence[0] is not an object and an attribute",
		`{"objects": ["g"], "incidence": [["g", "m"]]}`:                                                     `incidence[0]: "m" is not among the attributes`,
		`{"objects": ["g", "g"], "incidence": [["g", "m"]]}`:                                                `several objects are called "g"`,
		`{"adjacency-list": [{"object": "g"}]}`:                                                             "row 0, from 0, needs",
		`{"attributes": [], "adjacency-list": [{"object": "g", "attributes": ["m"]}]}`:                      `the row of "g": "m" is not among`,
		`[{"Params": {"AttrNames": ["m"], "PTypes": ["IntervalPS"]}}, {"Data": [{"PValues": ["[1, 1]"]}]}]`: "many-valued",
		`[{"ObjNames": [], "Params": {"AttrNames": []}}, {"Data": [{"Inds": []}]}]`:                         "0 names, but Data has 1 rows",
		`[{"Params": {"AttrNames": ["m"]}}, {"Data": [{}]}]`:                                                "no Inds in Data[0]",
		`[{"Params": {"AttrNames": ["m"]}}, {"Data": [{"Inds": [1]}]}]`:                                     `in Data[0], "1" is not the index`,
		`[{"Params": {"AttrNames": ["m"]}}, {"Data": [{"Inds": [0.5]}]}]`:                                   `"0.5" is not the index`,
		`[{"Params": {"AttrNames": ["m"]}}, {"Data": [{"Inds": [null]}]}]`:                                  `in Data[0], "null" is not the index`,
	},
	GaliciaXML: {
		"<BIN/>\n<BIN/>":                        "line 2: a second context",
		"<BIN nbObj='9999999999'>\n</BIN>":      `line 1: the context declares "9999999999" objects, but lists 0`,
		"<BIN><OBJS><OBJ/>":                     "line 1: the object has no name",
		"<BIN><ATTS><ATT id='1'>":               `line 1: the attribute has the id "1", not 0`,
		"<BIN><RELS>\n<REL/>":                   "line 2: <REL> needs one object and one attribute",
		"<BIN><RELS><REL idObj='0' idAtt='0'/>": `line 1: "0" is not the index, from 0, of one of the 0 objects`,
		"<Galicia_Document><BinaryContext><BinRel><Object_Ref>g</Object_Ref>": `line 1: "g" is not among the objects`,
	},
	SLF: {
		"B\n":                                "line 1: an SLF file begins",
		"[Lattice]\n1\n1\n[Objects]\ng\nh\n": `line 6: expected [Attributes], not "h"`,
		"[Lattice]\n1\n1\n[Objects]\ng\n[Attributes]\nm\n[relation]\n2\n": "line 9: the row of \"g\" has '2'",
	},
	Pairs: {
		"a,b\nc,d\ne,f,g\n": "line 3: expected an object and an attribute, but the line has 3 fields",
		"a,b\nc,d\n,f\n":    "line 3: expected an object and an attribute, but the line has 1 fields",
		"1 2\n3\n":          "line 2: expected an object",
	},
	CEX: {
		"<html/>": "not a CEX file",
		"<ConceptualSystem>\n<Contexts></Context>":                "line 2: bad XML",
		"<ConceptualSystem><Contexts><Context/>\n<Context/>":      "line 2: a second context",
		"<ConceptualSystem><Contexts><Context><Objects><Object/>": "line 1: <Object> has no name",
		"<ConceptualSystem><Contexts><Context><Objects><Object><Name>g</Name><Intent>\n<HasAttribute AttributeIdentifier='4'/>" +
			"</Intent></Object></Objects></Context></Contexts></ConceptualSystem>": `line 2: 0 attributes have the identifier "4"`,
		strings.Repeat("<a>", 3000): "limit exceeded",
	},
	"rcft": {"": "use ReadRCF"},
	"xls":  {"": `unknown format "xls"`},
}

func TestBadFilesNameTheLineAndCause(t *testing.T) {
	for f, cases := range badFiles {
		for text, want := range cases {
			k, err := readText(f, text)
			require.ErrorContains(t, err, want, "%q", text)
			require.Nil(t, k)
		}
	}
}

type repeater byte

func (r repeater) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(r)}, len(p))), nil
}

func TestGzipThatExpandsHugelyIsRefused(t *testing.T) {
	with(t, &maxTextBytes, 1<<20)
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	must(io.CopyN(zipper, repeater('\n'), 2<<20))
	require.NoError(t, zipper.Close())
	require.ErrorIs(t, errorOf(readText(CXT+".gz", packed.String())), ErrLimit)
	require.ErrorIs(t, errorOf(readFamily(RCFAL+".gz", packed.String())), ErrLimit)
}

func TestEndlessInputIsRefused(t *testing.T) {
	with(t, &maxTextBytes, 1<<18)
	with(t, &maxLineBytes, 1<<14)
	with(t, &maxNames, 1000)
	with(t, &maxLines, 100_000)
	for f := range contextCodecs {
		for _, c := range "\n 1" {
			_, err := Read(repeater(c), f)
			require.ErrorIs(t, err, ErrLimit, "%s %q", f, c)
		}
	}
}

var errBroken = errors.New("broken")

// A brokenWriter fails after so many bytes.
type brokenWriter int

func (w *brokenWriter) Write(p []byte) (int, error) {
	if *w -= brokenWriter(len(p)); *w < 0 {
		return 0, errBroken
	}
	return len(p), nil
}

// requireWriteErrors checks that an error is returned wherever in the output it comes.
func requireWriteErrors(t *testing.T, write func(io.Writer) error) {
	var whole bytes.Buffer
	require.NoError(t, write(&whole))
	for _, n := range []int{0, whole.Len() / 2, whole.Len() - 1} {
		require.ErrorIs(t, write(new(brokenWriter(n))), errBroken)
	}
}

func TestFailuresMidwayAreReturned(t *testing.T) {
	k := denseContext(300, 70, 0.3)
	for f, codec := range contextCodecs {
		if codec.write == nil {
			continue
		}
		for _, f := range []Format{f, f + ".gz"} {
			requireWriteErrors(t, func(w io.Writer) error { return k.Write(w, f) })
			text := written(k, f)
			for _, n := range []int{0, len(text) / 2, len(text)} {
				_, err := Read(io.MultiReader(strings.NewReader(text[:n]), iotest.ErrReader(errBroken)), f)
				require.ErrorIs(t, err, errBroken, "%s at %d", f, n)
			}
		}
		text := written(k, f+".gz")
		_, err := readText(f+".gz", text[:len(text)-9])
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	}
}

func TestReadFileGoesByExtension(t *testing.T) {
	k := parse("z:ab a: m:b")
	for name, f := range map[string]Format{"a.cxt": CXT, "a.b.CTX": CXT, "a.csv.gz": CSV + ".gz"} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(written(k, f)), 0o600))
		requireSameContext(t, k, must(ReadFile(path)))
	}
	path := filepath.Join(t.TempDir(), "plain.cxt.gz")
	_, err := ReadFile(path)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.WriteFile(path, []byte(written(k, CXT)), 0o600))
	_, err = ReadFile(path)
	require.ErrorIs(t, err, gzip.ErrHeader)
	require.ErrorContains(t, err, path)
}

func TestFilesOfData(t *testing.T) {
	faults := map[string]string{
		"xml_named_cxt.cxt": "XML", "digits_bad.cxt": "line ", "headerless_class_column.csv": "neither a cross",
		"aromatic_manyvalued.csv": "ReadTable", "latin1.cxt": "NewDecoder",
	}
	forData(t, "files", func(t *testing.T, path string, want expectation) {
		k, err := readText(Format(want["format"]), string(must(os.ReadFile(path))))
		if want.count("objects") < 0 {
			require.NotEmpty(t, faults[want["file"]])
			require.ErrorContains(t, err, faults[want["file"]])
			return
		}
		require.NoError(t, err)
		require.Equal(t, []int{want.count("objects"), want.count("attributes"), want.count("crosses"), want.count("aoc_concepts")},
			[]int{k.Objects().Len(), k.Attributes().Len(), int(k.crosses.rows(nil).crosses()), must(k.AOCPoset(t.Context(), nil)).Len()})
		require.Equal(t, want.count("concepts"), must(k.Lattice(t.Context(), nil)).Len())
	})
}

// fuzzFormat checks that any text gives an error with a line, or a context that reads back equal.
func fuzzFormat(f *testing.F, format Format) {
	for _, text := range slices.AppendSeq(slices.Clone(oddFiles[format]), maps.Keys(badFiles[format])) {
		f.Add(text)
	}
	output := format
	if contextCodecs[format].write == nil {
		output = CEX
	}
	f.Add(written(parse("g:ab h:b"), output))
	f.Fuzz(func(t *testing.T, text string) {
		k, err := readText(format, text)
		if err != nil {
			if format != JSON { // its errors name a place in the JSON
				require.ErrorContains(t, err, "fca: line ")
			}
			return
		}
		var again strings.Builder
		if err := k.Write(&again, output); err != nil {
			require.ErrorContains(t, err, "cannot hold")
			return
		}
		back, err := readText(output, again.String())
		require.NoError(t, err, "%q", again.String())
		if format == FIMI { // it is written without the names of items
			require.Equal(t, naiveOf(k), naiveOf(back))
			return
		}
		if format == Pairs || format == Baskets {
			back, _ = back.Transpose().withObjects(k.attributes)
			require.Equal(t, naiveOf(k), naiveOf(back.Transpose()))
			return
		}
		requireSameContext(t, k, back)
	})
}

func FuzzCXT(f *testing.F)        { fuzzFormat(f, CXT) }
func FuzzCSV(f *testing.F)        { fuzzFormat(f, CSV) }
func FuzzFIMI(f *testing.F)       { fuzzFormat(f, FIMI) }
func FuzzSLF(f *testing.F)        { fuzzFormat(f, SLF) }
func FuzzCEX(f *testing.F)        { fuzzFormat(f, CEX) }
func FuzzPairs(f *testing.F)      { fuzzFormat(f, Pairs) }
func FuzzBaskets(f *testing.F)    { fuzzFormat(f, Baskets) }
func FuzzJSON(f *testing.F)       { fuzzFormat(f, JSON) }
func FuzzGaliciaXML(f *testing.F) { fuzzFormat(f, GaliciaXML) }

func TestFIMIInParts(t *testing.T) {
	forSeeds(t, 400, func(t *testing.T, rng *rand.Rand, _ *Options) {
		with(t, &fimiPartBytes, oneOf(rng, 1, 50, 1000, 1<<15))
		first, step := oneOf[uint64](rng, 0, 1, 63, 64, smallNumbers-70, 1<<63), oneOf[uint64](rng, 1, 1, 2)
		width, density := 1+rng.IntN(200), oneOf(rng, 0.01, 0.3, 0.9)
		var text strings.Builder
		var rows [][]string
		line, firstWrong := 0, 0
		for g := range rng.IntN(40) {
			if g > 0 && rng.IntN(10) == 0 {
				text.WriteString("# a comment\n")
				line++
			}
			row := []string{}
			for _, m := range upTo(width, func(m int) bool { return g == 0 && m == 0 || rng.Float64() < density }) {
				row = append(row, fmt.Sprint(first+step*uint64(m)))
			}
			rows = append(rows, row)
			fields := slices.Concat(row, row[:rng.IntN(2)*len(row)/2])
			if rng.IntN(2) == 0 {
				rng.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
			}
			line++
			if rng.IntN(100) == 0 {
				fields, firstWrong = append(fields, "1x"), cmp.Or(firstWrong, line)
			}
			text.WriteString(strings.Join(fields, oneOf(rng, " ", "\t", "  ")) + oneOf(rng, "\n", " \n", "\r\n"))
		}
		k, err := readText(FIMI, text.String())
		if firstWrong > 0 {
			require.ErrorContains(t, err, fmt.Sprintf(`line %d: "1x" is not`, firstWrong))
			return
		}
		require.Equal(t, len(rows), must(k, err).objects.n)
		for g, row := range k.crosses.rows(nil) {
			require.Equal(t, rows[g], k.attributes.Of(row))
			requireSet(t, ints(row), row)
		}
		require.NotContains(t, k.crosses.columns(nil), Set{})
	})
}

func TestRowsBeyondThePlainOnes(t *testing.T) {
	forSeeds(t, 50, func(t *testing.T, rng *rand.Rand, _ *Options) {
		with(t, &plainRows, rng.IntN(20))
		k := denseContext(rng.IntN(40), oneOf(rng, 2, 70), 0.5)
		for _, f := range []Format{CXT, CSV} {
			requireSameContext(t, k, must(readText(f, written(k, f))))
		}
	})
}

// Only the end of these files tells what their start means.
func TestCXTIsLookedThroughToItsEnd(t *testing.T) {
	for _, objects := range []int{498, 499, 999, 1000, 1001, 2500} {
		k := must(New(numbered("", objects), []string{"a", "b"}, slices.Repeat([]Set{NewSet(1)}, objects)))
		bare := strings.NewReplacer("\n\n", "\n", ".X", " X").Replace(written(k, CXT))
		requireSameContext(t, k, must(readText(CXT, bare)))
		require.ErrorContains(t, errorOf(readText(CXT, strings.TrimSuffix(bare, " X\n")+".X\n")), fmt.Sprintf("line %d: the row", objects+6))
	}
}
