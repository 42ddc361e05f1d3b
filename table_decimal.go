package fca

import (
	"cmp"
	"strings"
)

// decimalEvidence is what a column of numbers shows of its decimal mark.
type decimalEvidence struct {
	point, comma bool
	doubtful     int // one more than a text such as 1,024, or 0
}

func (c *rawColumn) decimalEvidence() (e decimalEvidence) {
	numbers, others := 0, 0
	for i, text := range c.texts.list {
		if !strings.ContainsAny(text, ".,") && len(text) > 0 && text[0]-'0' <= 9 && text[len(text)-1]-'0' <= 9 {
			numbers++
			continue
		}
		a, point := parseNumber(text, '.')
		b, comma := parseNumber(text, ',')
		e.point, e.comma = e.point || point && !comma, e.comma || comma && !point
		if point && comma && a != b && strings.Contains(text, ",") {
			e.doubtful = cmp.Or(e.doubtful, i+1)
		}
		numbers, others = numbers+oneIf(point || comma), others+oneIf(!point && !comma && !isMissing(text) && !isGap(text))
	}
	if numbers < 2*others {
		return decimalEvidence{}
	}
	return e
}

// decimalMark goes by the options, then by the column, then by the file.
func (r *tableReader) decimalMark(c *rawColumn, own, all decimalEvidence) (byte, error) {
	commaSeparated := r.records.reader.Comma == ','
	switch {
	case r.Decimal != 0:
		return byte(r.Decimal), nil
	case own.point && own.comma:
		line, text := 0, ""
		for i := 0; line == 0; i++ {
			if _, point := parseNumber(c.texts.list[i], '.'); !point && isNumber(c.texts.list[i], ',') {
				line, text = int(c.lines[i]), c.texts.list[i]
			}
		}
		return 0, lineError(line, "column %q has %s with a decimal comma, and numbers with a decimal point too; make them alike, or set TableOptions.Decimal",
			c.name, excerpt(text))
	case own.point, all.point && (commaSeparated || !own.comma):
		return '.', nil
	case all.comma:
		if own.comma || own.doubtful > 0 {
			r.note(c.name, "read numbers with a decimal comma", 0, "")
		}
		return ',', nil
	case own.doubtful > 0 && !commaSeparated:
		return 0, lineError(int(c.lines[own.doubtful-1]), "the comma of %s in column %q may mark decimals or thousands; set TableOptions.Decimal",
			excerpt(c.texts.list[own.doubtful-1]), c.name)
	}
	return '.', nil
}
