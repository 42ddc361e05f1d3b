package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func errTooManySections() error {
	return fmt.Errorf("%w: there are more than %d contexts and relations; split the family", ErrLimit, maxSections)
}

// A spelling is the names of a value. The first is the one that is written.
type spelling[T comparable] struct {
	value T
	names []string
}

// FCA4J and RCAExplore share no name but "exist". Where both have a quantifier, we write FCA4J's name.
var quantifierNames = []spelling[Quantifier]{
	{Exists(), []string{"exist", "exists", "ExistentialScaling", "Wide"}},
	{ForAll(100), []string{"existForall", "forall", "ForAllExistentialScaling", "Narrow"}},
	{Contains(100), []string{"existContains", "containsExist", "ContainsExistScaling"}},
	{Equals(), []string{"equality", "EqualityScaling"}},
	{Quantifier{forAllKind, 30, true}, []string{"for30percent"}},
	{Quantifier{forAllKind, 60, true}, []string{"for60percent"}},
	{Quantifier{containsKind, 30, true}, []string{"contains30percent"}},
	{Quantifier{containsKind, 60, true}, []string{"contains60percent"}},
}

// percentPrefixes holds the names that a percentage follows.
var percentPrefixes = map[quantifierKind]string{forAllKind: "existForallN", containsKind: "existContainsN"}

const (
	defaultAlgo           = "ares"
	defaultIcebergPercent = "50" // as in RCAExplore
)

var structureNames = []spelling[Structure]{
	{AOC(), []string{"ares", "hermes", "ceres", "pluton"}}, // RCAExplore knows only the first
	{AttributeConcepts(), []string{"acposet"}},
	{ObjectConcepts(), []string{"ocposet"}},
	{AllConcepts(), []string{"fca"}},
}

// parseSpelling returns the value with a name, in any letter case. If there is none, the error lists the names that are written.
func parseSpelling[T comparable](spellings []spelling[T], name string) (none T, err error) {
	var usual []string
	for _, s := range spellings {
		if slices.ContainsFunc(s.names, func(known string) bool { return strings.EqualFold(known, name) }) {
			return s.value, nil
		}
		usual = append(usual, s.names[0])
	}
	return none, fmt.Errorf("use one of %q", usual)
}

// spell returns the name of a value, or "".
func spell[T comparable](spellings []spelling[T], value T) string {
	if at := slices.IndexFunc(spellings, func(s spelling[T]) bool { return s.value == value }); at >= 0 {
		return spellings[at].names[0]
	}
	return ""
}

// parseQuantifier reads the scaling setting of a relation, which may be empty.
func parseQuantifier(name string) (Quantifier, error) {
	name = cmp.Or(name, "exist")
	for kind, prefix := range percentPrefixes {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			percent, err := parsePercent(name[len(prefix):], prefix)
			return Quantifier{kind: kind, percent: percent}, err
		}
	}
	// RCAExplore writes the names of Java classes, with their packages.
	q, err := parseSpelling(quantifierNames, name[strings.LastIndexByte(name, '.')+1:])
	if err != nil {
		return q, fmt.Errorf("unknown scaling %s: %w, or %s or %s with a percentage", excerpt(name), err, percentPrefixes[forAllKind], percentPrefixes[containsKind])
	}
	return q, nil
}

func formatQuantifier(q Quantifier) string {
	return cmp.Or(spell(quantifierNames, q), percentPrefixes[q.kind]+strconv.Itoa(q.percent))
}

func parsePercent(text, after string) (int, error) {
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	if err != nil || percent < 0 || percent > 100 || percent != math.Trunc(percent) {
		return 0, fmt.Errorf("%s needs a whole percentage from 0 to 100, not %s", after, excerpt(text))
	}
	return int(percent), nil
}

// parseStructure reads the algo setting of a context with so many objects.
func parseStructure(algo string, objects int) (Structure, error) {
	if word, rest := cutWord(algo); strings.EqualFold(word, "iceberg") {
		percent, err := parsePercent(cmp.Or(rest, defaultIcebergPercent), word)
		return Iceberg(percentOf(objects, percent)), err
	}
	s, err := parseSpelling(structureNames, algo)
	if err != nil {
		return s, fmt.Errorf("unknown algo %s: %w, or iceberg with a percentage", excerpt(algo), err)
	}
	return s, nil
}

