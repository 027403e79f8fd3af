package cluster

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// A node may carry 256 KiB of annotations, so a list keeps all of them only for an ordinary node.
// Of a larger one it keeps what the checks use, and the first few other names, without their values.
const (
	maxOrdinaryAnnotationBytes = 2 << 10
	maxUnusedNameBytes         = 2 << 10
)

// AnnotationUse is shown a node that has too many annotations to keep. It
// adds to kept those that its check may need, and must not keep the node.
type AnnotationUse func(node *Node, kept map[string]string)

func (n *Node) trimAnnotations(uses []AnnotationUse, entries []metav1.ManagedFieldsEntry) {
	size := 0
	for name, value := range n.Annotations {
		size += len(name) + len(value)
	}
	if size <= maxOrdinaryAnnotationBytes {
		return
	}

	n.managed = newInterner().managedKeysOf(entries, n) // a use may ask who wrote an annotation
	kept := map[string]string{}
	if strings.EqualFold(n.Annotations[nodekey.SkipName], "true") {
		kept[nodekey.SkipName] = "true"
	}
	for _, use := range uses {
		use(n, kept)
	}
	room := maxUnusedNameBytes
	for _, name := range slices.Sorted(maps.Keys(n.Annotations)) {
		if _, used := kept[name]; !used && len(name) <= room {
			kept[name] = ""
			room -= len(name)
		}
		if value, isKept := kept[name]; isKept && value == n.Annotations[name] {
			n.whole = append(n.whole, name)
		}
	}
	n.Annotations = kept
	n.Trimmed = true
}

// HasWholeAnnotation reports whether Annotations holds the true value of an annotation that it names.
func (n *Node) HasWholeAnnotation(name string) bool {
	_, found := slices.BinarySearch(n.whole, name)
	return found || !n.Trimmed
}
