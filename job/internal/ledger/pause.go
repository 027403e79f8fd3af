package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
)

// The pause has a ConfigMap of its own, without the ledger's label: it is written
// without the Lease, and must survive when someone deletes the Lease or the ledger.
const (
	pauseName = "nodemend-pause"
	untilKey  = "until"
	nodesKey  = "nodes"
)

// Pause is the pauses that are in force. The zero value is none.
type Pause struct {
	// Until is the end of a pause of everything, or zero.
	Until time.Time
	Nodes []NodePause
}

// NodePause stops the fixes on the nodes that match both Nodes and Selector, and on their pods.
type NodePause struct {
	// Nodes is one name or glob, or empty for all.
	Nodes string `json:"nodes,omitempty"`
	// Selector is a label selector, or empty for all.
	Selector string    `json:"selector,omitempty"`
	Until    time.Time `json:"until"`

	parsed labels.Selector
}

// String names the nodes.
func (p NodePause) String() string {
	switch {
	case p.Selector == "":
		return p.Nodes
	case p.Nodes == "":
		return "the nodes with " + p.Selector
	}
	return p.Nodes + " with " + p.Selector
}

// Covers reports whether a pause of some nodes includes this one, which is nil if it is not registered.
func (p Pause) Covers(name string, node *cluster.Node) bool {
	return name != "" && slices.ContainsFunc(p.Nodes, func(n NodePause) bool {
		byName := n.Nodes == "" || glob.Pattern(n.Nodes).Match(name)
		return byName && (n.Selector == "" || node != nil && n.parsed.Matches(labels.Set(node.Labels)))
	})
}

// DescribeNodes lists the pauses of some nodes, with their ends.
func (p Pause) DescribeNodes() string {
	var each []string
	for _, n := range p.Nodes {
		each = append(each, fmt.Sprintf("%s until %s", n, n.Until.UTC().Format(time.RFC3339)))
	}
	return strings.Join(each, ", ")
}

// ReadPause fails on a pause that it cannot read, since that may be meant to stop anything.
func ReadPause(ctx context.Context, client *cluster.Client) (Pause, error) {
	object, err := cluster.Get[corev1.ConfigMap](ctx, client, pauseRef(client))
	if err != nil {
		return Pause{}, cluster.IgnoreGone(err)
	}
	return parsePause(object, client.Now())
}

func pauseRef(client *cluster.Client) cluster.Ref {
	return cluster.ConfigMaps.Named(client.Namespace, pauseName)
}

func parsePause(object *corev1.ConfigMap, now time.Time) (pause Pause, err error) {
	damaged := func(key, want string) error {
		return &DamageError{fmt.Sprintf("ConfigMap %s/%s: %s is %.40q, not %s, so nothing is fixed; run nodemend pause or nodemend resume",
			object.Namespace, pauseName, key, object.Data[key], want)}
	}
	if text := object.Data[untilKey]; text != "" {
		until, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return Pause{}, damaged(untilKey, "a time")
		}
		if until.After(now) {
			pause.Until = until
		}
	}
	if text := object.Data[nodesKey]; text != "" && json.Unmarshal([]byte(text), &pause.Nodes) != nil {
		return Pause{}, damaged(nodesKey, "a list of pauses")
	}
	pause.Nodes = slices.DeleteFunc(pause.Nodes, func(n NodePause) bool { return !n.Until.After(now) })
	for i := range pause.Nodes {
		pause.Nodes[i].parsed, err = labels.Parse(pause.Nodes[i].Selector)
		if err != nil {
			return Pause{}, damaged(nodesKey, "a list of pauses")
		}
	}
	return pause, nil
}

// EditPause stores what edit makes of the pauses in force. If those are damaged, it gets none, and the error.
func EditPause(ctx context.Context, client *cluster.Client, edit func(pause *Pause, damage error) error) (pause Pause, err error) {
	ctx = cluster.PermitWrites(ctx, func() error { return nil })
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		object, err := cluster.Get[corev1.ConfigMap](ctx, client, pauseRef(client))
		exists := err == nil
		if cluster.IsGone(err) {
			object = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: pauseName}}
		} else if err != nil {
			return err
		}
		var damage error
		pause, damage = parsePause(object, client.Now())
		if err := edit(&pause, damage); err != nil {
			return err
		}
		object.Data = pause.data()
		if exists {
			_, err = cluster.Update(ctx, client, pauseRef(client), object)
			return err
		}
		// Resuming creates it too, which fails in a mistyped namespace instead of seeming to work.
		_, err = cluster.Create(ctx, client, cluster.ConfigMaps.In(client.Namespace), object)
		if len(object.Data) == 0 && cluster.IsOverQuota(err) {
			return nil // the namespace exists, and nothing is paused in it
		}
		return err
	})
	return pause, err
}

func (p Pause) data() map[string]string {
	data := map[string]string{}
	if !p.Until.IsZero() {
		data[untilKey] = p.Until.Format(time.RFC3339)
	}
	if len(p.Nodes) > 0 {
		data[nodesKey] = string(cluster.JSON(p.Nodes))
	}
	return data
}