// formatStructure returns the algo setting of the named context.
func formatStructure(f *RCF, context string) (string, error) {
	s, objects := f.structureOf(context), f.Context(context).objects.n
	if name := spell(structureNames, s); name != "" {
		return name, nil
	}
	for percent := 0; percent <= 100; percent++ {
		if percentOf(objects, percent) == s.minSupport {
			return "iceberg " + strconv.Itoa(percent), nil
		}
	}
	return "", fmt.Errorf("context %q: the format cannot hold a minimum support of %d, which is no whole percentage of %d objects", context, s.minSupport, objects)
}

// percentOf rounds down.
func percentOf(n, percent int) int { return int(int64(n) * int64(percent) / 100) }

// A familyBuilder makes a family from the contexts and relations of a file, in which objects may share a name.
type familyBuilder struct {
	family  *RCF
	objects map[string]*nameList // of each context, as the file names them
}

func newFamilyBuilder() *familyBuilder { return &familyBuilder{&RCF{}, map[string]*nameList{}} }

// addContext adds a context, given the names that its objects have in the file.
func (b *familyBuilder) addContext(name string, k *Context, objects *nameList) error {
	b.objects[name] = objects
	return b.family.add(name, k)
}

// addRelation adds a relation in memory that follows its links, however many objects it lists.
func (b *familyBuilder) addRelation(name, from, to string, links *Context, q Quantifier) error {
	return b.family.relate(name, from, to, newContext(links.objects, links.attributes, links.crosses.compact()), q)
}

// matchObjects returns the objects of a context that a relation lists. With an error it returns the place of the wrong
// name, or -1 if the context is unknown. A repeated name stands for the objects of that name in their order, so all must be listed.
func (b *familyBuilder) matchObjects(context string, listed *nameList) (matched Names, wrong int, err error) {
	if _, err := b.family.indexOf(context); err != nil {
		return Names{}, -1, err
	}
	own, objects := b.objects[context], b.family.Context(context).objects
	if listed == own || slices.Equal(listed.distinct.list, own.distinct.list) && slices.Equal(listed.of, own.of) {
		return objects, 0, nil
	}
	for at := range listed.len() {
		if name := listed.given(at); own.distinct.find(name) < 0 && objects.find(name, at) < 0 {
			return Names{}, at, fmt.Errorf("%s is not an object of %q", excerpt(name), context)
		}
	}
	timesListed, timesOwn := listed.timesGiven(), own.timesGiven()
	for at := range listed.len() {
		if name := listed.given(at); timesListed(name) != timesOwn(name) {
			return Names{}, at, fmt.Errorf("the relation lists %s %d times, but %q has %d of that name", excerpt(name), timesListed(name), context, timesOwn(name))
		}
	}
	return listed.names(), 0, nil
}

// checkFamily returns an error if a format cannot hold a family: so many sections, the name of a context or a
// relation, a name within a context, or a structure. Otherwise it returns the algo setting of each context.
func checkFamily(f *RCF, format Format, forbidden, forbiddenWithin string) (algos map[string]string, err error) {
	sections := len(f.Contexts())
	for _, link := range f.Links() {
		sections += len(link.Quantifiers)
	}
	if sections > maxSections {
		return nil, unreadable(format, errTooManySections())
	}
	algos = map[string]string{}
	for _, name := range f.Contexts() {
		algos[name], err = formatStructure(f, name)
		if err := cmp.Or(checkName(format, forbidden, name), f.Context(name).checkNames(format, forbiddenWithin), err); err != nil {
			return nil, err
		}
	}
	for _, name := range f.Relations() {
		if err := checkName(format, forbidden, name); err != nil {
			return nil, err
		}
	}
	return algos, nil
}

