package cluster

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxItemBytes is the largest list item that is read. etcd stores at most 1.5 MiB by default.
const maxItemBytes = 8 << 20

var (
	errItemTooLarge = fmt.Errorf("one item is larger than the limit of %d MiB", maxItemBytes>>20)
	errPartialList  = errors.New("the reply is only the first page of the list")
)

// Filter narrows a list with selectors.
type Filter struct{ Labels, Fields string }

// List makes one consistent list, and calls visit with each item as it arrives,
// so that the whole reply is never in memory. What visit saw counts only if List
// returns nil: in a list that was cut short, a missing object looks deleted.
func List[T any](ctx context.Context, c *Client, ref Ref, filter Filter, visit func(*T)) error {
	req := c.request(http.MethodGet, ref)
	if filter.Labels != "" {
		req.Param("labelSelector", filter.Labels)
	}
	if filter.Fields != "" {
		req.Param("fieldSelector", filter.Fields)
	}
	body, err := req.Stream(ctx)
	if err == nil {
		err = decodeList(body, ref.Kind, visit)
		_ = body.Close()
	}
	if err != nil {
		return fmt.Errorf("list %s: %w", ref, err)
	}
	return nil
}

// listHeader is what a list says of itself.
type listHeader struct {
	kind string
	meta metav1.ListMeta
}

func decodeList[T any](body io.Reader, kind string, visit func(*T)) error {
	stream := bufio.NewReaderSize(body, 64<<10)
	start, err := stream.Peek(len(protobufMagic))
	var header listHeader
	switch {
	case err != nil:
	case bytes.Equal(start, protobufMagic):
		header, err = decodeProtobufList(stream, visit)
	default:
		header, err = decodeJSONList(stream, visit)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the reply was cut short: %w", io.ErrUnexpectedEOF)
	case err != nil:
		return err
	case header.kind != kind+"List":
		return errNotAPI
	case header.meta.Continue != "":
		return errPartialList
	}
	return nil
}
