package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/fca/fca"
)

// A line is a concept as a shard has it.
type line struct {
	Support    int      `json:"support"`
	Attributes []string `json:"attributes"`
	Objects    []string `json:"objects,omitzero"`
}

// A shardWriter is the step that turns the number of a part into its shard, and gives the number of its concepts.
type shardWriter struct {
	Job job
	k   *fca.Context
}

// Setup is called once, before the first part.
func (w *shardWriter) Setup(ctx context.Context) (err error) {
	w.k, err = readContext(ctx, w.Job.Input)
	return err
}

// ProcessElement writes one shard. A runner may try a part again, even while the first attempt goes on. So each attempt
// writes a draft of its own, which gets the shard's name only when it is whole.
func (w *shardWriter) ProcessElement(ctx context.Context, part int) (int64, error) {
	files, err := filesystem.New(ctx, w.Job.Output)
	if err != nil {
		return 0, err
	}
	defer files.Close()
	draft := w.Job.inOutput(".draft-" + rand.Text())
	file, err := files.OpenWrite(ctx, draft)
	if err != nil {
		return 0, err
	}
	count, err := w.writePart(ctx, file, part)
	if err = errors.Join(err, file.Close()); err == nil {
		err = filesystem.Rename(ctx, files, draft, w.Job.inOutput(fmt.Sprintf(shardName, part, w.Job.Parts)))
	}
	if remover, ok := files.(filesystem.Remover); ok && err != nil {
		remover.Remove(context.WithoutCancel(ctx), draft)
	}
	return count, err
}

func (w *shardWriter) writePart(ctx context.Context, file io.Writer, part int) (count int64, err error) {
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	// The runner gives each core a part of its own. With one worker, every attempt also writes the same bytes.
	concepts, failure := w.k.ConceptsPart(ctx, w.Job.MinSupport, part, w.Job.Parts, &fca.Options{Workers: 1})
	for c := range concepts {
		l := line{Support: c.Support(), Attributes: w.k.Attributes().Of(c.Intent())}
		if w.Job.Objects {
			l.Objects = w.k.Objects().Of(c.Extent())
		}
		if err := encoder.Encode(l); err != nil {
			return 0, err
		}
		count++
	}
	return count, errors.Join(failure(), buffer.Flush())
}

// readContext reads a file of any of Beam's file systems. It goes by a local copy with the same name, from which
// fca.ReadFile tells the format.
func readContext(ctx context.Context, name string) (*fca.Context, error) {
	files, err := filesystem.New(ctx, name)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	text, err := filesystem.Read(ctx, files, name)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "fca")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	local := filepath.Join(folder, path.Base(filepath.ToSlash(name)))
	if err := os.WriteFile(local, text, 0o600); err != nil {
		return nil, err
	}
	k, err := fca.ReadFile(local)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), local, name))
	}
	return k, nil
}