// FCA4J and RCAExplore read only the first word of a name in RCFT, and do not keep relations of one name apart. Such a
// context or relation is written under an alias, like "river_sites" or "has_2", with its original name where they ignore it.

// aliases hands out names, each only once.
type aliases struct{ reserved, used map[string]bool }

// newAliases takes the original names, so that none of them becomes the alias of another.
func newAliases(names []string) aliases {
	a := aliases{reserved: map[string]bool{}, used: map[string]bool{}}
	for _, name := range names {
		a.reserved[name] = true
	}
	return a
}

// unique returns a new alias for a name: the wanted one, or else that with a number.
func (a aliases) unique(name, wanted string) string {
	alias := wanted
	for number := 2; a.used[alias] || a.reserved[alias] && alias != name; number++ {
		alias = wanted + "_" + strconv.Itoa(number)
	}
	a.used[alias] = true
	return alias
}

// oneWord replaces spaces, and the control characters that Java trims like spaces, by underscores.
func oneWord(name string) string {
	return strings.Map(func(c rune) rune {
		if c <= ' ' {
			return '_'
		}
		return c
	}, name)
}

// originalName returns the original that a file gives for a name, unless the name is no alias of it, as after an edit.
func originalName(name, original string) string {
	if original == "" {
		return name
	}
	suffix, fits := strings.CutPrefix(oneWord(name), oneWord(original))
	if fits && (suffix == "" || aliasNumber.MatchString(suffix)) {
		return original
	}
	return name
}

var aliasNumber = regexp.MustCompile(`^_[0-9]+$`)

// An RCFT file is a series of sections. Each is a line "FormalContext name" or
// "RelationalContext name", some settings, and a cross table whose cells stand between bars.

const (
	contextKeyword  = "FormalContext"
	relationKeyword = "RelationalContext"

	originalPrefix = "original name: " // begins the description of a section whose name is an alias
)

var rcftKeywords = []string{contextKeyword, relationKeyword}

// rcftSettings lists the settings of each kind of section.
var rcftSettings = map[string][]string{
	contextKeyword:  {"algo", "description"},
	relationKeyword: {"source", "target", "scaling", "description"},
}

type rcftSection struct {
	keyword, name string
	original      string // what the description gives as the original name
	line          int
	settings      map[string]rcftSetting
	grid
	lines lineIndex // of the objects

	// The rows of a relation mostly list the objects of its source, in their order. While they do, objects is nil.
	objects, sourceObjects *nameList
}

// addObject takes the name of the row that has just ended.
func (s *rcftSection) addObject(name []byte) {
	g := s.rows.len() - 1
	if s.objects == nil && s.sourceObjects != nil && g < s.sourceObjects.len() && s.sourceObjects.given(g) == string(name) {
		return
	}
	s.objects = s.firstObjects(g)
	s.objects.addCopy(name)
}

// firstObjects returns the names of the first n rows, if no later ones have been added.
func (s *rcftSection) firstObjects(n int) *nameList {
	if s.objects != nil {
		return s.objects
	}
	objects := new(nameList)
	for g := range n {
		objects.add(s.sourceObjects.given(g))
	}
	return objects
}

type rcftSetting struct {
	value string
	line  int
}

// An rcftReader adds each section to the family as soon as it ends, and keeps no more of it.
type rcftReader struct {
	*familyBuilder
	originals map[string]string // the names of the contexts, by those that they have in the file
	waiting   []*rcftSection    // the relations from the first that comes before a context which it links
}

