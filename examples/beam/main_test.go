package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/memfs"
	"github.com/fca/fca"
	"github.com/stretchr/testify/require"
)

// The pipelines run on Beam's local runner, in this process and over loopback.
func TestMain(m *testing.M) {
	filesystem.Register("full", func(ctx context.Context) filesystem.Interface { return fullDisk{local.New(ctx)} })
	beam.Init()
	os.Exit(m.Run())
}

// randomContext has names that need quoting.
func randomContext(objects, attributes int, density float64) *fca.Context {
	rng := rand.New(rand.NewPCG(1, 2))
	return fca.FromPairs(func(yield func(string, string) bool) {
		for g := range objects {
			for m := range attributes {
				if rng.Float64() < density && !yield(fmt.Sprintf(`site "%d"`, g), fmt.Sprintf("größe, in m < %d", m)) {
					return
				}
			}
		}
	})
}

func writeContext(t *testing.T, name string, k *fca.Context, f fca.Format) {
	var text bytes.Buffer
	require.NoError(t, k.Write(&text, f))
	files, err := filesystem.New(t.Context(), name)
	require.NoError(t, err)
	require.NoError(t, filesystem.Write(t.Context(), files, name, text.Bytes()))
}

func readFile(t *testing.T, name string) []byte {
	files, err := filesystem.New(t.Context(), name)
	require.NoError(t, err)
	text, err := filesystem.Read(t.Context(), files, name)
	require.NoError(t, err)
	return text
}

// runAndCompare reads the shards back as a user would, and compares them with the concepts of one process.
func runAndCompare(t *testing.T, j job, k *fca.Context) {
	require.NoError(t, j.run(t.Context()))

	var got, want []string
	for part := range j.Parts {
		for text := range bytes.Lines(readFile(t, j.inOutput(fmt.Sprintf(shardName, part, j.Parts)))) {
			var l line
			require.NoError(t, json.Unmarshal(text, &l))
			require.NotNil(t, l.Attributes, "an empty list is not null")
			require.Equal(t, j.Objects, l.Objects != nil)
			intent, err := k.Attributes().Lookup(l.Attributes...)
			require.NoError(t, err)
			extent, err := k.Objects().Lookup(l.Objects...)
			require.NoError(t, err)
			if j.Objects {
				require.True(t, extent.Equal(k.Extent(intent)))
			}
			got = append(got, fmt.Sprint(intent, l.Support))
		}
	}
	concepts, failure := k.Concepts(t.Context(), j.MinSupport, nil)
	for c := range concepts {
		want = append(want, fmt.Sprint(c.Intent(), c.Support()))
	}
	require.NoError(t, failure())
	slices.Sort(got)
	slices.Sort(want)
	require.Equal(t, want, got)

	count, err := k.CountConcepts(t.Context(), j.MinSupport, nil)
	require.NoError(t, err)
	require.Len(t, got, int(count))
	require.Equal(t, fmt.Sprintln(count), string(readFile(t, j.inOutput(countFile))))
}

func TestShardsHoldEachConceptOnce(t *testing.T) {
	for name, c := range map[string]struct {
		k   *fca.Context
		job job
	}{
		"one part":                 {randomContext(30, 12, 0.5), job{Parts: 1}},
		"with objects":             {randomContext(70, 70, 0.15), job{Parts: 7, Objects: true}},
		"with a support":           {randomContext(100, 30, 0.5), job{Parts: 16, MinSupport: 10}},
		"more parts than concepts": {randomContext(3, 3, 0.6), job{Parts: 20}},
		"no concept":               {randomContext(5, 5, 0.5), job{Parts: 2, MinSupport: 6}},
	} {
		t.Run(name, func(t *testing.T) {
			j := c.job
			j.Input, j.Output = filepath.Join(t.TempDir(), "context.cxt.gz"), filepath.Join(t.TempDir(), "new")
			writeContext(t, j.Input, c.k, fca.CXT+".gz")
			runAndCompare(t, j, c.k)
			files, err := os.ReadDir(j.Output)
			require.NoError(t, err)
			require.Len(t, files, j.Parts+1, "no draft is left")

			require.ErrorContains(t, j.run(t.Context()), "is there already")
		})
	}
}

func TestAnotherFileSystem(t *testing.T) {
	folder := "memfs://" + t.TempDir()
	k, j := randomContext(40, 15, 0.5), job{Input: folder + "/context.csv", Output: folder + "/out/", Parts: 4}
	var text bytes.Buffer
	require.NoError(t, k.Write(&text, fca.CSV))
	memfs.Write(j.Input, text.Bytes())
	runAndCompare(t, j, k)
}

func TestMushroom(t *testing.T) {
	data := os.Getenv("FCA_DATA")
	if data == "" {
		t.Skip("FCA_DATA is not set")
	}
	j := job{Input: filepath.Join(data, "contexts", "mushroom.dat.gz"), Output: t.TempDir(), Parts: 16, MinSupport: 50}
	k, err := fca.ReadFile(j.Input)
	require.NoError(t, err)
	runAndCompare(t, j, k)
}

func TestMistakesAreFoundBeforeTheStart(t *testing.T) {
	t.Chdir(t.TempDir())
	writeContext(t, "good.cxt", randomContext(3, 3, 0.5), fca.CXT)
	require.NoError(t, os.WriteFile("bad.cxt", []byte("B\n\n2\n"), 0o600))
	for message, j := range map[string]job{
		"give -input":    {Input: "good.cxt", Parts: 1},
		"-parts must":    {Input: "good.cxt", Output: "out"},
		"-support":       {Input: "good.cxt", Output: "out", Parts: 1, MinSupport: -1},
		"open none.cxt":  {Input: "none.cxt", Output: "out", Parts: 1},
		"fca: bad.cxt: ": {Input: "bad.cxt", Output: "out", Parts: 1},
		`scheme "other"`: {Input: "good.cxt", Output: "other://out", Parts: 1},
	} {
		require.ErrorContains(t, j.run(t.Context()), message)
	}
	require.NoDirExists(t, "out")
}

func TestFailedPartLeavesNoFile(t *testing.T) {
	w := shardWriter{Job: job{Output: t.TempDir(), Parts: 1}, k: randomContext(100, 30, 0.5)}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := w.ProcessElement(ctx, 0)
	require.ErrorIs(t, err, context.Canceled)
	files, err := os.ReadDir(w.Job.Output)
	require.NoError(t, err)
	require.Empty(t, files)
}

// A fullDisk opens files, and cannot write to them.
type fullDisk struct{ filesystem.Interface }

func (fullDisk) OpenWrite(context.Context, string) (io.WriteCloser, error) {
	reader, writer := io.Pipe()
	reader.CloseWithError(errors.New("the disk is full"))
	return writer, nil
}

func TestFailedWriteFailsThePipeline(t *testing.T) {
	j := job{Input: filepath.Join(t.TempDir(), "context.cxt"), Output: "full://out", Parts: 2}
	writeContext(t, j.Input, randomContext(10, 10, 0.5), fca.CXT)
	require.ErrorContains(t, j.run(t.Context()), "the disk is full")
}
