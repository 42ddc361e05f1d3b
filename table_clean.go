package fca

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file makes sense of the cells of a table, column by column.

func (r *tableReader) finish() (*Table, error) {
	r.columns = slices.DeleteFunc(r.columns, func(c *rawColumn) bool {
		return c.name == "" && !slices.ContainsFunc(c.texts.list, func(text string) bool { return text != "" })
	})
	r.dropTotal()
	objects, err := r.takeKey()
	if err != nil {
		return nil, err
	}
	given := make([]string, len(r.columns))
	for at, c := range r.columns {
		given[at] = cmp.Or(csvName(c.name), "column "+strconv.Itoa(at+1))
	}
	names, synonyms := newNames(given), map[string]string{}
	for value, replacement := range r.Synonyms {
		synonyms[strings.ToLower(foldSpace(value))] = replacement
	}
	marks := make([]decimalEvidence, len(r.columns))
	var all decimalEvidence
	for at, c := range r.columns {
		if names.at(at) != csvName(c.name) {
			r.note(names.at(at), "numbered a column whose name is blank or repeated", 0, "")
		}
		c.name = names.at(at)
		for i, text := range c.texts.list {
			c.texts.list[i] = r.replace(c, i, text, synonyms)
		}
		marks[at] = c.decimalEvidence()
		all.point, all.comma = all.point || marks[at].point, all.comma || marks[at].comma
	}
	t := &Table{objects: objects, lines: r.lines}
	for at, raw := range r.columns {
		decimal, err := r.decimalMark(raw, marks[at], all)
		if err != nil {
			return nil, err
		}
		cleaner := columnCleaner{tableReader: r, raw: raw, decimal: decimal, synonyms: synonyms, spellings: map[string]string{}}
		t.columns = append(t.columns, cleaner.clean())
	}
	t.notes = r.notes()
	return t, r.checkGaps(t)
}

// dropTotal drops a last row that is called a total, and has the sum of a column.
func (r *tableReader) dropTotal() {
	last := len(r.lines) - 1
	if last < 2 || len(r.columns) == 0 {
		return
	}
	name := r.columns[0].texts.list[r.columns[0].rows[last]]
	isSum := func(c *rawColumn, decimal byte) bool {
		total, ok := parseNumber(c.texts.list[c.rows[last]], decimal)
		sum := 0.0
		for _, i := range c.rows[:last] {
			number, _ := parseNumber(c.texts.list[i], decimal)
			sum += number
		}
		return ok && total != 0 && math.Abs(sum-total) <= 1e-3*math.Abs(total)
	}
	if !slices.Contains([]string{"total", "totals", "sum", "grand total"}, strings.ToLower(strings.TrimSuffix(name, ":"))) ||
		!slices.ContainsFunc(r.columns, func(c *rawColumn) bool { return isSum(c, '.') || isSum(c, ',') }) {
		return
	}
	r.note("", "dropped a row of totals", int(r.lines[last]), name)
	r.lines, r.afterGap = r.lines[:last], slices.DeleteFunc(r.afterGap, func(g int) bool { return g == last })
	for _, c := range r.columns {
		if i := int(c.rows[last]); !slices.Contains(c.rows[:last], int32(i)) {
			c.texts.list = c.texts.list[:i]
		}
		c.rows = c.rows[:last]
	}
}

// replace returns the synonym of a value in text i of a column, or else the value.
func (r *tableReader) replace(c *rawColumn, i int, value string, synonyms map[string]string) string {
	if len(synonyms) > 0 {
		if replacement, found := synonyms[strings.ToLower(value)]; found {
			r.note(c.name, "replaced synonyms", int(c.lines[i]), value)
			return replacement
		}
	}
	return value
}

// checkGaps returns an error if a row after a blank one has words in most columns of numbers or of yes and no.
func (r *tableReader) checkGaps(t *Table) error {
	for _, g := range r.afterGap {
		typed, words := 0, 0
		for _, c := range t.columns {
			if c.kind != textKind {
				typed, words = typed+1, words+oneIf(c.rows[g] >= 0 && !c.fits(c.cells[c.rows[g]]))
			}
		}
		if g > 0 && g < len(r.lines)-1 && 2*words > typed && words >= min(2, len(t.columns)) {
			return stackedError(int(r.lines[g]))
		}
	}
	return nil
}

// A columnCleaner turns the texts of a column into cells.
type columnCleaner struct {
	*tableReader
	raw       *rawColumn
	decimal   byte
	synonyms  map[string]string
	spellings map[string]string // the first of each value, by its lower case
	column
}

