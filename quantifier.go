package fca

import "fmt"

// A Quantifier turns a relation and a concept of its target into an attribute of its source.
// Whatever the quantifier, an object that has the attribute is linked to at least one object of
// the concept. The zero value is [Exists].
type Quantifier struct {
	kind    quantifierKind
	percent int
	strict  bool // more than the percentage is needed, as in some RCAExplore files
}

type quantifierKind uint8

const (
	existsKind quantifierKind = iota
	forAllKind
	containsKind
	equalsKind
)

// Exists holds if the object is linked to some object of the concept. It is written ∃.
func Exists() Quantifier { return Quantifier{} }

// ForAll holds if at least percent, from 0 to 100, of the object's links lead into the concept.
// It is written ∀ for 100, and otherwise like ∀≥60%.
func ForAll(percent int) Quantifier { return Quantifier{kind: forAllKind, percent: percent} }

// Contains holds if the object is linked to at least percent, from 0 to 100, of the concept's
// objects. It is written ⊇ for 100, and otherwise like ⊇≥60%.
func Contains(percent int) Quantifier { return Quantifier{kind: containsKind, percent: percent} }

// Equals holds if the object is linked to exactly the concept's objects. It is written ≡.
func Equals() Quantifier { return Quantifier{kind: equalsKind} }

// String returns the quantifier as it is written in the names of attributes.
func (q Quantifier) String() string {
	symbol := [...]string{"∃", "∀", "⊇", "≡"}[q.kind]
	switch {
	case !q.partial():
		return symbol
	case q.strict:
		return fmt.Sprintf("%s>%d%%", symbol, q.percent)
	default:
		return fmt.Sprintf("%s≥%d%%", symbol, q.percent)
	}
}

// partial reports whether the quantifier asks for a percentage other than 100.
func (q Quantifier) partial() bool {
	return (q.kind == forAllKind || q.kind == containsKind) && q.percent != 100
}

// rises reports whether q r(C) implies q r(D) for each D above C.
func (q Quantifier) rises() bool { return q.kind == existsKind || q.kind == forAllKind }

// falls reports whether q r(C) implies q r(D) for each D below C that has an object.
func (q Quantifier) falls() bool { return q == Contains(100) }

// reaches reports whether part of a whole is enough.
func (q Quantifier) reaches(part int32, whole int) bool {
	return 100*int64(part) >= int64(q.percent)*int64(whole)+int64(oneIf(q.strict))
}
