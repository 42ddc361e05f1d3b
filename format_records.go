package fca

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
)

// This file holds what the formats that are a kind of CSV share.

// A record is a row of a CSV file that is not blank.
type record struct {
	line     int
	fields   []string
	afterGap bool // a blank row comes before it
}

// used returns the number of fields up to the last that is not blank.
func (r record) used() int {
	n := len(r.fields)
	for n > 0 && strings.TrimSpace(r.fields[n-1]) == "" {
		n--
	}
	return n
}

// records reads the rows of a CSV file.
type records struct {
	reader *csv.Reader
	offset int // the number of lines before the reader's first
	end    int // the line on which the last row ended
	err    error
}

func openRecords(t *text, score func(sample []record) int) *records {
	separator, _ := chooseSeparator(t, score)
	return newRecords(t, separator)
}

// chooseSeparator returns, of comma, semicolon and tab, the one for which the first rows score highest.
// It obeys a first line such as "sep=;", which Excel writes.
func chooseSeparator(t *text, score func(sample []record) int) (best rune, bestScore int) {
	separators := []rune{',', ';', '\t'}
	first, _ := t.peek(0)
	if first = bytes.TrimRight(first, " "); len(first) == len("sep=,") && bytes.EqualFold(first[:4], []byte("sep=")) {
		separators = []rune{rune(first[4])}
		t.next()
	}
	var start []byte
	for i, filled := 0, 0; filled < 50 && i < 1000 && (filled < 4 || len(start) < 1<<20); i++ {
		line, ok := t.peek(i)
		if !ok {
			break
		}
		start = append(append(start, line...), '\n')
		filled += oneIf(len(bytes.Trim(line, " ,;\t")) > 0)
	}
	bestScore = -1
	for _, separator := range separators {
		var sample []record
		for rs := newRecords(&text{source: bufio.NewReader(bytes.NewReader(start))}, separator); ; {
			r, ok := rs.next()
			if !ok {
				break
			}
			sample = append(sample, r.clone())
		}
		if s := score(sample); s > bestScore {
			best, bestScore = separator, s
		}
	}
	return best, bestScore
}

func newRecords(t *text, separator rune) *records {
	// Package csv refuses spaces after a closing quote, which people type.
	quoted := false
	reader := csv.NewReader(t.reader(func(line []byte) []byte {
		kept := line[:0]
		for end := bytes.IndexByte(line, '"'); end >= 0; end = bytes.IndexByte(line, '"') {
			if kept, line, quoted = append(kept, line[:end+1]...), line[end+1:], !quoted; !quoted {
				if rest := bytes.TrimLeft(line, " "); len(rest) == 0 || rune(rest[0]) == separator {
					line = rest
				}
			}
		}
		return append(kept, line...)
	}))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return &records{reader: reader, offset: t.line}
}

// next returns the next row that is not blank. Its slice of fields lasts until the next call.
func (rs *records) next() (r record, ok bool) {
	for rs.err == nil {
		fields, err := rs.reader.Read()
		if parse, is := errors.AsType[*csv.ParseError](err); is {
			rs.err = lineError(rs.offset+parse.StartLine, `%w; put a field that has " in it between quotes, and double the "`, parse.Err)
		} else if err != nil {
			return record{}, false
		} else if r.fields = fields; r.used() > 0 {
			r.line, _ = rs.reader.FieldPos(0)
			last, _ := rs.reader.FieldPos(len(fields) - 1)
			r.afterGap, rs.end = rs.end > 0 && r.line > rs.end+1, last+strings.Count(fields[len(fields)-1], "\n")
			r.line += rs.offset
			return r, true
		}
	}
	return record{}, false
}

func (r record) clone() record { return record{r.line, slices.Clone(r.fields), r.afterGap} }

// isFormula reports whether a spreadsheet could take a name for a formula, apart from any ' at its start.
func isFormula(name string) bool {
	name = strings.TrimLeft(name, "'")
	return name != "" && strings.IndexByte("=+@-", name[0]) >= 0
}

// csvField returns a name as a field that stays text in a spreadsheet, whichever separator that expects.
func csvField(name string) string {
	if isFormula(name) {
		name = "'" + name
	}
	if strings.ContainsAny(name, ",;\t\"\r\n\ufeff") {
		name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

// csvName undoes csvField, but for the quotes, and trims the name. The result does not pin the field's row.
func csvName(field string) string {
	name := strings.TrimSpace(field)
	if isFormula(name) {
		name = strings.TrimPrefix(name, "'")
	}
	return strings.Clone(name)
}
