package fca

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// This file holds a naive program for findings: it makes every candidate from the cells, and tests each on every object.

// A naiveColumn has a value for each object, from 0, or -1 where it is missing.
type naiveColumn struct {
	name   string
	kind   columnType
	values []int
}

type naiveStudy struct {
	sizes     []int
	columns   [][]naiveColumn // of each table; the findings are about the first
	relations []naiveRelation
}

// A naiveClaim says for each object whether it holds: 1, 0, or -1 for unknown.
type naiveClaim struct {
	name, column, topic string
	holds               []int
}

func (c naiveColumn) text(g int) string {
	switch v := c.values[g]; {
	case v < 0:
		return "?"
	case c.kind == answerColumn:
		return []string{"no", "yes"}[v]
	case c.kind == numberColumn:
		return fmt.Sprint(10 + v)
	default:
		return fmt.Sprint("v", v)
	}
}

func (c naiveColumn) claims() (claims []naiveClaim) {
	var values []int
	for _, v := range c.values {
		if v >= 0 && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	add := func(name, topic string, test func(v int) bool) {
		claim := naiveClaim{name, c.name, topic, nil}
		for _, v := range c.values {
			claim.holds = append(claim.holds, oneIf(v >= 0 && test(v))-oneIf(v < 0))
		}
		claims = append(claims, claim)
	}
	switch {
	case c.kind == textColumn:
		for _, value := range values {
			topic := c.name + strings.Repeat(fmt.Sprint(value), oneIf(len(values) != 2))
			add(fmt.Sprint(c.name, ":v", value), topic, func(v int) bool { return v == value })
		}
	case len(values) < 2:
	case c.kind == answerColumn:
		add(c.name, c.name, func(v int) bool { return v == 1 })
		add(c.name+":No", c.name, func(v int) bool { return v == 0 })
	default:
		for _, sign := range []string{"≥", "<"} {
			for _, cut := range sorted(values)[1:] {
				add(fmt.Sprint(c.name, sign, 10+cut), c.name, func(v int) bool { return v >= cut == (sign == "≥") })
			}
		}
	}
	return claims
}

func (s naiveStudy) own(table int) (claims []naiveClaim) {
	for _, c := range s.columns[table] {
		claims = append(claims, c.claims()...)
	}
	return claims
}

func (s naiveStudy) rcf() *RCF {
	f := &RCF{}
	for i, columns := range s.columns {
		header, rows := []string{"id"}, make([][]string, s.sizes[i])
		for _, c := range columns {
			header = append(header, c.name)
		}
		for g := range rows {
			rows[g] = []string{fmt.Sprint("g", g)}
			for _, c := range columns {
				rows[g] = append(rows[g], c.text(g))
			}
		}
		must(0, f.Add(fmt.Sprint("k", i), must(must(NewTable(header, slices.Values(rows), &TableOptions{Key: "id"})).Context(nil))))
	}
	for j, r := range s.relations {
		must(0, f.Relate(fmt.Sprint("r", j), fmt.Sprint("k", r.from), fmt.Sprint("k", r.to), r.links.named("g", "g")))
	}
	return f
}

// A naivePath is some steps, each with the links of its direction.
type naivePath []naiveRelation

// follow returns the objects that a path leads to from one.
func (p naivePath) follow(g int) []int {
	objects := []int{g}
	for _, step := range p {
		from := objects
		objects = upTo(step.links.width, func(h int) bool { return slices.ContainsFunc(from, func(g int) bool { return step.links.rows[g][h] }) })
	}
	return objects
}

func (s naiveStudy) paths(depth int) []naivePath {
	paths := []naivePath{{}}
	for at := 0; at < len(paths); at++ {
		p, visited, loops := paths[at], []int{0}, 0
		for _, step := range p {
			visited, loops = append(visited, step.to), loops+oneIf(step.from == step.to)
		}
		for _, r := range s.relations {
			back := naiveRelation{from: r.to, to: r.from, links: tabulate(r.links.width, len(r.links.rows), func(g, h int) bool { return r.links.rows[h][g] })}
			for _, step := range []naiveRelation{r, back} {
				if step.from == visited[len(p)] && len(p) < depth && (!slices.Contains(visited, step.to) || step.from == step.to && loops == 0) {
					paths = append(paths, append(slices.Clone(p), step))
				}
			}
		}
	}
	return paths[1:]
}

// conclusions returns those of each path. They have no names, which are tested elsewhere.
func (s naiveStudy) conclusions(depth int) (claims []naiveClaim) {
	objects := upTo(s.sizes[0], func(int) bool { return true })
	var counts [][]int
	for at, p := range s.paths(depth) {
		isMany := func(steps int) bool { return !every(objects, func(g int) bool { return len(p[:steps].follow(g)) < 2 }) }
		counted := upTo(len(p)+1, isMany)
		percents := []int{90, 80, 70, 60, 50, 40, 30, 20, 10, 0}
		if len(counted) == 0 {
			counted, percents = []int{len(p)}, []int{0}
		}
		for _, steps := range slices.Backward(counted) {
			for _, end := range s.own(p[len(p)-1].to) {
				inGroup, known := make([]int, len(objects)), make([]int, len(objects))
				for g := range objects {
					for _, target := range p[:steps].follow(g) {
						best := -1
						for _, h := range p[steps:].follow(target) {
							best = max(best, end.holds[h])
						}
						inGroup[g], known[g] = inGroup[g]+oneIf(best == 1), known[g]+oneIf(best >= 0)
					}
				}
				var before []int
				for _, percent := range percents {
					claim := naiveClaim{"", fmt.Sprint(at, end.column), fmt.Sprint(at, end.topic), nil}
					for g := range objects {
						claim.holds = append(claim.holds, oneIf(inGroup[g] > 0 && 100*inGroup[g] >= percent*known[g])-oneIf(known[g] == 0))
					}
					if !slices.Equal(claim.holds, before) {
						claims, before = append(claims, claim), claim.holds
					}
				}
			}
		}
		if isMany(len(p)) {
			var numbers []int
			for g := range objects {
				numbers = append(numbers, len(p.follow(g)))
			}
			// The quartiles, as the doc of Quantiles defines them.
			ascending, cuts := slices.Sorted(slices.Values(numbers)), []int{}
			for i, below := 1, ascending[0]; i < 4; i++ {
				if next := slices.IndexFunc(ascending, func(n int) bool { return n > below }); next >= 0 {
					below = max(ascending[next], ascending[(i*len(numbers)+3)/4])
					cuts = append(cuts, below)
				}
			}
			for g, n := range numbers {
				numbers[g] = len(upTo(len(cuts), func(at int) bool { return cuts[at] <= n }))
			}
			if !slices.ContainsFunc(counts, func(other []int) bool { return slices.Equal(other, numbers) }) {
				counts = append(counts, numbers)
				for _, claim := range (naiveColumn{fmt.Sprint(at, "#"), numberColumn, numbers}).claims() {
					claim.name = ""
					claims = append(claims, claim)
				}
			}
		}
	}
	return claims
}

type naiveFinding struct {
	premise       []int
	conclusion    int
	table         contingency
	logP, weakest float64
}

// A naiveSearch tests all candidates.
type naiveSearch struct {
	conditions, conclusions []naiveClaim
	q                       Question
	fisher                  fisherTest
}

func newNaiveSearch(s naiveStudy, q Question) naiveSearch {
	varying := func(claims []naiveClaim) []naiveClaim {
		return slices.DeleteFunc(claims, func(c naiveClaim) bool { return !slices.Contains(c.holds, 0) || !slices.Contains(c.holds, 1) })
	}
	search := naiveSearch{varying(s.own(0)), varying(s.own(0)), q, newFisherTest(s.sizes[0])}
	if len(s.paths(q.Depth)) > 0 {
		all := varying(s.conclusions(q.Depth))
		first := func(c naiveClaim) int {
			return slices.IndexFunc(all, func(o naiveClaim) bool { return o.topic == c.topic })
		}
		search.conclusions = slices.SortedStableFunc(slices.Values(all), func(a, b naiveClaim) int { return first(a) - first(b) })
	}
	return search
}

// table counts a rule among the objects that meet some other conditions. Object g has the conditions of object from[g].
func (s naiveSearch) table(tested, given []int, c int, from []int) (t contingency) {
	for g, holds := range s.conclusions[c].holds {
		value := func(a int) int { return s.conditions[a].holds[from[g]] }
		if holds >= 0 && every(tested, func(a int) bool { return value(a) >= 0 }) && every(given, func(a int) bool { return value(a) == 1 }) {
			meets := int32(oneIf(every(tested, func(a int) bool { return value(a) == 1 })))
			t = contingency{t.covered + meets, t.support + meets*int32(holds), t.all + 1, t.allSupport + int32(holds)}
		}
	}
	return t
}

// passing returns the rules that pass their own tests, and what each size adds to ln p.
func (s naiveSearch) passing(from []int) (rules []naiveFinding, cost map[int]float64) {
	counts := map[int]int{}
	var try func(premise []int, c int)
	try = func(premise []int, c int) {
		if len(premise) > 0 {
			counts[len(premise)]++
			rule := naiveFinding{premise: premise, conclusion: c, table: s.table(premise, nil, c, from)}
			rule.logP = s.fisher.logP(rule.table, 0)
			rule.weakest = rule.logP
			passes := rule.logP < 0 && int(rule.table.support) >= s.q.MinSupport && rule.table.confidence() >= s.q.MinConfidence
			for at := 0; at < len(premise) && passes; at++ {
				rule.weakest = max(rule.weakest, s.fisher.logP(s.table(premise[at:at+1], slices.Delete(slices.Clone(premise), at, at+1), c, from), 0))
			}
			for _, part := range subsets(premise) {
				passes = passes && (len(part) == 0 || len(part) == len(premise) || rule.logP < s.fisher.logP(s.table(part, nil, c, from), 0))
			}
			if passes {
				rules = append(rules, rule)
			}
		}
		for a, next := range s.conditions {
			isNew := every(premise, func(b int) bool { return b < a && s.conditions[b].column != next.column })
			if isNew && len(premise) < s.q.MaxPremise && next.column != s.conclusions[c].column {
				try(append(slices.Clone(premise), a), c)
			}
		}
	}
	for c := range s.conclusions {
		try(nil, c)
	}
	cost = map[int]float64{}
	for size, n := range counts {
		cost[size] = math.Log(float64(n)) + math.Log(float64(len(counts)))
	}
	return rules, cost
}

// findings returns the list, and the adjusted p of each, after so many shuffles.
func (s naiveSearch) findings(objects, shuffles int) (list []naiveFinding, adjusted []float64) {
	identity := upTo(objects, func(int) bool { return true })
	rules, cost := s.passing(identity)
	var chance []float64
	for round := range shuffles {
		from, best := slices.Clone(identity), math.Inf(1)
		rand.New(rand.NewPCG(uint64(round), 0)).Shuffle(objects, func(i, j int) { from[i], from[j] = from[j], from[i] })
		shuffled, _ := s.passing(from)
		for _, rule := range shuffled {
			best = min(best, rule.weakest+cost[len(rule.premise)])
		}
		chance = append(chance, best)
	}
	adjust := func(rule naiveFinding) float64 {
		value := rule.weakest + cost[len(rule.premise)]
		asGood := len(upTo(shuffles, func(round int) bool { return chance[round] < value+rounding }))
		return min(math.Exp(value), float64(1+asGood)/float64(1+shuffles))
	}
	rules = slices.DeleteFunc(rules, func(rule naiveFinding) bool { return adjust(rule) > s.q.Alpha })
	slices.SortStableFunc(rules, func(a, b naiveFinding) int {
		return cmp.Or(cmp.Compare(a.weakest, b.weakest), len(a.premise)-len(b.premise), slices.Compare(a.premise, b.premise), a.conclusion-b.conclusion)
	})
	// The best for each set of topics, and of a → b and b → a the more confident.
	best, topicsOf := map[[2]string]naiveFinding{}, func(rule naiveFinding) (key [2]string) {
		for _, a := range rule.premise {
			key[0] += s.conditions[a].topic + " "
		}
		return [2]string{key[0], s.conclusions[rule.conclusion].topic + " "}
	}
	for _, rule := range slices.Backward(rules) {
		best[topicsOf(rule)] = rule
	}
	round, rounds := map[string]int{}, map[int][]naiveFinding{}
	for _, rule := range rules {
		key := topicsOf(rule)
		mirror, hasMirror := best[[2]string{key[1], key[0]}]
		loses := hasMirror && cmp.Or(cmp.Compare(mirror.weakest, rule.weakest), cmp.Compare(rule.table.confidence(), mirror.table.confidence()), mirror.premise[0]-rule.premise[0]) < 0
		if !loses && reflect.DeepEqual(best[key], rule) {
			rounds[round[key[1]]] = append(rounds[round[key[1]]], rule)
			round[key[1]]++
		}
	}
	for r := range len(rounds) {
		list = append(list, rounds[r]...)
	}
	list = list[:min(len(list), s.q.Top)]
	for _, rule := range list {
		adjusted = append(adjusted, adjust(rule))
	}
	return list, adjusted
}

// randomStudy gives each object a hidden kind, which its values and its links follow to some degree.
func randomStudy(rng *rand.Rand, tables, objects int) (s naiveStudy) {
	var kinds [][]int
	for i := range tables {
		s.sizes = append(s.sizes, objects)
		if i > 0 {
			s.sizes[i] = oneOf(rng, 4, 9, 20)
		}
		kinds = append(kinds, make([]int, s.sizes[i]))
		for g := range kinds[i] {
			kinds[i][g] = rng.IntN(4)
		}
		var columns []naiveColumn
		for at := range 1 + rng.IntN(2) + 2*oneIf(i == 0) {
			c := naiveColumn{name: fmt.Sprint("c", i, at), kind: oneOf(rng, textColumn, answerColumn, numberColumn)}
			values, missing, shift := 2+rng.IntN(2)*oneIf(c.kind != answerColumn), oneOf(rng, 0, 0, 0.15), rng.IntN(2)
			for _, kind := range kinds[i] {
				c.values = append(c.values, oneOf(rng, kind>>shift, kind>>shift, kind>>shift, rng.IntN(6))%values)
				if rng.Float64() < missing {
					c.values[len(c.values)-1] = -1
				}
			}
			columns = append(columns, c)
		}
		s.columns = append(s.columns, columns)
	}
	for i := 1; i < tables+rng.IntN(2)*oneIf(tables > 1); i++ {
		r := naiveRelation{from: rng.IntN(min(i, tables)), to: min(i, tables-1)}
		if rng.IntN(2) == 0 {
			r.from, r.to = r.to, r.from
		}
		density := oneOf(rng, 0.15, 0.95)
		r.links = tabulate(s.sizes[r.from], s.sizes[r.to], func(g, h int) bool {
			return rng.Float64() < density/float64(1+3*oneIf(kinds[r.from][g] != kinds[r.to][h])*oneIf(density < 0.5 || g%2 == 0))
		})
		if rng.IntN(2) == 0 { // a foreign key
			for _, row := range r.links.rows {
				clear(row[slices.Index(row, true)+1:])
			}
		}
		s.relations = append(s.relations, r)
	}
	return s
}

var shuffleNote = regexp.MustCompile(`of (\d+) shuffles`)

// requireFindings compares a report with the naive list, and returns its length. It skips a study in which columns restate each other.
func requireFindings(t *testing.T, s naiveStudy, q Question, opts *Options) int {
	report := must(s.rcf().Findings(t.Context(), "k0", &q, opts))
	if strings.Contains(strings.Join(report.Notes, ""), " so ") {
		return 0
	}
	shuffles := 0
	if found := shuffleNote.FindStringSubmatch(report.Notes[0]); found != nil {
		shuffles = must(strconv.Atoi(found[1]))
	}
	search := newNaiveSearch(s, must(q.withDefaults()))
	want, adjusted := search.findings(s.sizes[0], shuffles)
	require.Len(t, report.Findings, len(want))
	for i, rule := range want {
		got, conclusion := report.Findings[i], search.conclusions[rule.conclusion]
		var names []string
		for _, a := range rule.premise {
			names = append(names, search.conditions[a].name)
		}
		require.Equal(t, []any{names, cmp.Or(conclusion.name, got.Then), rule.table, rule.logP, rule.weakest}, []any{got.If, got.Then,
			contingency{int32(got.Covered), int32(got.Support), int32(got.Covered + got.Others), int32(got.Support + got.OthersSupport)}, got.LogP, got.WeakestLogP})
		require.InEpsilon(t, adjusted[i], got.Adjusted, 1e-9)
		supporting, exceptions := got.Objects()
		for holds, objects := range []Set{exceptions, supporting} {
			requireSet(t, upTo(s.sizes[0], func(g int) bool {
				return conclusion.holds[g] == holds && every(rule.premise, func(a int) bool { return search.conditions[a].holds[g] == 1 })
			}), objects)
		}
	}
	return len(want)
}

func TestFindingsAgreeWithOracle(t *testing.T) {
	with(t, &shuffleBudget, 0)
	found := 0
	forSeeds(t, 400, func(t *testing.T, rng *rand.Rand, opts *Options) {
		with(t, &leastMergedObjects, oneOf(rng, 0, 4096))
		with(t, &leastScreened, oneOf(rng, 0, 0, 1000))
		tables := oneOf(rng, 1, 1, 2, 3)
		s := randomStudy(rng, tables, oneOf(rng, 63, 64, 65, 130, 130+400*oneIf(tables < 3)))
		q := Question{Top: oneOf(rng, 1, 3, 8, 100), MaxPremise: 1 + rng.IntN(2+oneIf(tables == 1)), Depth: 1 + rng.IntN(3),
			MinSupport: oneOf(rng, 0, 15), MinConfidence: oneOf(rng, 0, 0, 0.7), Alpha: oneOf(rng, 0, 0.9)}
		found += requireFindings(t, s, q, opts)
	})
	require.Greater(t, found, 100)
}

func TestShuffledFindingsAgreeWithOracle(t *testing.T) {
	found := 0
	forSeeds(t, 20, func(t *testing.T, rng *rand.Rand, opts *Options) {
		with(t, &shuffleBudget, 3e6)
		found += requireFindings(t, randomStudy(rng, 1, 40), Question{MaxPremise: 1 + rng.IntN(2), Alpha: 0.1}, opts)
	})
	require.Positive(t, found)
}

// These tables are too wide for the oracle. Some of their columns follow from two others, though from neither alone.
func TestScreeningPairsChangesNoFinding(t *testing.T) {
	with(t, &shuffleBudget, 0)
	pairs := 0
	forSeeds(t, 600, func(t *testing.T, rng *rand.Rand, opts *Options) {
		columns, missing, noise := 3+rng.IntN(22), oneOf(rng, 0, 0, 0.02, 0.2), oneOf(rng, 0.1, 0.4, 0.7)
		values, prefixes := make([]int, columns), make([]string, columns)
		for at := range values {
			values[at], prefixes[at] = oneOf(rng, 2, 2, 3, 4, 9), oneOf(rng, "", "v")
		}
		if rng.IntN(3) == 0 { // no condition is the opposite of another
			values, prefixes = slices.Repeat([]int{3}, columns), slices.Repeat([]string{"v"}, columns)
		}
		k := columnsOf(oneOf(rng, 40, 127, 128, 129, 260, 600), strings.Join(numbered("c", columns), ","), func(int) string {
			row, cells := make([]int, columns), make([]string, columns)
			for at := range row {
				row[at] = rng.IntN(values[at])
				if at%3 == 2 && rng.Float64() > noise {
					row[at] = []int{row[at-1] + row[at-2], min(row[at-1], row[at-2])}[at%2] % values[at]
				}
				cells[at] = prefixes[at] + strconv.Itoa(row[at])
				if at%4 > 0 && rng.Float64() < missing {
					cells[at] = ""
				}
			}
			return strings.Join(cells, ",")
		})
		q := &Question{Top: oneOf(rng, 1, 5, 20, 1000), Alpha: oneOf(rng, 0, 1.0), MinSupport: oneOf(rng, 0, 15), MinConfidence: oneOf(rng, 0, 0, 0.6)}
		if rng.IntN(3) == 0 {
			q.If, q.Then = numbered("c", columns)[:columns*2/3], numbered("c", columns)[columns/3:]
		}
		with(t, &leastScreened, math.MaxInt)
		want := must(k.Findings(t.Context(), q, opts))
		with(t, &leastScreened, 0)
		require.Equal(t, written(want, JSON), written(must(k.Findings(t.Context(), q, opts)), JSON))
		for _, f := range want.Findings {
			pairs += len(f.If) - 1
		}
	})
	require.Greater(t, pairs, 50)
}

// Plain attributes, in rows so sparse that the search goes through the rows and not the columns.
func TestBasketFindingsAgreeWithOracle(t *testing.T) {
	with(t, &shuffleBudget, 0)
	forSeeds(t, 5, func(t *testing.T, rng *rand.Rand, opts *Options) {
		k := tabulate(1500, 14, func(_, m int) bool { return rng.IntN(8+m*m) == 0 })
		for _, row := range k.rows {
			row[13], row[12] = row[13] || row[0] && row[1], row[12] || row[5] && rng.IntN(3) == 0
		}
		search := naiveSearch{q: must((&Question{Top: 2 + rng.IntN(5)}).withDefaults()), fisher: newFisherTest(1500)}
		for m := range k.width {
			claim := naiveClaim{name: fmt.Sprint("m", m), column: fmt.Sprint(m), topic: fmt.Sprint(m)}
			for _, row := range k.rows {
				claim.holds = append(claim.holds, oneIf(row[m]))
			}
			search.conditions, search.conclusions = append(search.conditions, claim), append(search.conclusions, claim)
		}
		want, _ := search.findings(1500, 0)
		got := must(k.context().Findings(t.Context(), &search.q, opts)).Findings
		require.NotEmpty(t, want)
		require.Len(t, got, len(want))
		for i, rule := range want {
			require.Equal(t, []any{numbered("m", 14)[rule.conclusion], len(rule.premise), rule.weakest}, []any{got[i].Then, len(got[i].If), got[i].WeakestLogP})
		}
	})
}

func TestFisherMatchesExactFractions(t *testing.T) {
	forSeeds(t, 300, func(t *testing.T, rng *rand.Rand, _ *Options) {
		n := oneOf[int64](rng, 5, 30, 200, 1500)
		covered, successes := 1+rng.Int64N(n-1), 1+rng.Int64N(n-1)
		least, most := covered*successes/n+1, min(covered, successes)
		support := least + rng.Int64N(most-least+1)
		ways := new(big.Int)
		for x := support; x <= most; x++ {
			ways.Add(ways, new(big.Int).Mul(new(big.Int).Binomial(successes, x), new(big.Int).Binomial(n-successes, covered-x)))
		}
		p := new(big.Float).SetRat(new(big.Rat).SetFrac(ways, new(big.Int).Binomial(n, covered)))
		exponent := p.MantExp(p)
		mantissa, _ := p.Float64()
		table := contingency{int32(covered), int32(support), int32(n), int32(successes)}
		got := newFisherTest(oneOf(rng, 0, int(n))).logP(table, 0)
		require.InDelta(t, math.Log(mantissa)+float64(exponent)*math.Ln2, got, 1e-9)
		require.Equal(t, got, newFisherTest(0).logP(table.mirrored(), 0))
	})
}

func folderFindings(t testing.TB, folder fs.FS, about string, q *Question) *Report {
	family, _, err := LinkTables(must(ReadTables(folder, nil)))
	require.NoError(t, err)
	return must(family.Findings(t.Context(), about, q, nil))
}

// ruleTexts returns each finding as in "a b → c".
func ruleTexts(report *Report) (texts []string) {
	for _, f := range report.Findings {
		texts = append(texts, strings.Join(f.If, " ")+" → "+f.Then)
	}
	return texts
}

func requireAmong(t *testing.T, texts []string, patterns ...string) {
	for _, pattern := range patterns {
		require.True(t, slices.ContainsFunc(texts, regexp.MustCompile(pattern).MatchString), "%s is not among %q", pattern, texts)
	}
}

func TestPlantedEffectsComeFirst(t *testing.T) {
	forSeeds(t, 10, func(t *testing.T, rng *rand.Rand, _ *Options) {
		s := newShop(rng.IntN(1000), 3000, true)
		requireAmong(t, ruleTexts(folderFindings(t, s.files, "customers", &Question{Top: 4})),
			"^region:"+s.region+" → .*aisle:"+s.aisle, "^age≥.*price≥|^age<.*price<", "^plan:"+s.plan+" newsletter → .*colour:"+s.colour)
	})
}

func TestNoiseSeldomGivesAFinding(t *testing.T) {
	seeds, customers, most := 20, 300, 3 // one in twenty is expected, and more than this is very unlikely
	if longTests {
		seeds, customers, most = 60, 3000, 7
	} else {
		with(t, &shuffleBudget, 0)
	}
	alarms := 0
	for seed := range seeds {
		alarms += oneIf(len(folderFindings(t, newShop(seed, customers, false).files, "customers", nil).Findings) > 0)
	}
	t.Log(alarms, "of", seeds)
	require.LessOrEqual(t, alarms, most)
}

// columnsOf makes the context of a table whose cells a function gives.
func columnsOf(rows int, header string, row func(g int) string) *Context {
	text := header + "\n"
	for g := range rows {
		text += row(g) + "\n"
	}
	return must(must(tableOf(text, &TableOptions{NoKey: true})).Context(nil))
}

func TestMissingCellsMakeNoFinding(t *testing.T) {
	rng := seeded(1)
	k := columnsOf(400, "a,b", func(g int) string {
		if g%2 == 0 {
			return "?,?" // the same people skipped both questions
		}
		return oneOf(rng, "yes", "no") + "," + oneOf(rng, "yes", "no")
	})
	report := must(k.Findings(t.Context(), nil, nil))
	require.Empty(t, report.Findings)
	require.Contains(t, report.Notes[0], "No finding among 8 candidates about 400 rows.")
}

func TestRestatedColumnsGetANote(t *testing.T) {
	rng := seeded(1)
	k := columnsOf(400, "city,country,start,end,rich", func(g int) string {
		city, start := rng.IntN(6), rng.IntN(1_000_000)
		return fmt.Sprintf("c%d,land %d,%d,%d,%t", city, city/2, start, start+rng.IntN(2000), rng.IntN(1_000_000) < start)
	})
	report := must(k.Findings(t.Context(), nil, nil))
	require.Len(t, report.Findings, 1)
	require.NotContains(t, ruleTexts(report)[0], "end")
	require.Subset(t, report.Notes, []string{"country follows from city, so no finding relates it to that.", "end says no more than start, and so makes no finding."})
	require.Len(t, must(k.Findings(t.Context(), &Question{If: []string{"rich"}, Then: []string{"end"}}, nil)).Findings, 1)
}

func TestQuestionsChoose(t *testing.T) {
	s := newShop(1, 3000, true)
	family, _, _ := LinkTables(must(ReadTables(s.files, nil)))
	with(t, &shuffleBudget, 0)
	for _, c := range []struct{ conditions, conclusions, want string }{
		{"region", "", `^region:\w+ → `},
		{"region:" + s.region, "aisle", `^region:` + s.region + ` → .*\(aisle:\w+\)+$`},
		{"", "products.colour", `^[^∃∀]+ → .*colour:`},
		{"", "category_id", `aisle:|#.*category_id`},
		{"categories", "region", `^∃orders/order_lines/category_id\.\(aisle:\w+\).* → region:\w+$`},
	} {
		texts := ruleTexts(must(family.Findings(t.Context(), "customers", &Question{If: strings.Fields(c.conditions), Then: strings.Fields(c.conclusions)}, nil)))
		require.NotEmpty(t, texts, c)
		for _, text := range texts {
			require.Regexp(t, c.want, text)
		}
	}
	for want, q := range map[string]*Question{
		`is called "regoin", or it never varies; there are "region", "age"`: {If: []string{"regoin"}},
		"negative value in Question":                                        {Top: -1},
		"fractions from 0 to 1":                                             {Alpha: 5},
		"at most 8":                                                         {MaxPremise: 9},
		`Question.Nouns: unknown context "shops"`:                           {Nouns: map[string]string{"shops": "stores"}},
	} {
		require.ErrorContains(t, errorOf(family.Findings(t.Context(), "customers", q, nil)), want)
	}
	require.ErrorContains(t, errorOf(family.Findings(t.Context(), "customer", nil, nil)), `unknown context "customer": the family has`)
	require.ErrorContains(t, errorOf(riverFamily(10).Findings(t.Context(), "sites", nil, nil)), "name some with Question.If")
	for _, text := range []string{"", "g:", "g:a", "g:a h:b"} {
		require.Empty(t, must(parse(text).Findings(t.Context(), nil, nil)).Findings)
	}
}

func TestReportsKeepNamesText(t *testing.T) {
	k := must(New(numbered("g", 60), []string{"=1+1", "two\nlines"}, slices.Repeat([]Set{NewSet(0, 1), {}}, 30)))
	report := must(k.Findings(t.Context(), nil, nil))
	for _, f := range []Format{Text, CSV, JSON} {
		requireWriteErrors(t, func(w io.Writer) error { return report.Write(w, f) })
	}
	require.Contains(t, written(report, Text), "1. Of 30 objects with =1+1, 30 (100%) have two lines. Of the other 30, 0 (0%) do.\n   Lift 2, p = 8e-18.\n")
	rows := must(csv.NewReader(strings.NewReader(written(report, CSV))).ReadAll())
	require.Equal(t, []string{"1", "'=1+1", "two\nlines"}, rows[1][:3])
	var back Report
	require.NoError(t, json.Unmarshal([]byte(written(report, JSON)), &back))
	require.Equal(t, written(report, CSV), written(&back, CSV))
	require.Equal(t, "4e-348", formatP(math.Log(4)-348*math.Ln10))
}

func TestFindingsOfData(t *testing.T) {
	in := func(elements ...string) fs.FS { return os.DirFS(dataPath(t, elements...)) }
	aravo := folderFindings(t, in("tables", "aravo"), "sites", nil)
	requireAmong(t, ruleTexts(aravo), `^Snow<160 → ∀≥60% abundance\.\(SLA<13.7\)$`, "^Snow≥.*N_mass≥", "^Snow≥.*Height<")
	requireAmong(t, ruleTexts(folderFindings(t, in("tables", "doubs"), "env", nil))[:1], "Alal≥")

	family, notes, err := LinkTables(must(ReadTables(in("databases", "chinook"), nil)))
	require.NoError(t, err)
	require.Len(t, family.Links(), 8, "nine foreign keys, of which two make one junction")
	requireAmong(t, notes, "Employee.ReportsTo=Employee", "Customer.SupportRepId=Employee")
	requireAmong(t, ruleTexts(must(family.Findings(t.Context(), "Track", nil, nil))), `^Composer:Miles Davis → ∃GenreId\.\(Name:Jazz\)$`)
}
