package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file holds the formats that are JSON: contexts as conexp-clj and FCApy write them, and FCA4J's families.

// unmarshal is json.Unmarshal with errors that name the line or the field.
func unmarshal(data []byte, value any) error {
	err := json.Unmarshal(data, value)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return lineError(1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")), "bad JSON: %w", err)
	}
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return fmt.Errorf("%s cannot be of type %s", cmp.Or(field, "the content"), mismatch.Value)
	}
	return err
}

// A jsonList is the valid text of an array, or nil for none. Its elements can be counted, and then parsed one at a time.
// Given a slice, package json would first make all of them, which takes a hundred times the text for [{},{},…].
type jsonList []byte

// UnmarshalJSON keeps data, which is part of the text that was given to unmarshal.
func (l *jsonList) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, new([]any)) // null, or an error that names the type
	}
	*l = bytes.TrimSpace(data)
	return nil
}

// all yields the index and the text of each element. A json.Decoder would check and copy each again.
func (l jsonList) all(yield func(int, []byte) bool) {
	index, start, depth := 0, 1, 0
	for at := start; at < len(l); at++ {
		switch l[at] {
		case '"':
			at = endOfString(l, at)
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth == 0 && l[at] == ',' || depth < 0 {
			if element := bytes.TrimSpace(l[start:at]); len(element) == 0 || !yield(index, element) {
				return
			}
			index, start = index+1, at+1
		}
	}
}

func (l jsonList) len() (n int) {
	for range l.all {
		n++
	}
	return n
}

// unmarshalFields is unmarshal for a valid object, given where to put each field. Package json would
// scan a jsonList twice more at each level that holds it, which doubles the time to read a family.
func unmarshalFields(object []byte, fields map[string]any) error {
	if object[0] != '{' {
		return unmarshal(object, &struct{}{}) // null, or an error that names the type
	}
	for _, member := range jsonList(object).all { // commas separate these too
		keyEnd := endOfString(member, 0) + 1
		_, value, _ := bytes.Cut(member[keyEnd:], []byte(":"))
		key, value := jsonName(member[:keyEnd]), bytes.TrimSpace(value)
		for name, field := range fields {
			if !strings.EqualFold(name, key) {
				continue
			}
			if list, isList := field.(*jsonList); isList && value[0] == '[' {
				*list = value
			} else if unmarshal(value, field) != nil {
				return fmt.Errorf("%s cannot be %s", name, excerpt(value))
			}
		}
	}
	return nil
}

// endOfString returns the place of the quote that ends a valid string, given that of the one that begins it.
func endOfString(text []byte, at int) int {
	for at++; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++ // the next byte may be a quote that ends nothing
		}
	}
	return at
}

// jsonPair returns the elements of a value, if it is an array of two.
func jsonPair(value []byte) (pair [2][]byte, ok bool) {
	if value[0] != '[' {
		return pair, false
	}
	for at, element := range jsonList(value).all {
		if at == len(pair) {
			return pair, false
		}
		pair[at] = element
	}
	return pair, pair[1] != nil
}

// jsonName returns a valid value as a name. One that is no string, such as a number, is called by its JSON.
func jsonName(value []byte) string {
	switch {
	case value[0] == '[' || value[0] == '{':
		var compact bytes.Buffer
		json.Compact(&compact, value)
		return compact.String()
	case value[0] != '"':
		return string(value)
	case bytes.IndexByte(value, '\\') < 0:
		return string(value[1 : len(value)-1])
	}
	var name string
	json.Unmarshal(value, &name)
	return name
}

// names returns the elements as trimmed names, unless there are too many.
func (l jsonList) names(what string) (*nameList, error) {
	names := new(nameList)
	if l.len() > maxNames {
		return names, errTooMany(what)
	}
	for _, element := range l.all {
		names.add(strings.TrimSpace(jsonName(element)))
	}
	return names, nil
}

// strings is names for a list that may hold only strings.
func (l jsonList) strings(what string) (*nameList, error) {
	for at, element := range l.all {
		if element[0] != '"' {
			return new(nameList), fmt.Errorf("%s[%d] is not a string", what, at)
		}
	}
	return l.names(what)
}

// trimmed returns the names without white space around them.
func (l *listedNames) trimmed() Names {
	if !slices.ContainsFunc(l.distinct.list, func(name string) bool { return name != strings.TrimSpace(name) }) {
		return l.names()
	}
	var trimmed nameList
	for at := range l.len() {
		trimmed.add(strings.TrimSpace(l.given(at)))
	}
	return trimmed.names()
}