func (c *columnCleaner) clean() *column {
	texts := c.raw.texts.list
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
		cells[i].Number, cells[i].IsNumber = parseNumber(text, c.decimal)
	}
	for _, i := range c.raw.rows {
		cells[i].Rows++
	}
	c.name = c.raw.name
	c.findKind(cells)
	regions := slices.ContainsFunc(texts, func(text string) bool { return text != "NA" && len(text) == 2 && strings.Trim(text, capitals) == "" })

	// Texts that mean the same become one cell.
	distinct, merged := make(map[string]int32, len(cells)), make([]int32, len(cells))
	c.cells = cells[:0]
	for i, cell := range cells {
		line := int(c.raw.lines[i])
		if cell.Text == "" && c.BlankMeansNo && c.kind == answerKind {
			c.note(c.name, "took blank cells for no", line, "")
			cell.Text = no
		}
		if merged[i] = -1; isMissing(cell.Text) || c.kind != textKind && isGap(cell.Text) || cell.Text == "NA" && !regions {
			c.note(c.name, "took cells for missing", line, cell.Text)
			continue
		}
		c.interpret(&cell, i)
		at, known := distinct[cell.Text]
		if known {
			c.cells[at].Rows += cell.Rows
		} else {
			at, c.cells = int32(len(c.cells)), append(c.cells, cell)
			distinct[cell.Text] = at
		}
		merged[i] = at
	}
	c.rows = translate(c.raw.rows, merged)
	return new(c.column)
}

const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// findKind decides what most cells of the column hold. If that is a cross, it makes those a yes.
func (c *columnCleaner) findKind(cells []Cell) {
	filled, numbers, answers, yeses, crosses, blanks := 0, 0, 0, 0, 0, 0
	for _, cell := range cells {
		if blanks += oneIf(cell.Text == ""); isMissing(cell.Text) || isGap(cell.Text) {
			continue
		}
		answer, _ := parseAnswer(cell.Text)
		yeses += oneIf(answer == yes)
		filled, numbers = filled+cell.Rows, numbers+cell.Rows*oneIf(cell.IsNumber)
		answers, crosses = answers+cell.Rows*oneIf(answer != ""), crosses+cell.Rows*oneIf(strings.EqualFold(cell.Text, "x"))
	}
	switch {
	case filled == 0:
	case crosses == filled && blanks > 0:
		c.note(c.name, "took crosses for yes", 0, "")
		for i := range cells {
			if strings.EqualFold(cells[i].Text, "x") {
				cells[i].Text = yes
			}
		}
		c.kind = answerKind
	case 2*answers >= filled && (yeses > 0 || answers == filled): // with no yes, the other cells stand for it
		c.kind = answerKind
	case 4*numbers >= 3*filled:
		c.kind = numberKind
	}
}

// interpret fills in the values of the cell made of text i, and gives it its usual spelling.
func (c *columnCleaner) interpret(cell *Cell, i int) {
	line := int(c.raw.lines[i])
	if !c.fits(*cell) {
		c.note(c.name, "kept cells that are unlike the rest as values of their own", line, cell.Text)
	}
	answer, condition := parseAnswer(cell.Text)
	switch {
	case cell.IsNumber && c.kind == numberKind:
		cell.Text = formatNumber(cell.Number)
	case answer != "" && c.kind == answerKind:
		if cell.Text = answer; condition != "" {
			c.note(c.name, "read answers with a condition", line, c.raw.texts.list[i])
			cell.Text += " (" + c.spell(condition, line) + ")"
		}
	case !cell.IsNumber:
		if values := splitList(cell.Text, c.Separators); values != nil {
			c.note(c.name, "split lists", line, cell.Text)
			cell.Text = strings.TrimRight(cell.Text, ",;")
			cell.Values = make([]string, 0, len(values))
			for _, value := range values {
				if value = c.replace(c.raw, i, value, c.synonyms); !isMissing(value) {
					cell.Values = append(cell.Values, c.spell(value, line))
				}
			}
		}
		cell.Text = c.spell(strings.ReplaceAll(strings.ReplaceAll(cell.Text, ",\n", ", "), "\n", ", "), line)
	}
	if cell.Values == nil {
		c.raw.texts.list[i] = cell.Text
		cell.Values = c.raw.texts.list[i : i+1 : i+1]
	}
}

// spell returns a value in the letter case in which the column first had it.
func (c *columnCleaner) spell(value string, line int) string {
	key := strings.ToLower(value)
	first, known := c.spellings[key]
	if !known {
		c.spellings[key] = value
		return value
	} else if first != value {
		c.note(c.name, "merged values that differ only in letter case", line, value)
	}
	return first
}
