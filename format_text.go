package fca

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on what is read, counted after decompression.
var (
	maxTextBytes int64 = 1 << 30
	maxLineBytes       = 64 << 20
	maxLines           = 100_000_000
	maxNames           = 10_000_000 // objects of one context, and likewise attributes
)

// A text is the input of every reader: decoded, checked, bounded and cut into lines.
type text struct {
	source *bufio.Reader
	line   int      // the number of the line that next returned last
	err    error    // why the text ended early
	ahead  [][]byte // the lines that peek has seen
	chunk  []byte   // what is left of the input up to its next line feed; nil if nothing
	long   []byte   // room for a chunk that does not fit the source's buffer
	size   int64
	cut    int // the number of lines cut from the input
}

func newText(r io.Reader) *text {
	return &text{source: bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
}

// next returns the next line without its end. The bytes last until the next call of next or peek.
func (t *text) next() (line []byte, ok bool) {
	if ok = len(t.ahead) > 0; ok {
		line, t.ahead = t.ahead[0], t.ahead[1:]
	} else {
		line, ok = t.cutLine()
	}
	t.line += oneIf(ok)
	return line, ok
}

// nextFilled returns the next line that is not blank, trimmed.
func (t *text) nextFilled() (line []byte, ok bool) {
	for line, ok = t.next(); ok; line, ok = t.next() {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			break
		}
	}
	return line, ok
}

// peek returns the line that comes after i others, and leaves it for next to return.
func (t *text) peek(i int) (line []byte, ok bool) {
	for len(t.ahead) <= i {
		if line, ok = t.cutLine(); !ok {
			return nil, false
		}
		t.ahead = append(t.ahead, bytes.Clone(line))
	}
	return t.ahead[i], true
}

func (t *text) cutLine() (line []byte, ok bool) {
	if t.err != nil || t.chunk == nil && !t.readChunk() {
		return nil, false
	}
	t.cut++
	line, t.chunk = t.chunk, nil
	if end := bytes.IndexByte(line, '\r'); end >= 0 {
		if end+1 < len(line) {
			t.chunk = line[end+1:]
		}
		line = line[:end]
	}
	if t.cut > maxLines {
		t.err = lineError(t.cut, "%w: there are more than %d lines", ErrLimit, maxLines)
	} else if !isText(line) {
		t.err = lineError(t.cut, "this is not UTF-8 text; save the file as UTF-8, or wrap the reader in a decoder such as "+
			"charmap.Windows1252.NewDecoder().Reader(r) from golang.org/x/text/encoding/charmap; if it is gzip, add %q to the format", gzipSuffix)
	}
	return line, t.err == nil
}

func (t *text) readChunk() bool {
	chunk, err := t.source.ReadSlice('\n')
	if err == bufio.ErrBufferFull {
		t.long = append(t.long[:0], chunk...)
		for err == bufio.ErrBufferFull && len(t.long) <= maxLineBytes {
			chunk, err = t.source.ReadSlice('\n')
			t.long = append(t.long, chunk...)
		}
		chunk = t.long
	}
	switch t.size += int64(len(chunk)); {
	case len(chunk) > maxLineBytes:
		t.err = lineError(t.cut+1, "%w: the line is longer than %d bytes", ErrLimit, maxLineBytes)
	case t.size > maxTextBytes:
		t.err = lineError(t.cut+1, "%w: the text is longer than %d bytes", ErrLimit, maxTextBytes)
	case err == nil:
		t.chunk = chunk[:len(chunk)-1]
	case err != io.EOF:
		t.err = lineError(t.cut+1, "%w", err)
	case len(chunk) > 0:
		t.chunk = chunk
	}
	return t.chunk != nil
}

// isText reports whether bytes are UTF-8 with no NUL, which would be a sign of another encoding.
func isText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// reader returns the rest of the text, with each line ended by a line feed. If edit is not nil, it
// may change each line in place.
func (t *text) reader(edit func(line []byte) []byte) io.Reader {
	return &textReader{text: t, edit: edit}
}

type textReader struct {
	*text
	edit    func([]byte) []byte
	pending bytes.Buffer
}

func (r *textReader) Read(p []byte) (int, error) {
	for r.pending.Len() < len(p) {
		line, ok := r.next()
		if !ok {
			break
		} else if r.edit != nil {
			line = r.edit(line)
		}
		r.pending.Write(line)
		r.pending.WriteByte('\n')
	}
	return r.pending.Read(p)
}

// errorf returns an error about the line that next returned last.
func (t *text) errorf(format string, args ...any) error {
	return lineError(max(t.line, 1), format, args...)
}

func lineError(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", line, fmt.Errorf(format, args...))
}

// checkCount returns an error if a context may not have n objects, or n attributes.
func checkCount(line, n int, what string) error {
	if n > maxNames {
		return lineError(line, "%w: there are more than %d %s", ErrLimit, maxNames, what)
	}
	return nil
}

// excerpt quotes the start of some input for a message.
func excerpt[T string | []byte](input T) string {
	const most = 60
	if len(input) > most {
		return strconv.Quote(strings.ToValidUTF8(string(input[:most]), "") + "…")
	}
	return strconv.Quote(string(input))
}
