package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Versions returns the versions in which the server offers an API group, best
// first, or none if it lacks the group.
func (c *Client) Versions(ctx context.Context, group string) ([]string, error) {
	if group == "" {
		return []string{"v1"}, nil
	}
	found, err := send[metav1.APIGroup](ctx, c.rest.Get().AbsPath("/apis", group), "discover", Resource{Plural: group}.In(""))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	versions := make([]string, len(found.Versions))
	for i, version := range found.Versions {
		versions[i] = version.Version
	}
	return versions, nil
}
