package fca

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// This file holds the seeded generators of synthetic inputs that tests and benchmarks share.

func generated(objects, attributes int, row func(g int) []int) *Context {
	rows := make([]Set, objects)
	for g := range rows {
		rows[g] = NewSet(row(g)...)
	}
	return must(New(numbered("g", objects), numbered("m", attributes), rows))
}

// sparseContext gives each object so many attributes, drawn evenly.
func sparseContext(objects, attributes, crosses int) *Context {
	rng, row := seeded(1), make([]int, crosses)
	return generated(objects, attributes, func(int) []int {
		for at := range row {
			row[at] = rng.IntN(attributes)
		}
		return row
	})
}

// basketContext has rows of any length and attributes of very different support, like sales.
func basketContext(objects, attributes, mean int) *Context {
	rng := seeded(2)
	return generated(objects, attributes, func(int) []int {
		row := make([]int, 1+int(rng.ExpFloat64()*float64(mean-1)))
		for at := range row {
			x := rng.Float64()
			row[at] = int(x * x * x * float64(attributes))
		}
		return row
	})
}

func denseContext(objects, attributes int, density float64) *Context {
	rng := seeded(3)
	return generated(objects, attributes, func(int) []int {
		return upTo(attributes, func(int) bool { return rng.Float64() < density })
	})
}

// typedContext scales a table whose rows are noisy copies of nine types: each cell keeps the value of its type, or
// with the chance noise is drawn anew. An ordinal column gives a row its value and all lower ones.
func typedContext(objects, columns, values int, noise float64, ordinal bool) *Context {
	const types = 9
	rng, typical := seeded(6), make([]int, types*columns)
	for at := range typical {
		typical[at] = rng.IntN(values)
	}
	return generated(objects, columns*values, func(int) (row []int) {
		first := rng.IntN(types) * columns
		for column, value := range typical[first : first+columns] {
			if rng.Float64() < noise {
				value = rng.IntN(values)
			}
			row = append(row, column*values+value)
			for lower := range value * oneIf(ordinal) {
				row = append(row, column*values+lower)
			}
		}
		return row
	})
}

// withBlock gives the first objects of a context some more attributes, at random.
func withBlock(k *Context, objects, attributes int, density float64) *Context {
	block := denseContext(objects, attributes, density).crosses.rows(nil)
	rows := append(block, make(matrix, k.objects.n-objects)...)
	return must(k.Appose(contextOfRows(k.objects, newNames(numbered("b", attributes)), rows)))
}

func identityContext(n int) *Context { return generated(n, n, func(g int) []int { return []int{g} }) }

func chainContext(n int) *Context {
	return generated(n, n, func(g int) []int { return upTo(n, func(m int) bool { return m <= g }) })
}

// contranominalContext has all crosses but the diagonal, and so 2ⁿ concepts.
func contranominalContext(n int) *Context {
	return generated(n, n, func(g int) []int { return upTo(n, func(m int) bool { return m != g }) })
}

// A wideTable has columns of numbers or, unless that is 0, of so many values. Each is noise, plus one of some hidden factors if there are any.
type wideTable struct {
	rows, columns, values, factors int
	missing                        float64
}

func (w wideTable) context(rng *rand.Rand) *Context {
	rows := func(yield func([]string) bool) {
		for range w.rows {
			row, factors := make([]string, w.columns), make([]float64, max(w.factors, 1))
			for at := range w.factors {
				factors[at] = rng.Float64()
			}
			for at := range row {
				x := rng.Float64()
				if w.factors > 0 {
					x = (x + factors[at%w.factors]) / 2
				}
				if row[at] = strconv.Itoa(int(1e6 * x)); w.values > 0 {
					row[at] = "v" + strconv.Itoa(int(x*float64(w.values)))
				}
				if rng.Float64() < w.missing {
					row[at] = ""
				}
			}
			if !yield(row) {
				return
			}
		}
	}
	return must(must(NewTable(numbered("c", w.columns), rows, &TableOptions{NoKey: true})).Context(nil))
}

// riverFamily has sites with levels of 20 parameters and of 150 taxa, which have affinities for 80 traits.
func riverFamily(sites int, q ...Quantifier) *RCF {
	rng, f := seeded(4), &RCF{}
	sizes := map[string]int{"sites": sites, "params": 20, "taxa": 150, "traits": 80}
	for _, name := range []string{"sites", "params", "taxa", "traits"} {
		n := sizes[name]
		k := tabulate(n, n*oneIf(name != "sites"), func(g, m int) bool { return g == m })
		must(0, f.Add(name, k.named(name, name)))
	}
	for _, rel := range [][3]string{{"level", "sites", "params"}, {"abundance", "sites", "taxa"}, {"affinity", "taxa", "traits"}} {
		levels := make([]int, sizes[rel[1]]*sizes[rel[2]])
		for at := range levels {
			levels[at] = rng.IntN(4 + 12*oneIf(rel[0] == "abundance"))
		}
		for level := range 4 {
			links := tabulate(sizes[rel[1]], sizes[rel[2]], func(g, m int) bool { return levels[g*sizes[rel[2]]+m] == level })
			must(0, f.Relate(fmt.Sprint(rel[0], level), rel[1], rel[2], links.named(rel[1], rel[2]), q...))
		}
	}
	return f
}

