package fca_test

import (
	"fmt"

	"github.com/fca/fca"
)

// friends returns four people, of whom two like each other.
func friends() *fca.RCF {
	family := &fca.RCF{}
	check(family.Add("people", table(",Man,Englishman,Gentleman\np1,X,X,\np2,X,,X\np3,,,\np4,,,\n")))
	check(family.Relate("likes", "people", "people", table(",p1,p2,p4\np1,,X,\np2,X,,\np3,,,X\n")))
	return family
}

// An Englishman and a Gentleman generalise to a man who likes a man who likes him back.
func ExampleRCF_Patterns() {
	k, _, err := friends().Patterns(ctx, "people", 1, nil)
	check(err)
	p := must(k.Lattice(ctx, nil))
	i, _ := p.Find(k.Intent(must(k.Objects().Lookup("p1", "p2"))))
	_, pattern := p.Introduces(i)
	fmt.Println(k.Attributes().Of(pattern)[0])
	// Output: Man(x) ∧ likes(x, y1) ∧ likes(y1, x) ∧ Man(y1)
}

func ExamplePattern() {
	k, patterns, err := friends().Patterns(ctx, "people", 0, nil)
	check(err)
	fmt.Println(k.Objects().Of(k.Extent(fca.NewSet(1))))
	fmt.Printf("%+v\n", patterns[1])
	// Output:
	// [p1 p2 p3]
	// {Vertices:[{Context:people Labels:[]} {Context:people Labels:[]}] Arcs:[{From:0 To:1 Relation:likes}]}
}
