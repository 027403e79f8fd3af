package file

import (
	"errors"
	"fmt"
	"io"

	jsoniter "github.com/json-iterator/go"
)

// maxObjectBytes is several times what an API server stores, which leaves room for the indentation.
const maxObjectBytes = 8 << 20

var (
	errBadJSON        = errors.New("the file is not valid JSON" + remedy)
	errObjectTooLarge = fmt.Errorf("an object is larger than the limit of %d MiB%s", maxObjectBytes>>20, remedy)
)

// readJSON uses jsoniter, which can pass over a value several times as fast as encoding/json.
func (r *reader) readJSON(stream io.Reader) error {
	source := &watchedReader{stream: stream}
	in := jsoniter.Parse(jsoniter.ConfigDefault, source, bufferBytes)
	for in.WhatIsNext() == jsoniter.ObjectValue {
		err := r.readJSONDocument(in, source)
		source.sinceObject = 0
		switch {
		case err == nil:
		case !errors.Is(err, errBadJSON), source.err == nil:
			return err
		case errors.Is(source.err, io.EOF):
			return errTruncated
		default:
			return source.err
		}
	}
	switch {
	case source.err == nil: // something else follows
		return errBadJSON
	case errors.Is(source.err, io.EOF):
		return nil
	}
	return source.err
}

func (r *reader) readJSONDocument(in *jsoniter.Iterator, source *watchedReader) (err error) {
	hadItems := false
	rest := jsoniter.NewStream(jsoniter.ConfigDefault, nil, 0)
	rest.WriteObjectStart()
	in.ReadMapCB(func(in *jsoniter.Iterator, name string) bool {
		if name == "items" {
			hadItems = true
			err = r.readJSONItems(in, source)
		} else {
			copyMember(rest, in, name, itemShape)
		}
		return err == nil && in.Error == nil
	})
	rest.WriteObjectEnd()
	switch {
	case err != nil:
		return err
	case in.Error != nil:
		return errBadJSON
	}
	return r.endDocument(rest.Buffer(), hadItems)
}

func (r *reader) readJSONItems(in *jsoniter.Iterator, source *watchedReader) (err error) {
	item := jsoniter.NewStream(jsoniter.ConfigDefault, nil, 0)
	count := 0
	in.ReadArrayCB(func(in *jsoniter.Iterator) bool {
		count++
		source.sinceObject = 0
		item.Reset(nil)
		copyValue(item, in, itemShape)
		if in.Error == nil {
			err = r.addItem(item.Buffer())
		}
		return err == nil && in.Error == nil
	})
	if err != nil {
		return fmt.Errorf("item %d: %w", count, err)
	}
	return nil
}

// copyValue copies what the shape keeps of the next value, without the indentation.
func copyValue(out *jsoniter.Stream, in *jsoniter.Iterator, keep shape) {
	switch in.WhatIsNext() {
	case jsoniter.ObjectValue:
		out.WriteObjectStart()
		in.ReadMapCB(func(in *jsoniter.Iterator, name string) bool {
			copyMember(out, in, name, keep)
			return in.Error == nil
		})
		out.WriteObjectEnd()
	case jsoniter.ArrayValue:
		out.WriteArrayStart()
		in.ReadArrayCB(func(in *jsoniter.Iterator) bool {
			out.SetBuffer(separated(out.Buffer()))
			copyValue(out, in, keep)
			return in.Error == nil
		})
		out.WriteArrayEnd()
	case jsoniter.InvalidValue:
		in.ReportError("copy", "no value")
	default:
		out.SetBuffer(in.SkipAndAppendBytes(out.Buffer()))
	}
}

func copyMember(out *jsoniter.Stream, in *jsoniter.Iterator, name string, parent shape) {
	keep := parent.of(name)
	if keep == nil {
		in.Skip()
		return
	}
	out.SetBuffer(separated(out.Buffer()))
	out.WriteObjectField(name)
	copyValue(out, in, keep)
}

// separated adds a comma, unless an object or an array has just begun.
func separated(text []byte) []byte {
	if last := text[len(text)-1]; last == '{' || last == '[' {
		return text
	}
	return append(text, ',')
}

// watchedReader remembers how the stream ended, which jsoniter hides behind an error of its own.
type watchedReader struct {
	stream io.Reader
	err    error
	// sinceObject counts the bytes of the object that is being read, all of which may be in memory.
	sinceObject int
}

func (w *watchedReader) Read(p []byte) (n int, err error) {
	if w.sinceObject > maxObjectBytes {
		w.err = errObjectTooLarge
		return 0, w.err
	}
	n, err = w.stream.Read(p)
	w.sinceObject += n
	if n == 0 {
		w.err = err
	}
	return n, err
}
