package fca

import (
	"slices"
	"strings"
)

func (r *tableReader) readHeader() error {
	const look = 10
	width := 0
	for i := range look {
		width = max(width, r.peek(i).used())
	}
	for r.isTitle(r.peek(0), width) {
		title, _ := r.next()
		r.note("", "dropped a title", title.line, title.fields[0])
	}
	first := r.peek(0)
	if first.fields == nil {
		return lineError(1, "there is no table")
	} else if err := checkCount(first.line, len(first.fields), "columns"); err != nil {
		return err
	}
	corner := cleanName(first.fields[0])
	for len(r.header) < max(r.HeaderRows, 1) || r.HeaderRows == 0 && r.continuesHeader(corner) {
		row, ok := r.next()
		if !ok {
			return lineError(first.line, "the table ends within its header of %d rows", r.HeaderRows)
		} else if len(r.header) > 0 && r.HeaderRows == 0 {
			r.note("", "took a row for part of the header", row.line, "")
		}
		names := make([]string, len(row.fields))
		for at, field := range row.fields {
			if names[at] = cleanName(field); names[at] != foldSpace(field) {
				r.note("", "dropped footnote marks from the header", row.line, field)
			}
		}
		r.header = append(r.header, names)
	}
	// R leaves out the header's first cell.
	shifted, lastUsed := len(r.header) == 1 && corner != "", false
	for i := 0; i < look && r.peek(i).fields != nil; i++ {
		shifted, lastUsed = shifted && len(r.peek(i).fields) == len(first.fields)+1, lastUsed || r.peek(i).used() > len(first.fields)
	}
	if shifted && lastUsed {
		r.note("", "took the header to lack its first cell, as the rows are one longer", first.line, "")
		r.header[0] = slices.Insert(r.header[0], 0, "")
	}
	for _, name := range joinHeader(r.header) {
		r.columns = append(r.columns, &rawColumn{name: name})
	}
	return nil
}

// continuesHeader reports whether the next row begins like the header. Or it has no name, and words
// such as units above a row of data.
func (r *tableReader) continuesHeader(corner string) bool {
	row, next := r.peek(0), r.peek(1)
	const most = 4
	if row.used() < 2 || len(r.header) == most {
		return false
	} else if first := cleanName(row.fields[0]); first != "" {
		return first == corner
	}
	words, data := 0, 0
	for at, field := range row.fields[:min(len(row.fields), len(next.fields))] {
		if isData(field) {
			return false
		} else if !isMissing(strings.TrimSpace(field)) {
			words, data = words+1, data+oneIf(isData(next.fields[at]))
		}
	}
	return len(r.header) == 1 && 2*data > words
}

// isTitle reports whether the next row is much narrower than the table, and the header is yet to come.
func (r *tableReader) isTitle(row record, width int) bool {
	if row.fields == nil || strings.TrimSpace(row.fields[0]) == "" || r.peek(1).fields == nil {
		return false
	}
	return row.used() == 1 && width > 1 || row.used() <= min(3, width/2) && row.used()+1 < width && r.HeaderRows <= 1
}

// joinHeader returns the name of each column. A blank cell above a name continues the group to its left,
// as a spreadsheet saves merged cells.
func joinHeader(header [][]string) (names []string) {
	cell := func(row, at int) string {
		if at < len(header[row]) {
			return header[row][at]
		}
		return ""
	}
	last := len(header) - 1
	groups := make([]string, len(header))
	for at := range len(slices.MaxFunc(header, func(a, b []string) int { return len(a) - len(b) })) {
		for row := range header {
			if cell(row, at) != "" || cell(last, at) == "" || row == last {
				groups[row] = cell(row, at)
				clear(groups[row+1:])
			}
		}
		parts := slices.Compact(slices.DeleteFunc(slices.Clone(groups), func(part string) bool { return part == "" }))
		if names = append(names, strings.Join(parts, "/")); len(parts) < 2 {
			clear(groups)
		}
	}
	return names
}

// repeatsHeader reports whether a row is one of the header's, or the start of one. If it only begins
// like the header, it is the start of another table.
func (r *tableReader) repeatsHeader(row record) (bool, error) {
	first, begins := cleanName(row.fields[0]), false
	for _, names := range r.header {
		if !strings.EqualFold(first, names[0]) {
			continue
		}
		used := row.used()
		if used <= len(names) && slices.EqualFunc(row.fields[:used], names[:used], func(field, name string) bool { return strings.EqualFold(cleanName(field), name) }) {
			r.note("", "dropped a repeat of the header", row.line, "")
			return true, nil
		}
		begins = begins || first != "" && first == names[0] && (row.afterGap || !slices.ContainsFunc(row.fields[1:used], isData))
	}
	if begins {
		return false, stackedError(row.line)
	}
	return false, nil
}

// isData reports whether a field is a number, yes or no, which the names of columns seldom are.
func isData(field string) bool {
	field = strings.TrimSpace(field)
	answer, _ := parseAnswer(field)
	return answer != "" || isNumber(field, '.') || isNumber(field, ',')
}

func stackedError(line int) error {
	return lineError(line, "another table begins here; save each table in a file of its own")
}