var (
	errNotJSONContext = errors.New(`this is not a context as conexp-clj writes it, with "objects", "attributes" and "incidence", ` +
		`nor as FCApy does, with "AttrNames" and "Data"; give rows of another shape to NewTable`)
	errManyValued = errors.New("this context is many-valued; save it as CSV and read that with ReadTable, or give its rows to NewTable")
)

func readJSONContext(t *text) (*Context, error) {
	data, err := t.rest()
	if err != nil {
		return nil, err
	}
	return parseJSONContext(data)
}

func parseJSONContext(data []byte) (*Context, error) {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		return parseFCApy(data)
	}
	var file struct {
		conexpContext
		Context *conexpContext `json:"context"` // in a file that has its lattice or implications too
		Family  jsonList       `json:"FormalContexts"`
	}
	if err := unmarshal(data, &file); err != nil {
		return nil, err
	}
	if file.Family != nil {
		return nil, errors.New("this is a family of contexts; read it with ReadRCFFile, or give ReadRCF the format RCFAL")
	}
	return cmp.Or(file.Context, &file.conexpContext).context()
}

// A conexpContext is a context of conexp-clj. Its present version has pairs, and the two before it have rows.
type conexpContext struct {
	Objects    jsonList        `json:"objects"`
	Attributes jsonList        `json:"attributes"`
	Incidence  json.RawMessage `json:"incidence"` // a list of pairs, or a map if the context is many-valued
	Rows       jsonList        `json:"adjacency-list"`
	FirstRows  jsonList        `json:"formal_context"` // these come with no list of attributes
}

// conexpCrosses collects a context whose crosses refer to names.
type conexpCrosses struct {
	objects, attributes   listedNames
	objectOf, attributeOf []int32
}

func (c *conexpContext) context() (*Context, error) {
	switch {
	case bytes.HasPrefix(c.Incidence, []byte("{")):
		return nil, errManyValued
	case c.Incidence == nil && c.Rows == nil && c.FirstRows == nil:
		return nil, errNotJSONContext
	case c.Incidence != nil && c.Incidence[0] != '[':
		return nil, errors.New("incidence is not a list of pairs")
	case c.Attributes.len() > maxNames:
		return nil, errTooMany("attributes")
	case max(c.Objects.len(), c.Rows.len()+c.FirstRows.len()) > maxNames:
		return nil, errTooMany("objects")
	}
	var k conexpCrosses
	for _, name := range c.Attributes.all {
		k.attributes.add(jsonName(name))
	}
	var err error
	if c.Incidence != nil {
		err = k.readPairs(c.Objects, jsonList(c.Incidence))
	} else {
		err = cmp.Or(k.readRows(c.Rows, c.Attributes != nil), k.readRows(c.FirstRows, c.Attributes != nil))
	}
	if err != nil {
		return nil, err
	}
	return contextOfPairs(k.objects.trimmed(), k.attributes.trimmed(), k.objectOf, k.attributeOf), nil
}

func (k *conexpCrosses) readPairs(objects, pairs jsonList) error {
	for _, name := range objects.all {
		k.objects.add(jsonName(name))
	}
	for at, element := range pairs.all {
		pair, ok := jsonPair(element)
		if !ok {
			return fmt.Errorf("incidence[%d] is not an object and an attribute", at)
		}
		g, objectErr := k.objects.indexOf(jsonName(pair[0]), "object")
		m, attributeErr := k.attributes.indexOf(jsonName(pair[1]), "attribute")
		if err := cmp.Or(objectErr, attributeErr); err != nil {
			return fmt.Errorf("incidence[%d]: %w", at, err)
		}
		k.objectOf, k.attributeOf = append(k.objectOf, g), append(k.attributeOf, m)
	}
	return nil
}

// readRows adds an object for each row. Unless the attributes are listed, it adds those too as they come.
func (k *conexpCrosses) readRows(rows jsonList, attributesAreListed bool) error {
	for _, element := range rows.all {
		var row struct {
			Object     *json.RawMessage
			Attributes jsonList
		}
		g := int32(k.objects.len())
		if err := unmarshal(element, &row); err != nil || row.Object == nil || row.Attributes == nil {
			return fmt.Errorf(`row %d, from 0, needs an "object" and its "attributes"`, g)
		}
		k.objects.add(jsonName(*row.Object))
		var attributes []int32
		for _, value := range row.Attributes.all {
			name := jsonName(value)
			if !attributesAreListed && k.attributes.distinct.find(name) < 0 {
				k.attributes.add(name)
			}
			if k.attributes.len() > maxNames {
				return errTooMany("attributes")
			}
			m, err := k.attributes.indexOf(name, "attribute")
			if err != nil {
				return fmt.Errorf("the row of %s: %w", excerpt(k.objects.given(int(g))), err)
			}
			attributes = appendMember(attributes, m)
		}
		for _, m := range sortUnique(attributes) {
			k.objectOf, k.attributeOf = append(k.objectOf, g), append(k.attributeOf, m)
		}
	}
	return nil
}

