package netbird

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

const managedBy = "app.kubernetes.io/managed-by"

var ownLabel = map[string]string{managedBy: cluster.Manager}

func ownerReference(resource cluster.Resource, owner *Object, controller bool) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: resource.APIVersion(), Kind: resource.Kind, Name: owner.Metadata.Name, UID: owner.Metadata.UID,
		Controller: &controller, BlockOwnerDeletion: new(false),
	}
}

// syncResources plans one NetworkResource for each Service and router, shared by the routes that use it.
func (p *planner) syncResources() {
	users := map[name][]*desiredRoute{}
	serviceOf := map[name]name{}
	for key := range p.resources {
		users[key] = nil
	}
	for _, d := range p.desired {
		for _, b := range d.backends {
			serviceOf[b.resource] = b.service
			if !slices.Contains(users[b.resource], d) {
				users[b.resource] = append(users[b.resource], d)
			}
		}
	}
	for _, key := range sortedNames(users) {
		switch live := p.resources[key]; {
		case live == nil:
			p.createResource(key, serviceOf[key], users[key])
		case live.terminating():
			p.reportIfStuck(live)
		default:
			p.updateResource(live, users[key])
		}
	}
}

// reportIfStuck reports a deletion that NetBird refuses because of a proxy service which nodemend may not change.
func (p *planner) reportIfStuck(live *networkResource) {
	for _, proxy := range p.proxies {
		if live.labelled() && proxy.targets(live.Status.ResourceID) && p.ownedProxyAt(proxy.Domain) == nil {
			p.Hold(check.Manual(report.ReasonNotOurs, "in NetBird, delete that service or give it another target"),
				newFinding(live.as(networkResources), codeResourceLeftOver, "it is being deleted, but proxy service "+proxy.ID+" still targets it"))
		}
	}
}

func (p *planner) createResource(key, service name, users []*desiredRoute) {
	wanted := &networkResource{
		TypeMeta: metav1.TypeMeta{APIVersion: networkResources.APIVersion(), Kind: networkResources.Kind},
		Object:   Object{metadata{name: key, Labels: ownLabel}},
		Spec:     resourceSpec{Router: users[0].router, Service: name{Name: service.Name}},
	}
	wanted.Metadata.OwnerReferences, _ = p.ownersOf(wanted, users)
	object := wanted.as(networkResources)
	finding := newFinding(object, codeResourceMissing, "a route needs a NetworkResource for this Service")
	create := kubeWrite(func(ctx context.Context) error {
		_, err := cluster.Create(ctx, p.client, networkResources.In(key.Namespace), wanted)
		return err
	})
	p.add("ResourceCreated", object, finding, create)
}

// ownersOf returns the owners that the resource should have, and the routes that leave it.
func (p *planner) ownersOf(r *networkResource, users []*desiredRoute) (owners []metav1.OwnerReference, leaving []types.UID) {
	service := p.services[r.exposure().service]
	for _, owner := range r.Metadata.OwnerReferences {
		switch d := p.byUID[owner.UID]; {
		case owner.Kind == httpRoutes.Kind && (d == nil || d.isSettled() && !slices.Contains(users, d)):
			leaving = append(leaving, owner.UID)
		case owner.Kind == services.Kind && len(users) > 0 && owner.UID != service.Metadata.UID: // the Service was re-created
		default:
			owners = append(owners, owner)
		}
	}
	if len(users) > 0 && !r.ownedBy(service.Metadata.UID) {
		owners = append(owners, ownerReference(services, &service.Object, true))
	}
	for _, d := range users {
		if !r.ownedBy(d.Metadata.UID) {
			owners = append(owners, ownerReference(httpRoutes, &d.Object, false))
		}
	}
	return owners, leaving
}

// updateResource deletes a resource that nothing uses any more, or else corrects its owners.
// Either is a step in the clean-up of the routes that leave it.
//
// One without nodemend's label is used as it is. If a route owns it, the operator's route controller
// made it, and nobody else would remove it. So nodemend takes it over when that route leaves.
func (p *planner) updateResource(live *networkResource, users []*desiredRoute) {
	object := live.as(networkResources)
	owners, leaving := p.ownersOf(live, users)
	unused, detachFixes := p.isUnused(live, owners)
	switch {
	case !live.labelled() && len(leaving) == 0:
	case unused:
		finding := newFinding(object, codeResourceLeftOver, "no route uses it")
		remove := kubeWrite(func(ctx context.Context) error {
			return cluster.IgnoreGone(p.client.Delete(ctx, object, live.Metadata.ResourceVersion))
		})
		fix := p.add("ResourceDeleted", object, finding, remove, detachFixes...)
		p.cleanUps.then(fix, leaving...)
	case !slices.EqualFunc(owners, live.Metadata.OwnerReferences, sameUID):
		finding := newFinding(object, codeResourceDrift, "its owners are not its Service and the routes that use it")
		patch := p.patchMetadata(object, live.Metadata.ResourceVersion, document{"ownerReferences": cluster.JSON(owners), "labels": cluster.JSON(ownLabel)})
		fix := p.add("OwnersChanged", object, finding, patch, detachFixes...)
		fix.Flapping.Keys = []string{check.Digest(owners)} // many new routes in a row are not flapping
		p.cleanUps.then(fix, leaving...)
	}
}

// isUnused reports whether only its Service will own the resource, and no proxy service will
// target it, once the returned fixes have been applied.
func (p *planner) isUnused(live *networkResource, owners []metav1.OwnerReference) (unused bool, detachFixes []*check.Fix) {
	if slices.ContainsFunc(owners, func(o metav1.OwnerReference) bool { return o.Kind != services.Kind }) {
		return false, nil
	}
	for _, proxy := range p.proxies {
		if !proxy.targets(live.Status.ResourceID) {
			continue
		}
		fix := p.detachFixes[proxy]
		if fix == nil {
			return false, detachFixes
		}
		detachFixes = append(detachFixes, fix)
	}
	return true, detachFixes
}

func sameUID(a, b metav1.OwnerReference) bool { return a.UID == b.UID }
