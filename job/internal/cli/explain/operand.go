package explain

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

// ParseOperand reads pod/NAMESPACE/NAME or node/NAME, with the kind in any spelling that kubectl takes.
func ParseOperand(text string) (cluster.Ref, error) {
	parts := strings.Split(text, "/")
	isName := func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
	switch strings.ToLower(parts[0]) {
	case "pod", "pods", "po":
		if len(parts) == 3 && isName(parts[1]) && isName(parts[2]) {
			return cluster.Pods.Named(parts[1], parts[2]), nil
		}
	case "node", "nodes", "no":
		if len(parts) == 2 && isName(parts[1]) {
			return cluster.Nodes.Named("", parts[1]), nil
		}
	}
	return cluster.Ref{}, check.BadInput(fmt.Errorf(
		"cannot explain %q; write pod/NAMESPACE/NAME or node/NAME with names as kubectl shows them, or nothing for the whole cluster", text))
}
