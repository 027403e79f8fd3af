package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster/decode"
)

const (
	pageSize = 500
	// pageTimeout is the API server's own default limit for a request. An aggregated API may keep to none.
	pageTimeout = time.Minute
)

// Filter narrows a list with selectors.
type Filter struct{ Labels, Fields string }

// HostNetworkOnly is the field selector for pods on the host network.
const HostNetworkOnly = "spec.hostNetwork=true"

// List makes one consistent list, and calls visit with each item as it arrives,
// so that the whole reply is never in memory. What visit saw counts only if List
// returns nil: in a list that was cut short, a missing object looks deleted.
//
// It must not set resourceVersion, although servers before 1.31 then read from etcd. With "0",
// a cache of any age may answer, and an old list of nodes makes healthy pods look stale.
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
		err = decode.List(body, ref.Kind, visit)
		_ = body.Close()
	}
	if err != nil {
		return fmt.Errorf("list %s: %w", ref, err)
	}
	return nil
}

// ListRaw calls visit with the JSON of each object of any resource, in all namespaces.
// It asks for one page at a time, since the server may hold a whole reply in memory.
func (c *Client) ListRaw(ctx context.Context, resource Resource, visit func(*json.RawMessage)) error {
	resource.Protobuf = false
	for token := ""; ; {
		next, err := c.listPage(ctx, resource, token, visit)
		if err != nil || next == "" {
			return err
		}
		if next == token {
			return errors.New("the server sends the same page again")
		}
		token = next
	}
}

func (c *Client) listPage(ctx context.Context, resource Resource, token string, visit func(*json.RawMessage)) (next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	req := c.request(http.MethodGet, resource.In("")).Param("limit", strconv.Itoa(pageSize))
	if token != "" {
		req.Param("continue", token)
	}
	body, err := req.Stream(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = body.Close() }()
	return decode.Page(body, visit)
}
