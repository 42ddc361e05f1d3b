package fca

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

// This file holds what the formats that are a kind of CSV share.

// A record is a row of a CSV file that is not blank.
type record struct {
	line   int
	fields []string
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
	err    error
}

// openRecords chooses among comma, semicolon and tab the separator for which the first rows score highest.
// It obeys a first line such as "sep=;", which Excel writes.
func openRecords(t *text, score func(sample []record) int) *records {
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
	best, bestScore := separators[0], -1
	for _, separator := range separators {
		var sample []record
		for rs := newRecords(bytes.NewReader(start), separator, 0); ; {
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
	return newRecords(t.reader(), best, t.line)
}

func newRecords(r io.Reader, separator rune, offset int) *records {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return &records{reader: reader, offset: offset}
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
			r.line += rs.offset
			return r, true
		}
	}
	return record{}, false
}

func (r record) clone() record { return record{r.line, slices.Clone(r.fields)} }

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