func readRCFT(t *text) (*RCF, error) {
	r := &rcftReader{familyBuilder: newFamilyBuilder(), originals: map[string]string{}}
	s, sections := &rcftSection{}, 0 // s stands for what comes before the first section
	for line, ok := t.nextFilled(); ok; line, ok = t.nextFilled() {
		if line[0] == '#' {
			continue
		}
		if line[0] == '|' && s.keyword != "" {
			if err := r.readRow(s, t.line, line[1:]); err != nil {
				return nil, err
			}
			continue
		}
		word, rest := cutWord(string(line))
		keyword := slices.IndexFunc(rcftKeywords, func(keyword string) bool { return strings.EqualFold(word, keyword) })
		if keyword < 0 {
			if err := r.readSetting(s, t.line, word, rest); err != nil {
				return nil, err
			}
			continue
		}
		if err := r.endSection(s); err != nil {
			return nil, err
		}
		s = &rcftSection{keyword: rcftKeywords[keyword], name: rest, line: t.line, settings: map[string]rcftSetting{}}
		sections++
		if sections > maxSections {
			return nil, t.errorf("%w", errTooManySections())
		}
	}
	if t.line == 0 {
		return nil, t.errorf("the file is empty")
	}
	err := r.endSection(s)
	for at := 0; at < len(r.waiting) && err == nil; at++ {
		err = r.endRelation(r.waiting[at])
	}
	return r.family, err
}

func (r *rcftReader) endSection(s *rcftSection) error {
	isRead := func(key string) bool { return r.originals[s.settings[key].value] != "" }
	switch {
	case s.keyword == contextKeyword:
		return r.endContext(s)
	case s.keyword == relationKeyword && len(r.waiting) == 0 && isRead("source") && isRead("target"):
		return r.endRelation(s)
	case s.keyword == relationKeyword:
		r.waiting = append(r.waiting, s)
	}
	return nil
}

func (r *rcftReader) readSetting(s *rcftSection, line int, word, value string) error {
	key := strings.ToLower(word)
	switch _, repeated := s.settings[key]; {
	case s.keyword == "" && strings.HasPrefix(word, "["):
		return lineError(line, "expected %s, not %s; if Galicia wrote this, give ReadRCF the format GaliciaRCF", contextKeyword, excerpt(word))
	case s.keyword == "":
		return lineError(line, "expected %s or %s, not %s", contextKeyword, relationKeyword, excerpt(word))
	case !slices.Contains(rcftSettings[s.keyword], key):
		return lineError(line, "expected a row that begins with |, a new section or one of %q, not %s", rcftSettings[s.keyword], excerpt(word))
	case repeated && key != "description":
		return lineError(line, "%s %q has a second %s line", s.keyword, s.name, key)
	}
	s.settings[key] = rcftSetting{value, line}
	if original, found := strings.CutPrefix(value, originalPrefix); found && key == "description" {
		s.original = original
	}
	if key == "source" {
		s.sourceObjects = r.objects[r.originals[value]]
	}
	return nil
}

// readRow reads a row of the table, after its first bar.
func (r *rcftReader) readRow(s *rcftSection, line int, row []byte) error {
	name, cells, _ := bytes.Cut(row, []byte("|"))
	name = bytes.TrimSpace(name)
	if s.headerLine == 0 {
		return s.readHeader(line, string(name), cells)
	}
	if err := s.readCells(line, cells); err != nil {
		return err
	}
	if err := s.endRow(line, len(name) > 0); err != nil || len(name) == 0 {
		return err
	}
	s.addObject(name)
	s.lines.add(line, 1)
	if s.sourceObjects != nil && s.rows.len() > s.sourceObjects.len() {
		_, err := r.matchSources(s) // some name is wrong, so there is no use in reading on
		return err
	}
	return nil
}

// splitAtBars returns the trimmed cells of a line of names. It counts them first.
func splitAtBars(line int, text []byte) ([]string, error) {
	names, blanks := 0, 0
	for cell := range bytes.SplitSeq(text, []byte("|")) {
		if len(bytes.TrimSpace(cell)) > 0 {
			names++
		} else {
			blanks++
		}
		if blanks > maxBlankCells {
			return nil, lineError(line, "%w", errTooManyBlanks(maxBlankCells))
		}
	}
	if err := checkCount(line, names, "names"); err != nil {
		return nil, err
	}
	cells := strings.Split(string(text), "|")
	for at, cell := range cells {
		cells[at] = strings.TrimSpace(cell)
	}
	return cells, nil
}

