package fca

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// An RCFAL file is FCA4J's JSON for a family, with a list of pairs for each table.
type rcfalFamily struct {
	Contexts  []rcfalContext  `json:"FormalContexts"`
	Relations []rcfalRelation `json:"RelationalContexts"`
}

type rcfalContext struct {
	Name       string      `json:"name"`
	Algo       string      `json:"algo,omitempty"` // as in RCFT; FCA4J ignores it
	Objects    []string    `json:"objects"`
	Attributes []string    `json:"attributes"`
	Pairs      []rcfalPair `json:"adjList,omitzero"`
}

type rcfalRelation struct {
	Name    string      `json:"name"`
	Source  string      `json:"source"`
	Target  string      `json:"target"`
	Scaling string      `json:"scaling"`
	Sources []string    `json:"sourceObjects"`
	Targets []string    `json:"targetObjects"`
	Pairs   []rcfalPair `json:"adjList,omitzero"`
}

// An rcfalPair is a row and a column. What is not two such numbers is read as -1 and -1.
type rcfalPair [2]int32

func (p *rcfalPair) UnmarshalJSON(data []byte) error {
	row, column, _ := bytes.Cut(bytes.TrimSuffix(bytes.TrimPrefix(data, []byte("[")), []byte("]")), []byte(","))
	g, rowErr := strconv.ParseUint(string(bytes.TrimSpace(row)), 10, 31)
	m, columnErr := strconv.ParseUint(string(bytes.TrimSpace(column)), 10, 31)
	if *p = (rcfalPair{int32(g), int32(m)}); rowErr != nil || columnErr != nil {
		*p = rcfalPair{-1, -1}
	}
	return nil
}

func readRCFAL(t *text) (*RCF, error) {
	data, _ := io.ReadAll(t.reader(nil)) // the text keeps its own errors
	if t.err != nil {
		return nil, t.err
	}
	var file rcfalFamily
	err := json.Unmarshal(data, &file)
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:max(offset-1, 0)], []byte("\n")) }
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return nil, lineError(lineAt(syntax.Offset), "bad JSON: %w", err)
	} else if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return nil, lineError(lineAt(mismatch.Offset), "%s cannot be of type %s", cmp.Or(mismatch.Field, "the family"), mismatch.Value)
	} else if err != nil || file.Contexts == nil {
		return nil, lineError(1, "there is no list of FormalContexts, so this is not an RCFAL file")
	} else if len(file.Contexts)+len(file.Relations) > maxSections {
		return nil, lineError(1, "%w: there are more than %d contexts and relations", ErrLimit, maxSections)
	}

	f, rosters := &RCF{}, map[string]*roster{}
	for at, c := range file.Contexts {
		if rosters[strings.TrimSpace(c.Name)], err = c.addTo(f); err != nil {
			return nil, fmt.Errorf("FormalContexts[%d]: %w", at, err)
		}
	}
	for at, rel := range file.Relations {
		if err := rel.addTo(f, rosters); err != nil {
			return nil, fmt.Errorf("RelationalContexts[%d]: %w", at, err)
		}
	}
	return f, nil
}

func (c rcfalContext) addTo(f *RCF) (*roster, error) {
	name := strings.TrimSpace(c.Name)
	objects := newRoster(name, trimAll(c.Objects))
	k, err := rcfalTable(objects.names, newNames(trimAll(c.Attributes)), c.Pairs)
	if err != nil {
		return nil, err
	}
	structure, err := parseStructure(cmp.Or(c.Algo, "hermes"), k.objects.n)
	if err := cmp.Or(err, f.add(name, k)); err != nil {
		return nil, err
	}
	return objects, f.Use(name, structure)
}

func (rel rcfalRelation) addTo(f *RCF, rosters map[string]*roster) error {
	var ends [2]Names
	contexts := trimAll([]string{rel.Source, rel.Target})
	for i, listed := range [][]string{rel.Sources, rel.Targets} {
		if _, err := f.member(contexts[i]); err != nil {
			return err
		} else if listed == nil {
			ends[i] = rosters[contexts[i]].names
		} else if ends[i], _, err = rosters[contexts[i]].match(trimAll(listed)); err != nil {
			return err
		}
	}
	links, err := rcfalTable(ends[0], ends[1], rel.Pairs)
	q, scalingErr := parseQuantifier(cmp.Or(strings.TrimSpace(rel.Scaling), "exist"))
	if err := cmp.Or(err, scalingErr); err != nil {
		return err
	}
	return f.relate(strings.TrimSpace(rel.Name), contexts[0], contexts[1], links, q)
}

func trimAll(names []string) []string {
	for at, name := range names {
		names[at] = strings.TrimSpace(name)
	}
	return names
}

func rcfalTable(objects, attributes Names, pairs []rcfalPair) (*Context, error) {
	if pairs == nil {
		return nil, errors.New("there is no adjList")
	} else if max(objects.n, attributes.n) > maxNames {
		return nil, fmt.Errorf("%w: there are more than %d objects or attributes", ErrLimit, maxNames)
	}
	objectOf, attributeOf := make([]int32, len(pairs)), make([]int32, len(pairs))
	for at, pair := range pairs {
		if pair[0] < 0 || int(pair[0]) >= objects.n || int(pair[1]) >= attributes.n {
			return nil, fmt.Errorf("adjList[%d] is not a row below %d and a column below %d", at, objects.n, attributes.n)
		}
		objectOf[at], attributeOf[at] = pair[0], pair[1]
	}
	return contextOfPairs(objects, attributes, objectOf, attributeOf), nil
}

func writeRCFAL(w *bufio.Writer, f *RCF) error {
	if err := f.checkNames(RCFAL, "", ""); err != nil {
		return err
	}
	contexts := make([]rcfalContext, len(f.members))
	for i, m := range f.members {
		algo, err := formatStructure(m)
		if err != nil {
			return err
		}
		contexts[i] = rcfalContext{m.name, algo, m.context.objects.all(), m.context.attributes.all(), nil}
	}
	// The pairs are written apart from the rest of a table, a row on each line, which keeps lines within their limit.
	comma := ""
	table := func(head any, k incidence) {
		data, _ := json.Marshal(head) // it holds only strings
		fmt.Fprintf(w, "%s\n%s,\"adjList\":[", comma, data[:len(data)-1])
		comma = ""
		for g, row := range k.rows(nil) {
			for m := range row.All() {
				fmt.Fprintf(w, "%s[%d,%d]", comma, g, m)
				comma = ","
			}
			if w.WriteString("\n"[:min(row.Len(), 1)]); failed(w) {
				return
			}
		}
		w.WriteString("]}")
		comma = ","
	}
	w.WriteString(`{"familyName":"family","FormalContexts":[`)
	for i, m := range f.members {
		table(contexts[i], m.context.crosses)
	}
	w.WriteString("],\n" + `"RelationalContexts":[`)
	comma = ""
	for _, rel := range f.relations {
		from, to := contexts[rel.from], contexts[rel.to]
		for _, q := range rel.quantifiers {
			table(rcfalRelation{rel.name, from.Name, to.Name, formatQuantifier(q), from.Objects, to.Objects, nil}, rel.links)
		}
	}
	w.WriteString("]}\n")
	return nil
}