// An FCApy file is an array of two parts: the names, and the indexes of each object's attributes.
type fcapyPart struct {
	ObjNames jsonList
	Params   struct {
		AttrNames jsonList
		PTypes    json.RawMessage // the types of the columns, if the context is many-valued
	}
	Data jsonList
}

func parseFCApy(data []byte) (*Context, error) {
	var file jsonList
	if err := unmarshal(data, &file); err != nil {
		return nil, err
	}
	parts, ok := jsonPair(file)
	if !ok || parts[0][0] != '{' || parts[1][0] != '{' {
		return nil, errNotJSONContext
	}
	var head, body fcapyPart
	switch err := cmp.Or(unmarshal(parts[0], &head), unmarshal(parts[1], &body)); {
	case err != nil:
		return nil, err
	case head.Params.AttrNames == nil || body.Data == nil:
		return nil, errNotJSONContext
	case head.Params.PTypes != nil:
		return nil, errManyValued
	}
	switch names, rows := head.ObjNames.len(), body.Data.len(); {
	case rows > maxNames:
		return nil, errTooMany("objects")
	case head.ObjNames != nil && names != rows:
		return nil, fmt.Errorf("ObjNames has %d names, but Data has %d rows", names, rows)
	}
	attributes, err := head.Params.AttrNames.names("attributes")
	if err != nil {
		return nil, err
	}
	rows, err := fcapyRows(body.Data, attributes.len())
	if err != nil {
		return nil, err
	}
	objects := lazyNames(len(rows), strconv.Itoa) // from 0, as FCApy calls them
	if head.ObjNames != nil {
		names, _ := head.ObjNames.names("objects") // as many as the rows
		objects = names.names()
	}
	return contextOfRows(objects, attributes.names(), rows), nil
}

func fcapyRows(data jsonList, attributes int) (matrix, error) {
	var rows rowList
	var crosses []int32
	for g, element := range data.all {
		var row struct{ Inds jsonList }
		if err := unmarshal(element, &row); err != nil || row.Inds == nil {
			return nil, fmt.Errorf("there are no Inds in Data[%d]", g)
		}
		crosses = crosses[:0]
		for _, index := range row.Inds.all {
			m, err := strconv.ParseFloat(jsonName(index), 64) // FCApy reads 1.0 as 1
			if err != nil || m != math.Trunc(m) || m < 0 || m >= float64(attributes) {
				return nil, fmt.Errorf("in Data[%d], %s is not the index, from 0, of one of the %d attributes", g, excerpt(index), attributes)
			}
			crosses = appendMember(crosses, int32(m))
		}
		rows.add(sortUnique(crosses))
	}
	return rows.rows(), nil
}

// A jsonWriter writes JSON as it comes, in short lines. Package json would hold all of it, and a large file would not
// read back as that lays it out: one line exceeds maxLineBytes, and the four lines that Indent gives each pair exceed maxLines.
type jsonWriter struct {
	w    *bufio.Writer
	line []byte // what is not written yet
}

func (j *jsonWriter) raw(text string) { j.line = append(j.line, text...) }

func (j *jsonWriter) endLine() {
	j.w.Write(j.line)
	j.w.WriteByte('\n')
	j.line = j.line[:0]
}

// separate writes a comma, unless an array or an object has just begun.
func (j *jsonWriter) separate() {
	const lineBytes = 100 // a line ends at the first comma after so many
	if last := j.line[len(j.line)-1]; last == '[' || last == '{' {
		return
	}
	j.raw(",")
	if len(j.line) > lineBytes {
		j.endLine()
	}
}

func (j *jsonWriter) string(text string) {
	if strings.ContainsFunc(text, func(c rune) bool {
		return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&'
	}) {
		quoted, _ := json.Marshal(text) // a string does not fail
		j.line = append(j.line, quoted...)
		return
	}
	j.line = append(append(append(j.line, '"'), text...), '"') // as json.Marshal would, with no allocation
}

func (j *jsonWriter) number(n int) { j.line = strconv.AppendInt(j.line, int64(n), 10) }

func (j *jsonWriter) key(key string) {
	j.separate()
	j.string(key)
	j.raw(":")
}

