package fca

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// This file reads single cells of many-valued tables.

var (
	// footnotes matches marks such as [3], [a], [note 2] and [citation needed].
	footnotes = regexp.MustCompile(`\[(\d{1,4}|[a-z]{1,2}|[A-Z]|[A-Za-z-]+ \d{1,3}|[a-z]+ needed)\]`)

	// unit matches the end of a header such as "Height [cm]", which is no footnote.
	unit = regexp.MustCompile(` \[[A-Za-z]{1,2}\]$`)

	// continuation matches the start of a part that goes on from the one before, rather than being the next of a list.
	continuation = regexp.MustCompile(`^(?i:but|while|with|without|which|where|except|although|though|if|when|since|however|not|inc\.?|ltd\.?|llc|jr\.?)( |$)`)

	// monthAndDay matches the end of a part that a year may follow.
	monthAndDay = regexp.MustCompile(`(?:^| )(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d{1,2}$`)
)

// isPlain reports whether a field surely has nothing to fold or drop.
func isPlain(field string) bool {
	for at := range len(field) {
		if c := field[at]; c < ' ' || c > '~' || c == '[' || c == ' ' && (at == 0 || at == len(field)-1 || field[at-1] == ' ') {
			return false
		}
	}
	return true
}

// foldSpace composes accents, trims a text and makes each run of white space one space, or one line feed if it has any.
func foldSpace(text string) string {
	var lines []string
	for line := range strings.SplitSeq(norm.NFC.String(text), "\n") {
		if words := strings.FieldsFunc(line, func(c rune) bool { return unicode.IsSpace(c) || c == '\u200b' }); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}

// cleanName cleans the name of a column.
func cleanName(field string) string {
	if isPlain(field) {
		return field
	}
	name := foldSpace(strings.ReplaceAll(field, "\n", " "))
	end := unit.FindString(name)
	return foldSpace(footnotes.ReplaceAllString(strings.TrimSuffix(name, end), "") + end)
}

func isMissing(text string) bool {
	return strings.Trim(text, "?") == "" || text == "–" || text == "—" || strings.EqualFold(text, "unknown") || strings.EqualFold(text, "n/a") ||
		text[0] == '#' && slices.Contains([]string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}, text)
}

// isGap reports whether a text is how some programs and people leave out a number, or a yes or no.
func isGap(text string) bool {
	return len(text) <= 4 && slices.Contains([]string{"na", "n.a.", "nan", "null", "-", "--", "."}, strings.ToLower(text))
}

// The answers in a column of yes and no.
const (
	yes     = "Yes"
	no      = "No"
	partial = "Partial"
)

// parseAnswer returns the answer that a text gives, or "", and any condition that it comes with.
func parseAnswer(text string) (answer, condition string) {
	end := strings.IndexFunc(text, func(c rune) bool { return !unicode.IsLetter(c) })
	if end < 0 || text == "✓" || text == "✔" || text == "✗" || text == "✘" {
		end = len(text)
	}
	if end == 0 || end > len("partially") {
		return "", ""
	}
	switch word, rest := strings.ToLower(text[:end]), text[end:]; {
	case rest != "" && strings.IndexByte(" \n,;:(.", rest[0]) < 0:
	case word == "yes", rest == "" && (word == "true" || word == "✓" || word == "✔"):
		answer = yes
	case word == "partial", word == "partially":
		answer = partial
	case word == "no" && (rest == "" || rest == "." || strings.IndexAny(strings.TrimSpace(rest), ",;:(-") == 0), // not "No limit"
		rest == "" && (word == "false" || word == "✗" || word == "✘"):
		answer = no
	}
	condition = strings.TrimLeft(strings.ReplaceAll(text[end:], "\n", " "), " ,;:./-")
	if strings.HasPrefix(condition, "(") && strings.IndexByte(condition, ')') == len(condition)-1 {
		condition = condition[1 : len(condition)-1]
	}
	if answer == "" || isMissing(condition) {
		condition = ""
	}
	return answer, condition
}

