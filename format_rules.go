package fca

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// The formats of rules, for [Context.WriteRules], besides [CSV].
const (
	Text Format = "text" // a rule on each line, for people to read
	JSON Format = "json" // an array of objects with a premise, a conclusion, a support and a confidence
)

// namedRules are rules, and what to call their attributes.
type namedRules struct {
	rules []Rule
	name  func(m int) string // for a list in JSON
	term  func(m int) string // for a list in one string
}

var ruleCodecs = map[Format]codec[namedRules]{Text: {write: writeRulesText}, CSV: {write: writeRulesCSV}, JSON: {write: writeRulesJSON}}

// WriteRules writes rules with the names of the context's attributes, as [Text], [CSV] or [JSON].
// In the first two, commas separate the names, and one that could be misread is quoted as in Go.
func (k *Context) WriteRules(w io.Writer, rules []Rule, f Format) error {
	term := func(m int) string { return listedName(k.attributes.At(m)) }
	return prefixed(encode(ruleCodecs, w, f, namedRules{rules, k.attributes.At, memoized(k.attributes.n, term)}))
}

// listedName quotes a name that would not read as one in a list. A comma within parentheses does no harm.
func listedName(name string) string {
	plain, depth := name != "" && name != "{}" && name[0] != '"' && name == strings.TrimSpace(name), 0
	for at, c := range name {
		depth += oneIf(c == '(') - oneIf(c == ')')
		plain = plain && depth >= 0 && c != '→' && strconv.IsPrint(c) && (depth > 0 || !strings.HasPrefix(name[at:], ", "))
	}
	if !plain || depth != 0 {
		return strconv.Quote(name)
	}
	return name
}

// memoized returns a function that asks name only once for each index below n.
func memoized(n int, name func(int) string) func(int) string {
	names := make([]string, n)
	return func(i int) string {
		if names[i] == "" {
			names[i] = name(i)
		}
		return names[i]
	}
}

func (n namedRules) join(attributes Set) string {
	var text strings.Builder
	for m := range attributes.All() {
		if text.Len() > 0 {
			text.WriteString(", ")
		}
		text.WriteString(n.term(m))
	}
	return text.String()
}

func writeRulesText(w *bufio.Writer, n namedRules) error {
	for _, rule := range n.rules {
		fmt.Fprintf(w, "%s → %s  [support %d", cmp.Or(n.join(rule.Premise), "{}"), cmp.Or(n.join(rule.Conclusion), "{}"), rule.Support)
		if rule.Confidence != 1 {
			fmt.Fprintf(w, ", confidence %.4g", rule.Confidence)
		}
		if w.WriteString("]\n"); failed(w) {
			break
		}
	}
	return nil
}

func writeRulesCSV(w *bufio.Writer, n namedRules) error {
	w.WriteString("premise,conclusion,support,confidence\n")
	for _, rule := range n.rules {
		if fmt.Fprintf(w, "%s,%s,%d,%v\n", csvField(n.join(rule.Premise)), csvField(n.join(rule.Conclusion)), rule.Support, rule.Confidence); failed(w) {
			break
		}
	}
	return nil
}

func writeRulesJSON(w *bufio.Writer, n namedRules) error {
	names := func(attributes Set) []string {
		list := make([]string, 0, attributes.Len())
		for m := range attributes.All() {
			list = append(list, n.name(m))
		}
		return list
	}
	array := jsonArray{w: w}
	for _, rule := range n.rules {
		if err := array.add(struct {
			Premise    []string `json:"premise"`
			Conclusion []string `json:"conclusion"`
			Support    int      `json:"support"`
			Confidence float64  `json:"confidence"`
		}{names(rule.Premise), names(rule.Conclusion), rule.Support, rule.Confidence}); err != nil {
			return err
		}
	}
	return array.end()
}

// A jsonArray writes an array element by element, one on each line.
type jsonArray struct {
	w       *bufio.Writer
	encoder *json.Encoder
}

func (a *jsonArray) add(element any) error {
	if a.encoder == nil {
		a.encoder = json.NewEncoder(a.w)
		a.w.WriteByte('[')
	} else {
		a.w.WriteByte(',')
	}
	return a.encoder.Encode(element)
}

func (a *jsonArray) end() error {
	if a.encoder == nil {
		a.w.WriteByte('[')
	}
	_, err := a.w.WriteString("]\n")
	return err
}