func (j *jsonWriter) field(key, value string) {
	j.key(key)
	j.string(value)
}

// list writes a field that is an array of n values. It stops once a write has failed.
func (j *jsonWriter) list(key string, n int, write func(i int)) {
	j.key(key)
	j.raw("[")
	for i := 0; i < n && !failed(j.w); i++ {
		write(i)
	}
	j.raw("]")
}

func (j *jsonWriter) names(key string, names Names) {
	j.list(key, names.n, func(i int) {
		j.separate()
		j.string(names.at(i))
	})
}

// crosses writes a field with a pair for each cross, given how to write its two sides.
func (j *jsonWriter) crosses(key string, k *Context, object, attribute func(i int)) {
	rows := k.crosses.compact().rows(nil)
	j.list(key, len(rows), func(g int) {
		for m := range rows[g].All() {
			j.separate()
			j.raw("[")
			object(g)
			j.separate()
			attribute(m)
			j.raw("]")
		}
	})
}

func writeJSONContext(w *bufio.Writer, k *Context) error {
	if err := k.checkNames(JSON, ""); err != nil {
		return err
	}
	j := &jsonWriter{w: w}
	j.raw("{")
	j.names("objects", k.objects)
	j.names("attributes", k.attributes)
	j.crosses("incidence", k, func(g int) { j.string(k.objects.at(g)) }, func(m int) { j.string(k.attributes.at(m)) })
	j.raw("}")
	j.endLine()
	return nil
}

// An RCFAL file is FCA4J's JSON for a family, with a list of pairs for each table. FCA4J ignores algo and originalName.

func readRCFAL(t *text) (*RCF, error) {
	data, err := t.rest()
	if err != nil {
		return nil, err
	}
	if !json.Valid(data) {
		return nil, unmarshal(data, new(any)) // which says why
	}
	var contexts, relations jsonList
	err = unmarshalFields(bytes.TrimSpace(data), map[string]any{"FormalContexts": &contexts, "RelationalContexts": &relations})
	if contexts == nil {
		if _, contextErr := parseJSONContext(data); contextErr == nil {
			return nil, errors.New("this is a single context, not a family; read it with ReadFile, or give Read the format JSON")
		}
		return nil, cmp.Or(err, lineError(1, "there is no list of FormalContexts, so this is not an RCFAL file"))
	}
	if err != nil {
		return nil, err
	}
	if contexts.len()+relations.len() > maxSections {
		return nil, lineError(1, "%w", errTooManySections())
	}
	b := newFamilyBuilder()
	for at, element := range contexts.all {
		if err := addRCFALContext(b, element); err != nil {
			return nil, fmt.Errorf("FormalContexts[%d]: %w", at, err)
		}
	}
	for at, element := range relations.all {
		if err := addRCFALRelation(b, element); err != nil {
			return nil, fmt.Errorf("RelationalContexts[%d]: %w", at, err)
		}
	}
	return b.family, nil
}

func addRCFALContext(b *familyBuilder, data []byte) error {
	var name, algo string
	var objectList, attributeList, pairs jsonList
	fields := map[string]any{"name": &name, "algo": &algo, "objects": &objectList, "attributes": &attributeList, "adjList": &pairs}
	if err := unmarshalFields(data, fields); err != nil {
		return err
	}
	objects, objectsErr := objectList.strings("objects")
	attributes, attributesErr := attributeList.strings("attributes")
	crosses, pairsErr := rcfalCrosses(pairs, objects.len(), attributes.len())
	structure, algoErr := parseStructure(cmp.Or(algo, defaultAlgo), objects.len())
	if err := cmp.Or(objectsErr, attributesErr, pairsErr, algoErr); err != nil {
		return err
	}
	name = strings.TrimSpace(name)
	if err := b.addContext(name, contextOfRows(objects.names(), attributes.names(), crosses.rows(nil)), objects); err != nil {
		return err
	}
	return b.family.Use(name, structure)
}

