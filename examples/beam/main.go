// Beam lists the concepts of a context on many machines, as an Apache Beam pipeline. Each worker reads the whole context, and
// writes some of the disjoint parts that fca.Context.ConceptsPart gives.
//
//	go run . -input mushroom.dat -output out -parts 16 -support 100
//
// The folder out then has a shard for each part, from concepts-00000-of-00016.jsonl on, with a concept on each line:
//
//	{"support":2,"attributes":["round","red"]}
//
// With -objects, a line names the concept's objects too. The file count.txt is written last, and has the number of all concepts.
// A folder that has such files already is refused.
//
// That runs on this machine. For a cluster, use paths that every worker can reach, ask for several times as many parts as it
// has cores, and name the runner:
//
//	go run . -input gs://BUCKET/chess.dat -output gs://BUCKET/out -parts 1000 \
//		-runner flink -endpoint JOBSERVER:8099 -parallelism 64
//
//	go run . -input gs://BUCKET/chess.dat -output gs://BUCKET/out -parts 1000 \
//		-runner dataflow -project PROJECT -region REGION -staging_location gs://BUCKET/staging -num_workers 16
//
// Only the local runner has been tested, with local files and files in memory. For s3:// paths, import Beam's
// io/filesystem/s3 as well.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"
)

// A job is what the flags say. Beam sends its exported fields to the workers.
type job struct {
	Input, Output     string
	Parts, MinSupport int
	Objects           bool
}

func main() {
	var j job
	flag.StringVar(&j.Input, "input", "", "the `file` of the context, in the format that its extension names")
	flag.StringVar(&j.Output, "output", "", "the `folder` for the shards")
	flag.IntVar(&j.Parts, "parts", 16, "the number of parts, and of shards")
	flag.IntVar(&j.MinSupport, "support", 0, "the fewest objects that a concept may have")
	flag.BoolVar(&j.Objects, "objects", false, "name each concept's objects too")
	flag.Parse()
	beam.Init() // on a worker, this does the work and does not return
	if err := j.run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "beam:", err)
		os.Exit(1)
	}
}

func (j job) run(ctx context.Context) error {
	if err := j.check(ctx); err != nil {
		return err
	}
	return beamx.Run(ctx, j.pipeline())
}

// check finds the mistakes that would otherwise show only once a cluster has started, or not at all.
func (j job) check(ctx context.Context) error {
	if j.Input == "" || j.Output == "" {
		return errors.New("give -input FILE and -output FOLDER")
	}
	if j.Parts < 1 || j.MinSupport < 0 {
		return errors.New("-parts must be at least 1, and -support at least 0")
	}
	if _, err := readContext(ctx, j.Input); err != nil {
		return err
	}
	files, err := filesystem.New(ctx, j.Output)
	if err != nil {
		return err
	}
	defer files.Close()
	for _, pattern := range []string{shardPattern, countFile} {
		earlier, err := files.List(ctx, j.inOutput(pattern))
		if err != nil {
			return err
		}
		if len(earlier) > 0 {
			return fmt.Errorf("%s is there already; choose another -output, or empty this one", earlier[0])
		}
	}
	return nil
}

// pipeline hands out the numbers of the parts, and adds up their sizes. No concept passes through the runner.
func (j job) pipeline() *beam.Pipeline {
	p, s := beam.NewPipelineWithRoot()
	numbers := make([]int, j.Parts)
	for i := range numbers {
		numbers[i] = i
	}
	// Without the reshuffle, a runner would fuse these steps, and do all parts on the worker that made the list.
	parts := beam.Reshuffle(s, beam.CreateList(s, numbers))
	counts := beam.ParDo(s, &shardWriter{Job: j}, parts)
	textio.Write(s, j.inOutput(countFile), beam.ParDo(s, decimal, stats.Sum(s, counts)))
	return p
}

func decimal(count int64) string { return fmt.Sprint(count) }

// Workers find these by name.
func init() {
	register.DoFn2x2[context.Context, int, int64, error](&shardWriter{})
	register.Function1x1(decimal)
}

// The files in the output folder.
const (
	shardName    = "concepts-%05d-of-%05d.jsonl"
	shardPattern = "concepts-*.jsonl"
	countFile    = "count.txt"
)

// inOutput does not use path.Join, which would make one slash of the two in "gs://".
func (j job) inOutput(name string) string { return strings.TrimSuffix(j.Output, "/") + "/" + name }
