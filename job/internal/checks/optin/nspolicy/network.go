package nspolicy

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

// syncedPods is the narrower pod selector that k3k writes from v1.2 on.
var syncedPods = metav1.LabelSelector{
	MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "k3k.io/clusterName", Operator: metav1.LabelSelectorOpExists}},
}

// isolation makes the NetworkPolicies.
type isolation struct {
	podRanges
	// besideK3k is set if k3k chooses the exceptions, perhaps by a --cluster-cidr that nodemend cannot see.
	besideK3k bool
}

func networkPolicyKind(ranges podRanges, besideK3k bool) childKind {
	r := isolation{ranges, besideK3k}
	return &typedKind[networkingv1.NetworkPolicySpec]{Resource: networkPolicies, wanted: r.desiredSpec, canonical: withSortedExceptions, unfit: r.failsToIsolate}
}

// failsToIsolate holds a spec that lets pods out to every address, for want of a pod range to except.
func (r isolation) failsToIsolate(spec networkingv1.NetworkPolicySpec) (check.Verdict, bool) {
	isEverywhere := func(peer networkingv1.NetworkPolicyPeer) bool {
		return strings.HasSuffix(peer.IPBlock.CIDR, "/0") && len(peer.IPBlock.Except) == 0
	}
	verdict := check.Manual(report.ReasonInvalid, "set CLUSTER_CIDRS to the pods' ranges, such as 10.42.0.0/16")
	verdict.Detail = "no Node has a podCIDR, and a NetworkPolicy without the pods' ranges does not isolate"
	return verdict, r.none() && slices.ContainsFunc(blocksOf(spec), isEverywhere)
}

// desiredSpec lets everything in, and lets pods out to all but the pods of other namespaces, DNS aside.
func (r isolation) desiredSpec(bound *policy, namespace string, live *networkingv1.NetworkPolicySpec) *networkingv1.NetworkPolicySpec {
	if bound.Spec.DisableNetworkPolicy {
		return nil
	}
	peers := append(r.nonPodPeers(live),
		networkingv1.NetworkPolicyPeer{NamespaceSelector: labelled(corev1.LabelMetadataName, namespace)},
		networkingv1.NetworkPolicyPeer{NamespaceSelector: labelled(corev1.LabelMetadataName, metav1.NamespaceSystem), PodSelector: labelled("k8s-app", "kube-dns")},
	)
	spec := &networkingv1.NetworkPolicySpec{
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{}},
		Egress:      []networkingv1.NetworkPolicyEgressRule{{To: peers}},
	}
	if live != nil && equality.Semantic.DeepEqual(live.PodSelector, syncedPods) {
		spec.PodSelector = syncedPods
	}
	return spec
}

// nonPodPeers is every address that is not a pod's. It keeps the live policy's blocks if no pod
// range is known, or if they are k3k's and let no pod through.
func (r isolation) nonPodPeers(live *networkingv1.NetworkPolicySpec) (peers []networkingv1.NetworkPolicyPeer) {
	if live != nil {
		blocks := blocksOf(withSortedExceptions(*live))
		if r.none() || r.besideK3k && len(blocks) > 0 && !slices.ContainsFunc(blocks, r.reachableBy) {
			return blocks
		}
	}
	peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: "0.0.0.0/0", Except: r.v4}})
	if len(r.v6) > 0 {
		peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: "::/0", Except: r.v6}})
	}
	return peers
}

func blocksOf(spec networkingv1.NetworkPolicySpec) (blocks []networkingv1.NetworkPolicyPeer) {
	for _, rule := range spec.Egress {
		for _, peer := range rule.To {
			if peer.IPBlock != nil {
				blocks = append(blocks, peer)
			}
		}
	}
	return blocks
}

func withSortedExceptions(spec networkingv1.NetworkPolicySpec) networkingv1.NetworkPolicySpec {
	sorted := *spec.DeepCopy()
	for _, rule := range sorted.Egress {
		for _, peer := range rule.To {
			if peer.IPBlock != nil {
				peer.IPBlock.Except = asSet(peer.IPBlock.Except)
			}
		}
	}
	return sorted
}

func labelled(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}
