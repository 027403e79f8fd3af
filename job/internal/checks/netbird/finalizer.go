package netbird

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
)

const finalizer = "finalizers.netbird.io/httproute"

// isFinalizer also knows the spellings of earlier versions of the operator.
func isFinalizer(text string) bool {
	return text == finalizer || text == "finalizers.netbird.io" || text == "gateway.netbird.io/httproute"
}

func hasFinalizer(r *route) bool { return slices.ContainsFunc(r.Metadata.Finalizers, isFinalizer) }

func (p *planner) addFinalizer(w *wish) {
	if len(w.backends) == 0 || slices.Contains(w.Metadata.Finalizers, finalizer) {
		return
	}
	object := w.as(httpRoutes)
	p.guarded[object.UID] = []*plan.Fix{p.add("FinalizerAdded", object, about(object, codeFinalizerMissing, "it lacks the finalizer that lets nodemend clean up after it"),
		p.patchMetadata(object, w.Metadata.ResourceVersion, "finalizers", cluster.JSON(append(slices.Clone(w.Metadata.Finalizers), finalizer))))}
}

func (p *planner) removeFinalizers(w *wish) {
	if len(w.backends) > 0 || w.held != nil || !hasFinalizer(w.route) {
		return
	}
	object, others := w.as(httpRoutes), slices.DeleteFunc(slices.Clone(w.Metadata.Finalizers), isFinalizer)
	p.add("FinalizerRemoved", object, about(object, codeFinalizerLeftOver, "it is being deleted or has left NetBird, but still has NetBird's finalizer"),
		p.patchMetadata(object, w.Metadata.ResourceVersion, "finalizers", cluster.JSON(others)), p.cleanUp[object.UID]...)
}