func (s *rcftSection) readHeader(line int, corner string, cells []byte) (err error) {
	s.headerLine = line
	if s.header, err = splitAtBars(line, cells); err != nil {
		return err
	}
	if s.keyword == relationKeyword {
		return nil // the names will be checked against the target's
	}
	return s.checkHeader(corner)
}

// readCells reads the cells that follow the name in a row. Nearly all are empty or a plain x, so it passes over the
// former and takes the latter itself: with bytes.SplitSeq and grid.cell alone, reading a sparse family takes 3.5 times as long.
func (s *rcftSection) readCells(line int, cells []byte) error {
	const eightBars = 0x0101010101010101 * '|'
	for column, at := 0, 0; at < len(cells); {
		// Pass a run of bars, eight at a time while so many bytes are left. Each bar ends a cell.
		start := at
		for ; at+8 <= len(cells); at += 8 {
			// The bytes that are bars become zero, and the first byte is the lowest.
			if others := binary.LittleEndian.Uint64(cells[at:]) ^ eightBars; others != 0 {
				at += bits.TrailingZeros64(others) / 8
				break
			}
		}
		for at < len(cells) && cells[at] == '|' {
			at++
		}
		column += at - start

		// Find the text of this cell, after any padding.
		for at < len(cells) && cells[at] == ' ' {
			at++
		}
		start = at
		for at < len(cells) && cells[at] != '|' {
			at++
		}
		if cell := cells[start:at]; string(cell) == "x" && s.isNamed(column) {
			s.crosses = append(s.crosses, int32(column))
		} else if len(cell) > 0 {
			if _, err := s.cell(line, column, string(cell)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rcftReader) endContext(s *rcftSection) error {
	if _, repeated := r.originals[s.name]; repeated {
		return lineError(s.line, "there is a context %q already", s.name)
	}
	objects := s.firstObjects(s.rows.len())
	k := s.context(objects.names(), s.attributes().names())
	name := originalName(s.name, s.original)
	r.originals[s.name] = name
	if err := r.addContext(name, k, objects); err != nil {
		return lineError(s.line, "%w", err)
	}
	algo := cmp.Or(s.settings["algo"], rcftSetting{value: defaultAlgo})
	structure, err := parseStructure(algo.value, k.objects.n)
	if err != nil {
		return lineError(algo.line, "%w", err)
	}
	return r.family.Use(name, structure)
}

func (r *rcftReader) endRelation(s *rcftSection) error {
	sources, sourceErr := r.matchSources(s)
	targets, targetErr := r.matchListed(s, "target", s.attributes(), func(int) int { return s.headerLine })
	if err := cmp.Or(sourceErr, targetErr); err != nil {
		return err
	}
	scaling := s.settings["scaling"]
	q, err := parseQuantifier(scaling.value)
	if err != nil {
		return lineError(scaling.line, "%w", err)
	}
	from, to := r.contextName(s.settings["source"]), r.contextName(s.settings["target"])
	if err := r.addRelation(originalName(s.name, s.original), from, to, s.context(sources, targets), q); err != nil {
		return lineError(s.line, "%w", err)
	}
	return nil
}

func (r *rcftReader) contextName(s rcftSetting) string { return cmp.Or(r.originals[s.value], s.value) }

func (r *rcftReader) matchSources(s *rcftSection) (Names, error) {
	if s.objects == nil && s.sourceObjects != nil && s.rows.len() == s.sourceObjects.len() {
		return r.matchListed(s, "source", s.sourceObjects, s.lines.of)
	}
	return r.matchListed(s, "source", s.firstObjects(s.rows.len()), s.lines.of)
}

// matchListed returns the listed objects of the context that the setting under key names.
func (r *rcftReader) matchListed(s *rcftSection, key string, listed *nameList, lineOf func(at int) int) (Names, error) {
	context, found := s.settings[key]
	if !found {
		return Names{}, lineError(s.line, "relation %q has no %s line", s.name, key)
	}
	objects, wrong, err := r.matchObjects(r.contextName(context), listed)
	switch {
	case err == nil:
		return objects, nil
	case wrong < 0:
		return Names{}, lineError(context.line, "%w", err)
	}
	return Names{}, lineError(lineOf(wrong), "%w", err)
}

func writeRCFT(w *bufio.Writer, f *RCF) error {
	algos, err := checkFamily(f, RCFT, "\r\n", "|\r\n")
	if err != nil {
		if _, otherErr := checkFamily(f, RCFAL, "", ""); otherErr == nil {
			return fmt.Errorf("%w; the format RCFAL can", err)
		}
		return err
	}
	if len(algos) == 0 {
		w.WriteString("# an empty family\n")
	}
	// writeHeading begins a section, and returns the name that it has in the file.
	writeHeading := func(keyword, name string, a aliases) string {
		alias := a.unique(name, oneWord(name))
		fmt.Fprintf(w, "%s %s\n", keyword, alias)
		if alias != name {
			fmt.Fprintf(w, "description %s%s\n", originalPrefix, name)
		}
		return alias
	}
	contextAliases, aliasOf := newAliases(f.Contexts()), map[string]string{}
	for _, name := range f.Contexts() {
		aliasOf[name] = writeHeading(contextKeyword, name, contextAliases)
		fmt.Fprintf(w, "algo %s\n", algos[name])
		writeRCFTTable(w, f.Context(name))
	}
	relationAliases := newAliases(f.Relations())
	for _, link := range f.Links() {
		for _, q := range link.Quantifiers { // each has its own alias, as RCAExplore refuses a name that comes again
			writeHeading(relationKeyword, link.Name, relationAliases)
			fmt.Fprintf(w, "source %s\ntarget %s\nscaling %s\n", aliasOf[link.From], aliasOf[link.To], formatQuantifier(q))
			writeRCFTTable(w, link.Pairs)
		}
	}
	return nil
}

func writeRCFTTable(w *bufio.Writer, k *Context) {
	if failed(w) {
		return
	}
	w.WriteString("||")
	for _, name := range k.attributes.All() {
		w.WriteString(name)
		w.WriteByte('|')
	}
	cells := newCellWriter(w, k.attributes.n, "x|", "|")
	for g, row := range k.crosses.compact().rows(nil) {
		if failed(w) {
			return
		}
		w.WriteString("\n|" + k.objects.at(g) + "|")
		cells.write(row)
	}
	w.WriteString("\n\n")
}

// Galicia's RCF is a series of sections. Each is a heading, a name, for a relation the names of its source and target,
// a line of objects and one of attributes, with bars between them, and rows of 0 and 1.

type galiciaSection struct {
	name, source, target string // a context has no source
	line                 int
	objects, attributes  *nameList
	table                *Context
}

func readGaliciaRCF(t *text) (*RCF, error) {
	if line, _ := t.nextFilled(); !strings.EqualFold(string(line), "[Relational Context]") {
		return nil, t.errorf("a family of Galicia begins with the line [Relational Context], not %s; for one that begins with %s, "+
			"give ReadRCF the format RCFT", excerpt(line), contextKeyword)
	}
	if !strings.HasPrefix(t.peekTrimmed(0), "[") || !strings.HasSuffix(strings.ToLower(t.peekTrimmed(0)), "relation]") {
		t.next() // the name of the family
	}
	var contexts, relations []*galiciaSection
	for heading, ok := t.nextFilled(); ok; heading, ok = t.nextFilled() {
		s := &galiciaSection{line: t.line}
		switch strings.ToLower(string(heading)) {
		case "[binary relation]", "[binary alpha relation]", "[scaling binary relation]":
			if err := s.read(t, &s.name); err != nil {
				return nil, err
			}
			contexts = append(contexts, s)
		case "[inter object binary relation]":
			if err := s.read(t, &s.name, &s.source, &s.target); err != nil {
				return nil, err
			}
			relations = append(relations, s)
		case "[multi-valued relation]":
			return nil, t.errorf("%w", errManyValued)
		case "[end relational context]":
			if line, ok := t.nextFilled(); ok {
				return nil, t.errorf("%s follows the end of the family", excerpt(line))
			}
		default:
			return nil, t.errorf("expected [Binary Relation], [Inter Object Binary Relation] or [END Relational Context], not %s", excerpt(heading))
		}
		if len(contexts)+len(relations) > maxSections {
			return nil, t.errorf("%w", errTooManySections())
		}
	}
	return galiciaFamily(contexts, relations)
}

// galiciaFamily joins the sections of a file, in which a relation may come before the contexts that it links.
func galiciaFamily(contexts, relations []*galiciaSection) (*RCF, error) {
	b := newFamilyBuilder()
	for _, s := range contexts {
		if err := s.addContext(b, relations); err != nil {
			return nil, lineError(s.line, "%w", err)
		}
	}
	for _, s := range relations {
		if err := s.addRelation(b); err != nil {
			return nil, lineError(s.line, "%w", err)
		}
	}
	return b.family, nil
}

// read reads what follows the heading: a line for each of the given names, and the table.
func (s *galiciaSection) read(t *text, names ...*string) error {
	for at, name := range names {
		line, _ := t.nextFilled()
		if at > 0 && bytes.HasSuffix(line, []byte("|")) {
			return t.errorf("relation %q does not say what it links; add a line with its source context and one with its target before this one", s.name)
		}
		*name = string(line)
	}
	for _, list := range []**nameList{&s.objects, &s.attributes} {
		line, ok := t.next() // an empty line is an empty list
		if !ok {
			return t.errorf("the text ends before the objects and attributes of %q", s.name)
		}
		cells, err := splitAtBars(t.line, line)
		if err != nil {
			return err
		}
		if last := len(cells) - 1; cells[last] == "" {
			cells = cells[:last] // Galicia puts a bar after the last name too
		}
		if at := slices.Index(cells, ""); at >= 0 {
			return t.errorf("name %d is empty", at+1)
		}
		*list = nameListOf(cells)
	}
	table, err := readRows(t, s.objects.names(), s.attributes.names(), zeroAndOne)
	if err != nil {
		return t.errorf("%w; %q lists %d objects and %d attributes", err, s.name, s.objects.len(), s.attributes.len())
	}
	s.table = table
	return nil
}

// addContext adds a context, with the objects that only its relations list. In Galicia a relation has its own lists, and real
// files have names in them that the context lacks. If half of a list is such, the wrong context is named, and none is added.
func (s *galiciaSection) addContext(b *familyBuilder, relations []*galiciaSection) error {
	var added []string
	isAdded := map[string]bool{}
	addLacking := func(listed *nameList) {
		var lacking []string
		for at := range listed.len() {
			if name := listed.given(at); s.objects.distinct.find(name) < 0 && s.table.objects.find(name, -1) < 0 {
				lacking = append(lacking, name)
			}
		}
		if 2*len(lacking) >= listed.len() {
			return
		}
		for _, name := range slices.DeleteFunc(lacking, func(name string) bool { return isAdded[name] }) {
			added, isAdded[name] = append(added, name), true
		}
	}
	for _, relation := range relations {
		if relation.source == s.name {
			addLacking(relation.objects)
		}
		if relation.target == s.name {
			addLacking(relation.attributes)
		}
	}
	if len(added) == 0 {
		return b.addContext(s.name, s.table, s.objects)
	}
	if s.objects.len()+len(added) > maxNames {
		return errTooMany("objects")
	}
	for _, name := range added {
		s.objects.add(name) // the names of the table are not used again
	}
	rows := slices.Concat(s.table.crosses.rows(nil), make(matrix, len(added)))
	return b.addContext(s.name, contextOfRows(s.objects.names(), s.table.attributes, rows), s.objects)
}

func (s *galiciaSection) addRelation(b *familyBuilder) error {
	sources, _, sourceErr := b.matchObjects(s.source, s.objects)
	targets, _, targetErr := b.matchObjects(s.target, s.attributes)
	if err := cmp.Or(sourceErr, targetErr); err != nil {
		return fmt.Errorf("relation %q: %w", s.name, err)
	}
	return b.addRelation(s.name, s.source, s.target, newContext(sources, targets, s.table.crosses), Exists())
}