// socialFamily has people with three attributes, who like so many others on average, and each work for one of a few firms.
func socialFamily(people, likes int) *RCF {
	rng, f, firms := seeded(5), &RCF{}, 2+people/20
	must(0, f.Add("people", tabulate(people, 3, func(int, int) bool { return rng.IntN(2) == 0 }).named("p", "a")))
	must(0, f.Add("firms", tabulate(firms, 2, func(int, int) bool { return rng.IntN(2) == 0 }).named("f", "b")))
	must(0, f.Relate("likes", "people", "people", tabulate(people, people, func(g, h int) bool { return g != h && rng.IntN(people) < likes }).named("p", "p")))
	must(0, f.Relate("works", "people", "firms", tabulate(people, firms, func(g, h int) bool { return g%firms == h }).named("p", "f")))
	return f
}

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

func readExpectations(t testing.TB, path string) (rows []expectation) {
	text, err := os.ReadFile(path)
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

// forData runs a test on each row of an expected.tsv. Only the long tests take the large files.
func forData(t *testing.T, folder string, test func(t *testing.T, path string, want expectation)) {
	for _, want := range readExpectations(t, dataPath(t, folder, "expected.tsv")) {
		t.Run(want["file"], func(t *testing.T) {
			path := dataPath(t, folder, want["file"])
			if !longTests && must(os.Stat(path)).Size() > 50<<10 {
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

// longTests adds the cases that take seconds each, and five times the seeds. .ci/run sets it.
var longTests = os.Getenv("FCA_LONG") != ""

func randomDay(rng *rand.Rand) string {
	return fmt.Sprintf("%d-%02d-%02d", 2019+rng.IntN(8), 1+rng.IntN(12), 1+rng.IntN(28))
}

// A shop is a synthetic database: customers ← orders ← order_lines → products → categories. Rows are shuffled, and
// the keys are numbers that overlap between the tables.
type shop struct {
	files fstest.MapFS
	// If effects are planted, three kinds of customer favour three kinds of product: those of a region an aisle, those
	// from 62 years the prices from 40, and those with a plan and the newsletter a colour.
	region, aisle, plan, colour string
}

func newShop(seed, customers int, planted bool) shop {
	rng := seeded(seed)
	regions, aisles := strings.Fields("north south east west coast hills"), strings.Fields("garden kitchen toys tools books music sport pets")
	plans, colours := strings.Fields("basic plus family"), strings.Fields("red green blue black white")
	s := shop{fstest.MapFS{}, oneOf(rng, regions...), oneOf(rng, aisles...), oneOf(rng, plans...), oneOf(rng, colours...)}
	rows := map[string][]string{}
	add := func(table, format string, values ...any) int {
		rows[table] = append(rows[table], fmt.Sprintf(format, values...))
		return len(rows[table])
	}
	for id := 1; id <= 24; id++ {
		add("categories", "%d,category %[1]d,%s", id, aisles[id%len(aisles)])
	}
	var products []int
	var favourites [3][]int
	for id := 1; id <= max(300, customers/50); id++ {
		category, colour, price := 1+rng.IntN(24), oneOf(rng, colours...), math.Exp(3+rng.NormFloat64())
		products = append(products, add("products", "%d,product %[1]d,%d,%s,%.2f", id, category, colour, price))
		for effect, likes := range []bool{aisles[category%len(aisles)] == s.aisle, price >= 40, colour == s.colour} {
			if likes {
				favourites[effect] = append(favourites[effect], id)
			}
		}
	}
	for id := 1; id <= customers; id++ {
		region, age, plan, newsletter := oneOf(rng, regions...), 18+rng.IntN(60), oneOf(rng, plans...), oneOf(rng, "yes", "no")
		ageText := strconv.Itoa(age)
		if rng.IntN(20) == 0 {
			age, ageText = 0, ""
		}
		add("customers", "%d,c%[1]d@example.org,%s,%s,%s,%s,%s", id, region, ageText, plan, newsletter, randomDay(rng))
		var tastes [][]int
		for effect, has := range []bool{region == s.region, age >= 62, plan == s.plan && newsletter == "yes"} {
			if has && planted {
				tastes = append(tastes, favourites[effect])
			}
		}
		for range rng.IntN(5) {
			order := add("orders", "%d,%d,%s,%s", len(rows["orders"])+1, id, randomDay(rng), oneOf(rng, "web", "shop", "phone"))
			for range 1 + rng.IntN(5) {
				shelf := products
				if tastes != nil && rng.Float64() < 0.3 {
					shelf = oneOf(rng, tastes...)
				}
				add("order_lines", "%d,%d,%d", order, oneOf(rng, shelf...), 1+rng.IntN(4))
			}
		}
	}
	for _, header := range []string{"categories:id,title,aisle", "products:id,title,category_id,colour,price",
		"customers:id,email,region,age,plan,newsletter,joined", "orders:id,customer_id,placed,channel", "order_lines:order_id,product_id,quantity"} {
		name, columns, _ := strings.Cut(header, ":")
		lines := rows[name]
		rng.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		s.files[name+".csv"] = &fstest.MapFile{Data: []byte(columns + "\n" + strings.Join(lines, "\n") + "\n")}
	}
	return s
}
