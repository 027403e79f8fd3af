package cluster

import (
	"context"
	"fmt"
	"net/http"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nodemend/nodemend/job/internal/cluster/decode"
	"github.com/nodemend/nodemend/job/internal/parallel"
)

// Get reads one object.
func Get[T any](ctx context.Context, c *Client, ref Ref) (*T, error) {
	return send[T](ctx, c.request(http.MethodGet, ref), "read", ref)
}

// Create stores a new object in the collection that ref names.
func Create[T any](ctx context.Context, c *Client, collection Ref, object *T) (*T, error) {
	return send[T](ctx, withJSON(c.request(http.MethodPost, collection), object), "create", collection)
}

// Update replaces an object, if the resourceVersion in it is current.
func Update[T any](ctx context.Context, c *Client, ref Ref, object *T) (*T, error) {
	return send[T](ctx, withJSON(c.request(http.MethodPut, ref), object), "update", ref)
}

// Patch changes an object and returns the result.
func Patch[T, P any](ctx context.Context, c *Client, ref Ref, kind types.PatchType, patch P) (*T, error) {
	req := withJSON(c.request(http.MethodPatch, ref), patch).SetHeader("Content-Type", string(kind))
	return send[T](ctx, req, "patch", ref)
}

// Delete removes the object that ref names, if it still has that UID. A resourceVersion is a further precondition.
func (c *Client) Delete(ctx context.Context, ref Ref, resourceVersion string) error {
	options := metav1.NewPreconditionDeleteOptions(string(ref.UID))
	if resourceVersion != "" {
		options.Preconditions.ResourceVersion = &resourceVersion
	}
	ref.Protobuf = false
	_, err := send[metav1.TypeMeta](ctx, withJSON(c.request(http.MethodDelete, ref), options), "delete", ref)
	return err
}

// Evict asks for the eviction of a pod, if it still has that UID.
func (c *Client) Evict(ctx context.Context, pod Ref) error {
	eviction := policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}
	_, err := send[metav1.Status](ctx, withJSON(c.request(http.MethodPost, pod.Sub("eviction")), eviction), "evict", pod)
	return err
}

func apiRoot(group string) string {
	if group == "" {
		return "/api"
	}
	return "/apis"
}

func (c *Client) request(method string, ref Ref) *rest.Request {
	req := c.rest.Verb(method).AbsPath(apiRoot(ref.Group), ref.Group, ref.Version).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Plural)
	if ref.Name != "" {
		req.Name(ref.Name)
	}
	if ref.Subresource != "" {
		req.SubResource(ref.Subresource)
	}
	if method != http.MethodGet && method != http.MethodDelete {
		req.Param("fieldManager", Manager)
	}
	if ref.Protobuf {
		return req.SetHeader("Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
	}
	return req.SetHeader("Accept", runtime.ContentTypeJSON)
}

func withJSON[T any](req *rest.Request, body T) *rest.Request {
	return req.SetHeader("Content-Type", runtime.ContentTypeJSON).Body([]byte(JSON(body)))
}

func send[T any](ctx context.Context, req *rest.Request, verb string, ref Ref) (*T, error) {
	ctx = context.WithValue(ctx, singleKey{}, true)
	// client-go would also repeat a write that timed out, which may have landed, and
	// would obey a disruption budget's Retry-After: 10 ten times. Only throttling is retried.
	result := req.MaxRetries(0).Do(ctx)
	patience, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for isThrottled(patience, result.Error()) {
		result = req.Do(ctx)
	}
	if err := result.Error(); err != nil {
		return nil, fmt.Errorf("%s %s: %w", verb, ref, withRemedy(err, ref.Namespace))
	}
	body, _ := result.Raw() // its error is the one above
	object := new(T)
	if err := decode.Object(body, object); err != nil {
		return nil, fmt.Errorf("%s %s: %w", verb, ref, err)
	}
	return object, nil
}

// isThrottled waits as long as a throttling server asks, if there is time for that.
func isThrottled(ctx context.Context, err error) bool {
	seconds, asked := apierrors.SuggestsClientDelay(err)
	_, byBudget := BudgetRefusal(err)
	_, byWebhook := WebhookRefusal(err)
	if !asked || byBudget || byWebhook || !apierrors.IsTooManyRequests(err) {
		return false
	}
	delay := time.Duration(seconds) * time.Second
	deadline, _ := ctx.Deadline()
	return delay < time.Until(deadline) && parallel.Sleep(ctx, delay)
}
