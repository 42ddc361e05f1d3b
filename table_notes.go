package fca

import (
	"fmt"
	"strconv"
	"strings"
)

// A notebook gathers what is changed or guessed in a table, with one note for each column and kind.
type notebook struct {
	index   map[noteKey]*note
	entries []*note
}

type noteKey struct{ column, what string }

type note struct {
	noteKey
	places []string // the first few
	count  int
}

// note adds to a note. The column, the line and the text in question may each be missing.
func (b *notebook) note(column, what string, line int, text string) {
	key := noteKey{column, what}
	n := b.index[key]
	if n == nil {
		if n = (&note{noteKey: key}); b.index == nil {
			b.index = map[noteKey]*note{}
		}
		b.index[key], b.entries = n, append(b.entries, n)
	}
	if n.count++; line > 0 && len(n.places) < 5 {
		place := "line " + strconv.Itoa(line)
		if text != "" {
			place += " " + excerpt(text)
		}
		n.places = append(n.places, place)
	}
}

func (b *notebook) notes() (notes []string) {
	for _, n := range b.entries {
		text := n.what
		if n.column != "" {
			text = fmt.Sprintf("column %q: %s", n.column, text)
		}
		if len(n.places) > 0 {
			text += ": " + strings.Join(n.places, ", ")
			if n.count > len(n.places) {
				text += fmt.Sprintf(" and %d more", n.count-len(n.places))
			}
		}
		notes = append(notes, text)
	}
	return notes
}
