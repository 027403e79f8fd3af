package netbird

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

const finalizer = "finalizers.netbird.io/httproute"

// isFinalizer also knows the spellings of earlier versions of the operator.
func isFinalizer(text string) bool {
	return text == finalizer || text == "finalizers.netbird.io" || text == "gateway.netbird.io/httproute"
}

func hasFinalizer(r *route) bool { return slices.ContainsFunc(r.Metadata.Finalizers, isFinalizer) }

func (p *planner) addFinalizer(d *desiredRoute) {
	if len(d.backends) == 0 || slices.Contains(d.Metadata.Finalizers, finalizer) {
		return
	}
	object := d.as(httpRoutes)
	finalizers := append(slices.Clone(d.Metadata.Finalizers), finalizer)
	finding := newFinding(object, codeFinalizerMissing, "it lacks the finalizer that lets nodemend clean up after it")
	patch := p.patchMetadata(object, d.Metadata.ResourceVersion, document{"finalizers": cluster.JSON(finalizers)})
	fix := p.add("FinalizerAdded", object, finding, patch)
	p.finalizerFixes[object.UID] = []*check.Fix{fix}
}

// removeFinalizers releases the routes that ask for nothing any more and are not held.
func (p *planner) removeFinalizers() {
	for _, d := range p.desired {
		if len(d.backends) > 0 || d.held != nil || !hasFinalizer(d.route) {
			continue
		}
		object := d.as(httpRoutes)
		others := slices.DeleteFunc(slices.Clone(d.Metadata.Finalizers), isFinalizer)
		finding := newFinding(object, codeFinalizerLeftOver, "it is being deleted or has left NetBird, but still has NetBird's finalizer")
		patch := p.patchMetadata(object, d.Metadata.ResourceVersion, document{"finalizers": cluster.JSON(others)})
		fix := p.add("FinalizerRemoved", object, finding, patch)
		p.cleanUps.then(fix, object.UID)
	}
}
