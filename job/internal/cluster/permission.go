package cluster

import (
	"context"
	"path"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
)

// Verb is an action as RBAC names it.
type Verb string

// The verbs that nodemend uses.
const (
	VerbGet    Verb = "get"
	VerbList   Verb = "list"
	VerbCreate Verb = "create"
	VerbUpdate Verb = "update"
	VerbPatch  Verb = "patch"
	VerbDelete Verb = "delete"
)

// Permission is the right to one verb on an object or a collection.
type Permission struct {
	Verb Verb
	On   Ref
	// FixOnly is set if a dry run does without it.
	FixOnly bool
}

// Permissions is a list of them.
type Permissions []Permission

// Allow returns the permissions for these verbs on what r names.
func (r Ref) Allow(verbs ...Verb) (all Permissions) {
	for _, verb := range verbs {
		all = append(all, Permission{Verb: verb, On: r})
	}
	return all
}

// And adds more.
func (p Permissions) And(more ...Permissions) Permissions {
	return slices.Concat(p, slices.Concat(more...))
}

// ToFix adds those that only a run which writes needs.
func (p Permissions) ToFix(more ...Permissions) Permissions {
	all := p.And(more...)
	for i := len(p); i < len(all); i++ {
		all[i].FixOnly = true
	}
	return all
}

// String reads as in "get daemonsets.apps" or "create pods/eviction".
func (p Permission) String() string {
	text := string(p.Verb) + " " + path.Join(strings.TrimSuffix(p.On.Plural+"."+p.On.Group, "."), p.On.Subresource)
	if p.On.Namespace != "" {
		text += " in namespace " + p.On.Namespace
	}
	return text
}

// May asks the server whether this account has the permission. That stores nothing.
func (c *Client) May(ctx context.Context, p Permission) (bool, error) {
	reviews := Resource{Group: authorizationv1.GroupName, Version: "v1", Plural: "selfsubjectaccessreviews"}
	review, err := Create(PermitWrites(ctx, func() error { return nil }), c, reviews.In(""), &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: string(p.Verb), Group: p.On.Group, Resource: p.On.Plural, Subresource: p.On.Subresource, Namespace: p.On.Namespace, Name: p.On.Name,
		}},
	})
	return err == nil && review.Status.Allowed, err
}
