package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode"
)

// An RCFT file is a series of sections. Each is a line "FormalContext name" or
// "RelationalContext name", some settings, and a cross table whose cells stand between bars.

const (
	contextKeyword  = "FormalContext"
	relationKeyword = "RelationalContext"
)

// rcftSettings lists the settings of each kind of section.
var rcftSettings = map[string][]string{
	contextKeyword:  {"algo", "description"},
	relationKeyword: {"source", "target", "scaling", "description"},
}

type rcftSection struct {
	keyword, name string
	line          int
	settings      map[string]rcftSetting
	grid
	roster *roster  // of a context, once it is added
	guess  []string // names that the rows may well have, to spare their copies
}

type rcftSetting struct {
	value string
	line  int
}

func readRCFT(t *text) (*RCF, error) {
	var sections []*rcftSection
	s := &rcftSection{}
	for line, ok := t.nextFilled(); ok; line, ok = t.nextFilled() {
		var err error
		if line[0] == '#' {
			continue
		} else if line[0] == '|' && s.keyword != "" {
			err = s.readRow(t.line, line[1:])
		} else if word, rest := cutWord(string(line)); strings.EqualFold(word, contextKeyword) {
			s = &rcftSection{keyword: contextKeyword, name: rest, line: t.line}
			sections = append(sections, s)
		} else if strings.EqualFold(word, relationKeyword) {
			s = &rcftSection{keyword: relationKeyword, name: rest, line: t.line}
			sections = append(sections, s)
		} else {
			err = s.readSetting(t.line, word, rest, sections)
		}
		if err != nil {
			return nil, err
		}
		if len(sections) > maxSections {
			return nil, t.errorf("%w: there are more than %d contexts and relations", ErrLimit, maxSections)
		}
	}
	if t.line == 0 {
		return nil, t.errorf("the file is empty")
	}
	// A relation may come before the contexts that it links.
	f := &RCF{}
	for _, keyword := range []string{contextKeyword, relationKeyword} {
		for _, s := range sections {
			var err error
			if s.keyword == keyword && keyword == contextKeyword {
				err = s.addContext(f)
			} else if s.keyword == keyword {
				err = s.addRelation(f, sections)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// cutWord splits a trimmed line after its first word.
func cutWord(line string) (word, rest string) {
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end], strings.TrimSpace(line[end:])
	}
	return line, ""
}

func (s *rcftSection) readSetting(line int, word, value string, sections []*rcftSection) error {
	key := strings.ToLower(word)
	switch _, repeated := s.settings[key]; {
	case s.keyword == "":
		return lineError(line, "expected %s or %s, not %s", contextKeyword, relationKeyword, excerpt(word))
	case !slices.Contains(rcftSettings[s.keyword], key):
		return lineError(line, "expected a row that begins with |, a new section or one of %q, not %s", rcftSettings[s.keyword], excerpt(word))
	case repeated && key != "description":
		return lineError(line, "%s %q has a second %s line", s.keyword, s.name, key)
	}
	if s.settings == nil {
		s.settings = map[string]rcftSetting{}
	}
	s.settings[key] = rcftSetting{value, line}
	if source := findSection(sections, value); key == "source" && source != nil {
		s.guess = source.objects
	}
	return nil
}

// findSection returns the section of the named context, or nil.
func findSection(sections []*rcftSection, name string) *rcftSection {
	if at := slices.IndexFunc(sections, func(s *rcftSection) bool { return s.keyword == contextKeyword && s.name == name }); at >= 0 {
		return sections[at]
	}
	return nil
}

// readRow reads a row of the table, after its first bar.
func (s *rcftSection) readRow(line int, row []byte) error {
	first, cells, _ := bytes.Cut(row, []byte("|"))
	first = bytes.TrimSpace(first)
	if s.headerLine == 0 {
		s.headerLine = line
		if err := checkCount(line, bytes.Count(cells, []byte("|")), "attributes"); err != nil {
			return err
		}
		for name := range strings.SplitSeq(string(cells), "|") {
			s.header = append(s.header, strings.TrimSpace(name))
		}
		if s.keyword == relationKeyword {
			return nil // the names will be checked against the target's
		}
		return s.checkHeader(string(first))
	}
	for column, at := 0, 0; ; {
		// Most cells are empty, so skip bars eight at a time.
		start := at
		for ; at+8 <= len(cells); at += 8 {
			if others := binary.LittleEndian.Uint64(cells[at:]) ^ 0x0101010101010101*'|'; others != 0 {
				at += bits.TrailingZeros64(others) / 8
				break
			}
		}
		for at < len(cells) && cells[at] == '|' {
			at++
		}
		if column += at - start; at == len(cells) {
			break
		}
		for at < len(cells) && cells[at] == ' ' {
			at++
		}
		for start = at; at < len(cells) && cells[at] != '|'; {
			at++
		}
		if at == start+1 && cells[start] == 'x' && column < len(s.header) && s.header[column] != "" {
			s.crosses = append(s.crosses, int32(column))
		} else if at > start {
			if _, err := s.cell(line, column, string(cells[start:at])); err != nil {
				return err
			}
		}
	}
	if g := len(s.objects); g < len(s.guess) && s.guess[g] == string(first) {
		return s.endRow(line, s.guess[g])
	}
	return s.endRow(line, string(first))
}

func (s *rcftSection) addContext(f *RCF) error {
	s.roster = newRoster(s.name, s.objects)
	k := s.context(s.roster.names, newNames(s.attributes()))
	if err := f.add(s.name, k); err != nil {
		return lineError(s.line, "%w", err)
	}
	algo, found := s.settings["algo"]
	if !found {
		return nil
	}
	structure, err := parseStructure(algo.value, k.objects.n)
	if err != nil {
		return lineError(algo.line, "%w", err)
	}
	return f.Use(s.name, structure)
}

func (s *rcftSection) addRelation(f *RCF, sections []*rcftSection) error {
	var ends [2]Names
	for i, key := range []string{"source", "target"} {
		setting, found := s.settings[key]
		if !found {
			return lineError(s.line, "relation %q has no %s line", s.name, key)
		}
		if _, err := f.member(setting.value); err != nil {
			return lineError(setting.line, "%w", err)
		}
		names, line := s.objects, func(at int) int { return int(s.lines[at]) }
		if key == "target" {
			names, line = s.attributes(), func(int) int { return s.headerLine }
		}
		matched, culprit, err := findSection(sections, setting.value).roster.match(names)
		if err != nil {
			return lineError(line(culprit), "%w", err)
		}
		ends[i] = matched
	}
	scaling := s.settings["scaling"]
	q, err := parseQuantifier(cmp.Or(scaling.value, "exist"))
	if err != nil {
		return lineError(scaling.line, "%w", err)
	}
	if err := f.relate(s.name, s.settings["source"].value, s.settings["target"].value, s.context(ends[0], ends[1]), q); err != nil {
		return lineError(s.line, "%w", err)
	}
	return nil
}

func writeRCFT(w *bufio.Writer, f *RCF) error {
	if err := f.checkNames(RCFT, "\r\n", "|\r\n"); err != nil {
		return err
	}
	type section struct {
		head  string
		table *Context
	}
	var sections []section
	for _, m := range f.members {
		algo, err := formatStructure(m)
		if err != nil {
			return err
		}
		sections = append(sections, section{fmt.Sprintf("%s %s\nalgo %s\n", contextKeyword, m.name, algo), m.context})
	}
	for _, rel := range f.relations {
		from, to := f.members[rel.from], f.members[rel.to]
		for _, q := range rel.quantifiers {
			head := fmt.Sprintf("%s %s\nsource %s\ntarget %s\nscaling %s\n", relationKeyword, rel.name, from.name, to.name, formatQuantifier(q))
			sections = append(sections, section{head, &Context{from.context.objects, to.context.objects, rel.links}})
		}
	}
	if len(sections) == 0 {
		w.WriteString("# an empty family\n")
	}
	for _, s := range sections {
		w.WriteString(s.head + "||")
		for m := range s.table.attributes.n {
			w.WriteString(s.table.attributes.at(m) + "|")
		}
		for g, row := range s.table.crosses.rows(nil) {
			if failed(w) {
				break
			}
			w.WriteString("\n|" + s.table.objects.at(g) + "|")
			writeCells(w, row, s.table.attributes.n, "x|", "|")
		}
		w.WriteString("\n\n")
	}
	return nil
}
