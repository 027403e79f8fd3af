package netbirdlab

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
)

const readyCondition = `{"type": "Ready", "status": "True", "reason": "Lab", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}`

// PublicGateway is the manifests of a ready Gateway, default/edge, with its class and router.
const PublicGateway = `---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: netbird-public}
spec: {controllerName: gateway.netbird.io/controller}
---
apiVersion: netbird.io/v1alpha1
kind: NetworkRouter
metadata: {name: edge}
spec: {dnsZoneRef: {name: lab.internal}}
status: {conditions: [` + readyCondition + `]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: netbird-public
  listeners: [{name: edge, protocol: gateway.netbird.io/NetworkRouter, port: 1}]
`

// Route is the manifests of a Service and of a route on [PublicGateway] from NAME.example.com to it.
func Route(name string, port int) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {ports: [{port: %[2]d}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %[1]s}
spec:
  parentRefs: [{name: edge}]
  hostnames: [%[1]s.example.com]
  rules: [{backendRefs: [{name: %[1]s, port: %[2]d}]}]
`, name, port)
}

// MakeReady registers the NetworkResource of a [Route] as res-NAME, and says so in its status.
func (s *Server) MakeReady(ctx context.Context, c *lab.Cluster, name string) error {
	s.AddResource("res-" + name)
	return c.Admin.Discovery().RESTClient().Patch(types.MergePatchType).
		AbsPath("/apis/netbird.io/v1alpha1/namespaces/default/networkresources", name, "status").
		Body(fmt.Appendf(nil, `{"status": {"resourceID": "res-%s", "conditions": [%s]}}`, name, readyCondition)).Do(ctx).Error()
}

// Flags point nodemend at the server.
func (s *Server) Flags() []string {
	return []string{"--netbird-url=" + s.URL, "--netbird-token=" + s.Token}
}
