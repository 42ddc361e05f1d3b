package fca

import "slices"

// This file finds the next step of a descent in a wide context, where a set can have far too many
// minimal generators to list: k pairs of equal columns give it 2ᵏ.
//
// It builds the lower covers of the set one by one. A stable subset that lies in none of the known ones
// has an attribute outside each, so the search for it branches like that for transversals. But it closes
// the set after each choice, which leaves one branch of all those that are alike.

// A descent is the search below one stable set.
type descent struct {
	*pseudoWorker
	whole  Set
	rules  []implication // those that apply within it
	covers [][]uint64    // its lower covers so far, which are all intents
}

// lowerNonIntent returns a stable proper subset of a stable set that is no intent, unless all the
// largest are intents.
func (w *pseudoWorker) lowerNonIntent(stable Set) (Set, bool) {
	w.closer.close(stable)
	d := descent{pseudoWorker: w, whole: stable, rules: pick(w.closer.rules, w.closer.fired)}
	least := make([]uint64, wordsFor(stable.end()))
	if !d.close(least) {
		return Set{}, false
	}
	return d.search(least, make([]uint64, len(least)))
}

// close closes a subset under the rules, and reports whether it falls short of the whole.
func (d *descent) close(set []uint64) bool {
	for again := true; again; {
		if d.whole.firstClear(set) < 0 {
			return false
		}
		again = false
		for i := range d.rules {
			if rule := &d.rules[i]; rule.premise.firstClear(set) < 0 && rule.conclusion.firstClear(set) >= 0 {
				rule.conclusion.addTo(set)
				again = true
			}
		}
	}
	return true
}

// search looks among the stable sets above one that have no banned attribute.
func (d *descent) search(set, banned []uint64) (Set, bool) {
	d.r.check()
	var cover []uint64
	for _, known := range d.covers {
		if firstExcess(set, known) == len(set) && (cover == nil || countBits(known) > countBits(cover)) {
			cover = known
		}
	}
	next := make([]uint64, len(set))
	if cover == nil {
		cover = slices.Clone(set)
		for m := range d.whole.All() {
			if d.r.tick(m); !hasBit(cover, m) && d.extend(next, cover, m) {
				copy(cover, next)
			}
		}
		if lower := setOfWords(cover); !d.isIntent(lower) {
			return lower, true
		}
		d.covers = append(d.covers, cover)
	}
	banned = slices.Clone(banned)
	for m := range d.whole.All() {
		if hasBit(cover, m) || hasBit(banned, m) {
			continue
		}
		if d.extend(next, set, m) && countCommonBits(next, banned) == 0 {
			if lower, found := d.search(next, banned); found {
				return lower, true
			}
		}
		setBit(banned, m)
	}
	return Set{}, false
}

// extend sets next to the closure of a set and m, and reports whether that falls short of the whole.
func (d *descent) extend(next, set []uint64, m int) bool {
	copy(next, set)
	setBit(next, m)
	return d.close(next)
}
