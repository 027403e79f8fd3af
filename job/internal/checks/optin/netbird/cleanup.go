package netbird

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
)

// cleanUpOrder is how a route gives up what it no longer asks for, whether it was edited,
// deleted or moved to another Gateway. The order matters:
//
//   - Proxy services come first. They are what the internet reaches, and NetBird does
//     not delete a resource while a proxy service targets it.
//   - NetworkResources come next. One is deleted only if no route uses it, and only after
//     every proxy service has been taken off it.
//   - The finalizer comes last. It keeps a deleted route in the cluster until the rest is
//     gone, so a clean-up that is cut short stays visible, and the next run finishes it.
//
// Each step plans its fixes for all routes. A fix can wait only for one that was planned before it.
// The two middle steps also create what is missing, since they compare the same objects.
var cleanUpOrder = []func(*planner){
	(*planner).deleteUnwantedProxies, // unpublish the hostnames that the route has dropped
	(*planner).syncProxies,           // take the other proxy services off the backends that it has dropped
	(*planner).syncResources,         // leave those backends' NetworkResources, and delete the unused ones
	(*planner).removeFinalizers,      // release the route if it asks for nothing
}

// cleanUps holds each route's clean-up fixes, in the order of [cleanUpOrder].
type cleanUps map[types.UID][]*check.Fix

// start adds a fix that waits for no other, so that one hostname that fails does not keep another published.
func (c cleanUps) start(fix *check.Fix, route types.UID) {
	c[route] = append(c[route], fix)
}

// then adds a fix to the clean-up of each route, and makes it wait for every fix that is already in them.
func (c cleanUps) then(fix *check.Fix, routes ...types.UID) {
	var earlier []*check.Fix
	for _, route := range routes {
		earlier = append(earlier, c[route]...)
	}
	fix.After = slices.Concat(earlier, fix.After)
	for _, route := range routes {
		c[route] = append(c[route], fix)
	}
}
