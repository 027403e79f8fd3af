package nodeaddr

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// mustAgree are annotations from which a cloud controller takes the Node's addresses, so they need no move to be wrong.
var mustAgree = []string{"alpha.kubernetes.io/provided-node-ip", "k3s.io/internal-ip", "rke2.io/internal-ip"}

// holder is a field with addresses that it should not have. Its value may be a secret, and is not kept.
type holder struct {
	// kind is such as "label", and name is its key.
	kind, name string
	addresses  address.Set
}

func (h holder) String() string { return fmt.Sprintf("%s %s has %s", h.kind, h.name, h.addresses) }

// leftOverOnNode returns at most one finding, for all the Node's labels and annotations.
func leftOverOnNode(node *cluster.Node, lost address.Set) []report.Finding {
	holders := slices.Concat(keysHolding("label", node.Labels, lost), keysHolding("annotation", node.Annotations, lost))
	for _, key := range mustAgree {
		wrong := disagreeing(node.Annotations[key], node).Without(lost)
		i := slices.IndexFunc(holders, func(h holder) bool { return h.kind == "annotation" && h.name == key })
		switch {
		case i >= 0:
			holders[i].addresses = holders[i].addresses.With(wrong)
		case len(wrong) > 0:
			holders = append(holders, holder{"annotation", key, wrong})
		}
	}

	var open []holder
	var advice []string
	var dismissals []dismissal
	for _, h := range holders {
		d := newDismissal(h.kind, h.name, h.addresses)
		if d.isOn(node) {
			continue
		}
		open = append(open, h)
		dismissals = append(dismissals, d)
		if text := adviceForKey(h.name); !slices.Contains(advice, text) {
			advice = append(advice, text)
		}
	}
	if len(open) == 0 {
		return nil
	}
	hint := strings.Join(advice, "; ") + "; " + dismissHint(node, dismissals...)
	return []report.Finding{check.Manual(report.ReasonReportOnly, hint).On(leftOver(node.Ref(), node, open))}
}

// disagreeing returns the addresses of a list with commas in whose place the Node's status has others.
func disagreeing(list string, node *cluster.Node) (wrong address.Set) {
	if list == "" || node.Initializing() {
		return nil
	}
	has := address.Set(node.InternalIPs).With(node.ExternalIPs)
	for text := range strings.SplitSeq(list, ",") {
		named, err := netip.ParseAddr(strings.TrimSpace(text))
		named = named.Unmap().WithZone("")
		if err == nil && !named.IsUnspecified() && has.HasFamilyOf(named) && !has.Has(named) {
			wrong = wrong.With(address.Set{named})
		}
	}
	return wrong
}

// leftOverInStaticPod returns at most one finding, for all the fields of a mirror pod.
func leftOverInStaticPod(pod *corev1.Pod, node *cluster.Node, lost address.Set) []report.Finding {
	holders := keysHolding("annotation", pod.Annotations, lost)
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		holders = append(holders, fieldsHolding(&container, lost)...)
	}
	var all address.Set
	for _, h := range holders {
		all = all.With(h.addresses)
	}
	d := newDismissal("pod", pod.Namespace+"/"+pod.Name, all)
	if len(holders) == 0 || d.isOn(node) {
		return nil
	}
	hint := adviceForStaticPod(pod) + "; " + dismissHint(node, d)
	return []report.Finding{check.Manual(report.ReasonStaticPod, hint).On(leftOver(cluster.Pods.Named(pod.Namespace, pod.Name), node, holders))}
}

func keysHolding(kind string, values map[string]string, lost address.Set) (holders []holder) {
	if len(lost) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if key == corev1.LastAppliedConfigAnnotation || strings.HasPrefix(key, dismissPrefix) {
			continue
		}
		if found := address.FindIn(values[key], lost); len(found) > 0 {
			holders = append(holders, holder{kind, key, found})
		}
	}
	return holders
}

var (
	// etcd reads its initial cluster only before it has data, so an old address there does no harm.
	// The flag may stand in a shell script, and its value in the next argument.
	initialCluster = regexp.MustCompile(`(^|[\s"'])(--?initial-cluster[=\s]|ETCD_INITIAL_CLUSTER=)\s*\S*`)
	flagName       = regexp.MustCompile(`^--[a-z][a-z0-9-]{0,62}=`)
)

func fieldsHolding(container *corev1.Container, lost address.Set) (holders []holder) {
	note := func(name, text string) {
		if found := address.FindIn(initialCluster.ReplaceAllString(text, " "), lost); len(found) > 0 {
			holders = append(holders, holder{"container " + container.Name + "'s", name, found})
		}
	}
	var before string
	for i, word := range slices.Concat(container.Command, container.Args) {
		name := fmt.Sprintf("command[%d]", i)
		if i >= len(container.Command) {
			name = fmt.Sprintf("args[%d]", i-len(container.Command))
		}
		if flag := flagName.FindString(word); flag != "" {
			name = "flag " + strings.TrimSuffix(flag, "=")
		}
		if before != "--initial-cluster" && before != "-initial-cluster" {
			note(name, word)
		}
		before = word
	}
	for _, variable := range container.Env {
		if variable.Name != "ETCD_INITIAL_CLUSTER" {
			note("variable "+variable.Name, variable.Value)
		}
	}
	return holders
}

func leftOver(object cluster.Ref, node *cluster.Node, holders []holder) report.Finding {
	const shown = 8
	var each []string
	for _, h := range holders {
		each = append(each, h.String())
	}
	message := fmt.Sprintf("the Node's status has %s, but %s", address.Of(node), text.Some(each, shown))
	return check.About(object, report.CheckNodeAddress, report.CodeAddressLeftOver, node.Name, message)
}