func addRCFALRelation(b *familyBuilder, data []byte) error {
	var name, original, from, to, scaling string
	var sourceList, targetList, pairs jsonList
	fields := map[string]any{
		"name": &name, "originalName": &original, "source": &from, "target": &to, "scaling": &scaling,
		"sourceObjects": &sourceList, "targetObjects": &targetList, "adjList": &pairs,
	}
	if err := unmarshalFields(data, fields); err != nil {
		return err
	}
	match := func(context, key string, list jsonList) (Names, error) {
		if k := b.family.Context(context); k != nil && list == nil { // the file leaves out the list, which means all objects
			return k.objects, nil
		}
		listed, err := list.strings(key)
		objects, _, matchErr := b.matchObjects(context, listed)
		return objects, cmp.Or(err, matchErr)
	}
	from, to = strings.TrimSpace(from), strings.TrimSpace(to)
	sources, sourceErr := match(from, "sourceObjects", sourceList)
	targets, targetErr := match(to, "targetObjects", targetList)
	links, pairsErr := rcfalCrosses(pairs, sources.n, targets.n)
	q, scalingErr := parseQuantifier(strings.TrimSpace(scaling))
	if err := cmp.Or(sourceErr, targetErr, pairsErr, scalingErr); err != nil {
		return err
	}
	return b.addRelation(originalName(strings.TrimSpace(name), original), from, to, newContext(sources, targets, links), q)
}

func rcfalCrosses(pairs jsonList, rows, columns int) (incidence, error) {
	if pairs == nil {
		return incidence{}, errors.New("there is no adjList")
	}
	var objectOf, attributeOf []int32
	for at, element := range pairs.all {
		pair, ok := jsonPair(element)
		g, rowErr := strconv.Atoi(string(pair[0]))
		m, columnErr := strconv.Atoi(string(pair[1]))
		if !ok || rowErr != nil || columnErr != nil || min(g, m) < 0 || g >= rows || m >= columns {
			return incidence{}, fmt.Errorf("adjList[%d] is not a row below %d and a column below %d", at, rows, columns)
		}
		objectOf, attributeOf = appendDoubling(objectOf, int32(g)), appendDoubling(attributeOf, int32(m))
	}
	return incidenceOfPairs(objectOf, attributeOf, rows, columns), nil
}

func writeRCFAL(w *bufio.Writer, f *RCF) error {
	algos, err := checkFamily(f, RCFAL, "", "")
	if err != nil {
		return err
	}
	j, contexts, links := &jsonWriter{w: w}, f.Contexts(), f.Links()
	// writeSection writes a context or a relation: its fields of text, as keys and values, and then its table.
	writeSection := func(fields [][2]string, objectsKey, attributesKey string, k *Context) {
		j.separate()
		j.raw("{")
		for _, field := range fields {
			j.field(field[0], field[1])
		}
		j.names(objectsKey, k.objects)
		j.names(attributesKey, k.attributes)
		j.crosses("adjList", k, j.number, j.number)
		j.raw("}")
	}
	j.raw("{")
	j.field("familyName", "family") // for FCA4J; the reader ignores it
	j.list("FormalContexts", len(contexts), func(i int) {
		name := contexts[i]
		writeSection([][2]string{{"name", name}, {"algo", algos[name]}}, "objects", "attributes", f.Context(name))
	})
	// FCA4J tells relations apart by their name and quantifier, not by their source.
	aliases := newAliases(f.Relations())
	j.list("RelationalContexts", len(links), func(i int) {
		link := links[i]
		alias := aliases.unique(link.Name, link.Name)
		fields := [][2]string{{"name", alias}}
		if alias != link.Name {
			fields = append(fields, [2]string{"originalName", link.Name})
		}
		for _, q := range link.Quantifiers {
			ends := [][2]string{{"source", link.From}, {"target", link.To}, {"scaling", formatQuantifier(q)}}
			writeSection(slices.Concat(fields, ends), "sourceObjects", "targetObjects", link.Pairs)
		}
	})
	j.raw("}")
	j.endLine()
	return nil
}

func (r ruleReader) readJSON(t *text) (rules []Rule, err error) {
	data, err := t.rest()
	if err != nil {
		return nil, err
	}
	var all jsonList
	if err := unmarshal(data, &all); err != nil {
		return nil, err
	}
	for at, element := range all.all {
		var fields struct {
			Premise, Conclusion jsonList
			Support, Confidence json.Number
		}
		if err := unmarshal(element, &fields); err != nil {
			return nil, fmt.Errorf("rule %d: %w", at+1, err)
		}
		if fields.Premise == nil || fields.Conclusion == nil {
			return nil, fmt.Errorf(`rule %d needs a "premise" and a "conclusion"`, at+1)
		}
		rule, err := r.resolve(writtenRule{r.sideOf(fields.Premise), r.sideOf(fields.Conclusion), fields.Support, fields.Confidence})
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", at+1, err)
		}
		rules = appendDoubling(rules, rule)
	}
	return rules, nil
}

func (r ruleReader) sideOf(names jsonList) (side ruleSide) {
	for _, name := range names.all {
		side.add(r.k.attributes, jsonName(name))
	}
	return side
}
