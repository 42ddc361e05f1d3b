package fca

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// layers lists the source files, from the bottom up. A file may use what its own layer and the earlier ones declare.
var layers = [][]string{
	{"set", "set_form", "set_amd64", "names"},
	{"run", "parallel"},
	{"matrix", "inclusion", "context"},
	{"poset", "hermes", "lattice", "cbo", "cbo_masks", "covers", "factors"},
	{"rules", "pseudointent", "transversal", "lincbo", "closure", "variability"},
	{"rcf", "rca", "step", "pattern", "homomorphism", "findings", "findings_candidates", "findings_paths", "findings_search"},
	{"scaling", "table", "table_read", "table_clean", "table_cell", "link", "format", "format_context", "format_csv", "format_lists", "format_json", "format_rcf"},
	{"export", "draw", "draw_layout", "draw_lines", "html"},
}

// firstEdgeLayer is the first of the layers that read, write and draw. They know no engine: of the layers before,
// they use only the exported names, all of helperFiles, and the accessors.
const firstEdgeLayer = 6

var helperFiles = []string{"set", "set_form", "names", "run", "parallel", "matrix", "context"}

// accessors are unexported, but take or tell only what a user puts in.
var accessors = map[string][]string{
	"poset": {"minSupport"},
	"rcf":   {"add", "relate", "indexOf", "structureOf", "prefixed", "quantifierKind", "kind", "percent", "forAllKind", "containsKind"},
	"step":  {"contextNames"},
}

// A sourceChecker type-checks the package, with or without more files.
type sourceChecker struct {
	positions *token.FileSet
	importer  types.Importer
	files     []*ast.File
}

func newSourceChecker(t *testing.T) *sourceChecker {
	c := &sourceChecker{positions: token.NewFileSet()}
	// The go command tells where the compiled form of each dependency lies, which is quicker than its source.
	out, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}", ".").Output()
	require.NoError(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		compiled[path] = file
	}
	c.importer = importer.ForCompiler(c.positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for _, name := range must(build.ImportDir(".", 0)).GoFiles {
		c.files = append(c.files, must(parser.ParseFile(c.positions, name, nil, 0)))
	}
	return c
}

// faults returns the uses of names that break the rules, once some declarations are added to a file.
func (c *sourceChecker) faults(file, added string) (faults []string) {
	files := append(slices.Clip(c.files), must(parser.ParseFile(c.positions, file+".go", "package fca\n"+added, 0)))
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	fca := must((&types.Config{Importer: c.importer}).Check("fca", c.positions, files, info))
	place := func(pos token.Pos) (file string, layer int) {
		file = strings.TrimSuffix(c.positions.File(pos).Name(), ".go")
		return file, slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, file) })
	}
	for _, f := range files {
		if file, layer := place(f.Pos()); layer < 0 {
			faults = append(faults, file+" is in no layer")
		}
	}
	for use, object := range info.Uses {
		user, userLayer := place(use.Pos())
		if name, ok := object.(*types.PkgName); ok && name.Imported() == types.Unsafe && user != "set_form" {
			faults = append(faults, user+" uses unsafe")
		}
		if object.Pkg() != fca {
			continue
		}
		owner, ownerLayer := place(object.Pos())
		isInternal := !object.Exported() && !slices.Contains(helperFiles, owner) && !slices.Contains(accessors[owner], use.Name)
		if ownerLayer > userLayer {
			faults = append(faults, fmt.Sprintf("%s uses %s of %s, in a later layer", user, use.Name, owner))
		} else if userLayer >= firstEdgeLayer && ownerLayer < firstEdgeLayer && isInternal {
			faults = append(faults, fmt.Sprintf("%s reaches into %s for %s", user, owner, use.Name))
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}

func TestLayers(t *testing.T) {
	c := newSourceChecker(t)
	require.Empty(t, c.faults("context", ""))

	// Each rule must be able to fail.
	for want, added := range map[string][2]string{
		"matrix uses hermes of hermes, in a later layer": {"matrix", "var _ = hermes"},
		"poset uses WriteSVG of draw, in a later layer":  {"poset", "var _ = (*Poset).WriteSVG"},
		"draw reaches into poset for order":              {"draw", "var _ = new(Poset).order"},
		"format reaches into cbo for newSearch":          {"format", "var _ = newSearch"},
		"names uses unsafe":                              {"names", `import "unsafe"; var _ unsafe.Pointer`},
		"extra is in no layer":                           {"extra", ""},
	} {
		require.Equal(t, []string{want}, c.faults(added[0], added[1]))
	}
}
