package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	jsoniter "github.com/json-iterator/go"

	"github.com/nodemend/nodemend/job/internal/text"
)

const (
	bufferBytes = 64 << 10
	remedy      = "; make it with: kubectl get nodes,pods -A -o yaml"
)

var (
	errEmpty     = errors.New("the file is empty" + remedy)
	errTruncated = errors.New("the file is truncated" + remedy)
	errForeign   = errors.New("this is not a list of Kubernetes objects, or it is truncated" + remedy)
	errNoNodes   = errors.New("the file holds no Node" + remedy)
	errOnePage   = errors.New("the file holds only the first page of a list" + remedy)
)

// Read takes YAML or JSON with any number of documents, each a list or one object.
func Read(file io.Reader) (*Dump, error) {
	text, err := text.NewReader(file)
	if err != nil {
		return nil, err
	}
	stream := bufio.NewReaderSize(text, bufferBytes)
	start, err := stream.Peek(bufferBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}

	r := &reader{snapshot: newSnapshot()}
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		err = r.readJSON(stream)
	} else {
		err = r.readYAML(stream)
	}
	switch {
	case err != nil:
		return nil, err
	case r.documents == 0:
		return nil, errEmpty
	case len(r.snapshot.nodes.byName) == 0:
		return nil, errNoNodes
	}
	r.snapshot.nodes.sort()
	r.snapshot.pods.sort()
	return r.snapshot, nil
}

// reader is told of each item of a document, and then of the rest of that document.
type reader struct {
	snapshot  *Dump
	documents int
	// guessed is the kind that was assumed for this document's items, if they name none.
	guessed string
}

func (r *reader) addItem(text []byte) error {
	kind := jsoniter.Get(text, "kind").ToString()
	if kind == "" {
		// The items of a NodeList or a PodList have no kind, and the list's own may come after them.
		kind = r.snapshot.nodes.kind
		if jsoniter.Get(text, "metadata", "namespace").ToString() != "" {
			kind = r.snapshot.pods.kind
		}
		if r.guessed != "" && r.guessed != kind {
			return errForeign
		}
		r.guessed = kind
	}
	return r.snapshot.add(kind, text)
}

// endDocument takes a document without its items. kubectl prints a list's kind
// after the items, so YAML that was cut anywhere among them lacks it.
func (r *reader) endDocument(text []byte, hadItems bool) error {
	r.documents++
	guessed := r.guessed
	r.guessed = ""
	switch kind := jsoniter.Get(text, "kind").ToString(); {
	case hadItems && !strings.HasSuffix(kind, "List"):
		return errTruncated
	case kind == "", guessed != "" && kind != guessed+"List":
		return errForeign
	case !hadItems && strings.HasSuffix(kind, "List"):
		return errTruncated
	case !hadItems:
		return r.snapshot.add(kind, text)
	case jsoniter.Get(text, "metadata", "continue").ToString() != "":
		return errOnePage
	}
	return nil
}

func atLine(number int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", number, err)
}
