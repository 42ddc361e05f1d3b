package fca_test

import (
	"fmt"
	"log"
	"maps"
	"os"
	"strings"

	"github.com/bits-and-blooms/bitset"
	"github.com/fca/fca"
)

// must keeps the examples short. A program would handle the error.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// animals returns the table of the package's documentation.
func animals() *fca.Context { return must(fca.ReadFile("testdata/animals.cxt")) }

func ExampleSet() {
	s, t := fca.NewSet(5, 1, 3), fca.NewSet(3, 1_000_000)
	fmt.Println(s.Union(t), s.Intersection(t), s.Difference(t))
	fmt.Println(s.Len(), s.Has(3), s.SubsetOf(t), s.Equal(fca.NewSet(1, 3, 5)))
	// Output:
	// {1, 3, 5, 1000000} {3} {1, 5}
	// 3 true false true
}

func ExampleFromBitSet() {
	s := fca.FromBitSet(bitset.New(100).Set(2).Set(70))
	fmt.Println(s, s.BitSet().Count())
	// Output: {2, 70} 2
}

func ExampleNames() {
	names := animals().Attributes()
	s := must(names.Lookup("hunts", "flies"))
	fmt.Println(names.Len(), names.At(1), s, names.Of(s))
	// Output: 3 swims {0, 2} [flies hunts]
}

func ExampleContext() {
	k := animals()
	flyers := k.Extent(must(k.Attributes().Lookup("flies")))
	fmt.Println(k.Objects().Of(flyers))
	shared := k.Intent(must(k.Objects().Lookup("duck", "otter")))
	fmt.Println(k.Attributes().Of(shared))
	// Output:
	// [duck owl swan]
	// [swims]
}

func ExampleNew() {
	k := must(fca.New([]string{"square", "rhombus"}, []string{"equal sides", "right angles"},
		[]fca.Set{fca.NewSet(0, 1), fca.NewSet(0)}))
	fmt.Printf("%q\n", k.Attributes().Of(k.Closure(fca.NewSet(1))))
	// Output: ["equal sides" "right angles"]
}

func ExampleFromPairs() {
	k := fca.FromPairs(maps.All(map[string]string{"duck": "bird", "owl": "bird", "otter": "mammal"}))
	fmt.Println(k.Objects().Len(), "objects,", k.Attributes().Len(), "attributes")
	// Output: 3 objects, 2 attributes
}

func ExampleRead() {
	_, err := fca.Read(strings.NewReader("name;flies\nduck;yes\nhen;hardly\n"), fca.CSV)
	fmt.Println(err)
	// Output: fca: line 3: "hardly" in column "flies" is neither a cross nor blank, yes nor no; read a table of values with ReadTable
}

func ExampleReadFile() {
	k := must(fca.ReadFile("testdata/animals.cxt"))
	check(k.Write(os.Stdout, fca.CSV))
	// Output:
	// ,flies,swims,hunts
	// duck,1,1,0
	// owl,1,0,1
	// otter,0,1,1
	// swan,1,1,0
}

func ExampleFormat() {
	var packed strings.Builder
	check(animals().Write(&packed, fca.CXT+".gz"))
	k := must(fca.Read(strings.NewReader(packed.String()), fca.CXT+".gz"))
	fmt.Println(k.Objects().At(2))
	// Output: otter
}

func ExampleContext_Select() {
	k := animals()
	part := k.Select(must(k.Objects().Lookup("owl", "otter")), must(k.Attributes().Lookup("flies", "hunts")))
	check(part.Transpose().Write(os.Stdout, fca.CSV))
	// Output:
	// ,owl,otter
	// flies,1,0
	// hunts,1,1
}

func ExampleContext_Reduce() {
	k := must(fca.Read(strings.NewReader(",a,b,c\ng,1,1,0\nsame as g,1,1,0\nh,1,0,1\nwhat g and h share,1,0,0\n"), fca.CSV))
	fmt.Println(k.Clarify().Objects().Len())
	check(k.Reduce().Write(os.Stdout, fca.CSV))
	// Output:
	// 3
	// ,b,c
	// g,1,0
	// h,0,1
}

func ExampleContext_Appose() {
	fur := must(fca.Read(strings.NewReader(",fur\notter,X\nswan,\nowl,\nduck,\n"), fca.CSV))
	k := must(animals().Appose(fur))
	fmt.Println(k.Attributes().Of(k.Closure(must(k.Attributes().Lookup("fur")))))
	// Output: [swims hunts fur]
}