// parseNumber reads a number with the given decimal mark. The other mark, or a space, may group thousands.
func parseNumber(text string, decimal byte) (number float64, ok bool) {
	var buffer [40]byte
	plain := buffer[:0]
	if rest, minus := strings.CutPrefix(text, "−"); minus {
		text, plain = rest, append(plain, '-')
	} else if text != "" && (text[0] == '-' || text[0] == '+') {
		text, plain = text[1:], append(plain, text[0])
	}
	at, digits, group := 0, 0, -1 // group counts the digits since the last mark between thousands
	for ; at < len(text); at++ {
		if c := text[at]; c-'0' <= 9 {
			plain, digits, group = append(plain, c), digits+1, group+oneIf(group >= 0)
		} else if c != ' ' && c != '.'+','-decimal {
			break
		} else if group != 3 && (group >= 0 || digits == 0 || digits > 3 || text[0] == '0') {
			return 0, false
		} else {
			group = 0
		}
	}
	// A longer run of digits is a code, which a float64 would not keep apart from its neighbours.
	if group >= 0 && group != 3 || digits > 15 {
		return 0, false
	}
	rest := text[at:]
	if rest != "" && rest[0] == decimal {
		rest, plain = rest[1:], append(plain, '.')
	}
	if strings.Trim(rest, "0123456789eE+-") != "" || digits == 0 && (rest == "" || rest[0]-'0' > 9) {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(append(plain, rest...)), 64)
	return number, err == nil
}

func isNumber(text string, decimal byte) bool {
	_, ok := parseNumber(text, decimal)
	return ok
}

func formatNumber(number float64) string {
	if number == 0 {
		return "0" // not "-0"
	} else if size := max(number, -number); size < 1e-6 || size >= 1e15 {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// splitList returns the values of a list, or nil if the text is none. It splits at commas, semicolons,
// line breaks and the other separators, but not within brackets, a number such as 1,024, a date or a sentence.
func splitList(text string, separators []string) (values []string) {
	if len(separators) == 0 && !strings.ContainsAny(text, ",;\n") {
		return nil
	}
	start, depth := 0, 0
	add := func(end int) {
		value := strings.TrimSpace(text[start:end])
		if len(values) > 0 {
			value = strings.TrimPrefix(strings.TrimPrefix(value, "and "), "or ")
		}
		if value != "" {
			values = append(values, strings.ReplaceAll(value, "\n", " "))
		}
	}
	for at := 0; at < len(text); at++ {
		depth = max(0, depth+oneIf(text[at] == '(' || text[at] == '[')-oneIf(text[at] == ')' || text[at] == ']'))
		if size := separatorAt(text, at, separators); size > 0 && depth == 0 {
			add(at)
			start, at = at+size, at+size-1
		}
	}
	if start == 0 {
		return nil
	}
	add(len(text))
	if slices.ContainsFunc(values, func(value string) bool { return !isMissing(value) && !strings.ContainsFunc(value, isWordy) }) {
		return nil // it lists punctuation, so there is no telling which is the separator
	}
	return values
}

func isWordy(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// separatorAt returns the length of the separator at some place of a text, or 0.
func separatorAt(text string, at int, separators []string) int {
	switch before, after := text[:at], text[at+1:]; text[at] {
	case ',':
		near := strings.TrimLeft(after[:min(len(after), 12)], " ")
		digits := len(near) - len(strings.TrimLeft(near, "0123456789"))
		if digits == 3 && after[0] != ' ' && at > 0 && before[at-1]-'0' <= 9 ||
			digits == 4 && monthAndDay.MatchString(before[max(0, at-14):]) || continuation.MatchString(near) {
			return 0
		}
		return 1
	case ';', '\n':
		return 1
	}
	for _, separator := range separators {
		if end := at + len(separator); separator != "" && end <= len(text) && strings.EqualFold(text[at:end], separator) {
			// A word separates only as a whole word.
			previous, _ := utf8.DecodeLastRuneInString(text[:at])
			next, _ := utf8.DecodeRuneInString(text[end:])
			if !strings.ContainsFunc(separator, isWordy) || at > 0 && previous == ' ' && next == ' ' {
				return len(separator)
			}
		}
	}
	return 0
}
