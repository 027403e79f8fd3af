package nodeaddr_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// caller is a pod of that workload on n2, off the host network, with an address in its environment.
func caller(workload, name, ip string) lab.Pod {
	return lab.Pod{Name: name, Node: "n2", IPs: []string{"10.244.1.5"}, PodNetwork: true, Owner: lab.DaemonSet(workload), Unlabelled: true,
		Edit: func(pod *corev1.Pod) {
			pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "KUBERNETES_SERVICE_HOST", Value: ip}}
		}}
}

func named(result checktest.Result, name string, code report.Code) report.Finding {
	return result.Findings[slices.IndexFunc(result.Findings, func(f report.Finding) bool { return f.Name == name && f.Code == code })]
}

func TestEachWorkloadThatCallsALostAddressHoldsTheIncidentOpen(t *testing.T) {
	t.Parallel()
	objects := []lab.Object{checktest.NodeAt("n1", oldIP), checktest.NodeAt("n2", "10.0.0.9"), caller("right", "right-1", "10.0.0.11")}
	for i := range 41 {
		objects = append(objects, caller("web", fmt.Sprint("web-", i), oldIP))
	}
	s := examined(t, append(objects, caller("db", "db-1", oldIP))...)
	s.move(newIP)
	first := s.wantOpen("web"+leftOver, "db"+leftOver)
	first.WantIncidents("n1 moved open")
	checktest.WantEqual(t, "the first lists", s.ownLists(first), []string{""})
	web := named(first, "web", report.CodeAddressLeftOver)
	s.WantText(web.Message, "variable KUBERNETES_SERVICE_HOST has "+oldIP)
	checktest.WantEqual(t, "nodes", web.Nodes, []string{"n1"})

	s.Add(checktest.With(caller("late", "late-1", ""), func(p *lab.Pod) {
		p.Edit = func(pod *corev1.Pod) {
			pod.Spec.HostAliases = []corev1.HostAlias{{IP: oldIP, Hostnames: []string{"api"}}}
		}
	}))
	s.deletePod("db-1")
	later := s.wantOpen("web" + leftOver)
	checktest.WantEqual(t, "later lists of all pods", s.ownLists(later), nil)
	checktest.WantEqual(t, "later lists of Services", len(later.Requests.On("services")), 0)
	s.wantClean("--nodes=n2")

	s.dismiss(web)
	s.WantText(s.wantOpen("late" + leftOver).Findings[0].Message, "hostAliases[0] has "+oldIP)
	s.deletePod("late-1")
	s.wantClean().WantIncidents("n1 moved closed")
	s.wantQuiet()
}

const holdingObjects = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-proxy, namespace: kube-system}, data: {kubeconfig.conf: "token: hunter2\nserver: https://10.0.0.1:6443\n"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-info, namespace: kube-public}, data: {kubeconfig: "server: https://10.0.0.1:6443"}}
---
{apiVersion: v1, kind: Service, metadata: {name: edge, namespace: default}, spec: {externalIPs: [10.0.0.1], ports: [{port: 80}]}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: share}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], nfs: {server: 10.0.0.1, path: /}}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: kubernetes, namespace: default}, addressType: IPv4, endpoints: [{addresses: [10.0.0.1]}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: follower, namespace: default, labels: {endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}}
addressType: IPv4
endpoints: [{addresses: [10.0.0.1], targetRef: {kind: Pod, name: proxy-1}}]
`

func TestObjectsThatHoldALostAddressAreNamedAndComeFirst(t *testing.T) {
	t.Parallel()
	proxy := checktest.With(agent("proxy", oldIP), func(p *lab.Pod) {
		p.Namespace = "kube-system"
		p.Edit = func(pod *corev1.Pod) {
			source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "kube-proxy"}}
			pod.Spec.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: source}}}
		}
	})
	s := examined(t, checktest.NodeAt("n1", oldIP), proxy)
	s.Must(s.Cluster.Apply(s.Context(), holdingObjects))
	s.move(newIP)
	others := []string{"proxy" + unselected, "kube-proxy" + leftOver, "cluster-info" + leftOver, "share" + leftOver, "kubernetes" + leftOver}

	s.Intercept(checktest.On("GET", "/services", lab.Refuse(http.StatusForbidden)))
	s.wantOpen(append(others, "services not-searched manual report-only")...)
	s.Intercept(nil)
	result := s.wantOpen(append(others, "edge"+leftOver)...)
	s.WantText(named(result, "kube-proxy", report.CodeAddressLeftOver).Message, `.data["kubeconfig.conf"], line 2 has `+oldIP)
	s.WantText(named(result, "proxy", report.CodeUnselectedStalePod).Hint, "first mend", "kube-system/kube-proxy")
	checktest.WantEqual(t, "shows a value", strings.Contains(fmt.Sprint(result.Stdout, result.Stderr, s.LedgerData()), "hunter2"), false)

	for _, f := range result.Findings {
		if f.Code == report.CodeAddressLeftOver {
			s.dismiss(f)
		}
	}
	s.WantText(s.wantOpen("proxy" + unselected).Findings[0].Hint, "delete the pods")
}

func TestAnAddressInUseProvesNothingOutsideItsOldNode(t *testing.T) {
	t.Parallel()
	static := func(name, node, ip, flag string) lab.Pod {
		return lab.Pod{Name: name, Node: node, IPs: []string{ip}, Mirror: true, Unlabelled: true,
			Edit: func(pod *corev1.Pod) { pod.Spec.Containers[0].Args = []string{flag} }}
	}
	const both = "--etcd-servers=https://10.0.0.1:2379,https://10.0.0.2:2379"
	s := examined(t, checktest.NodeAt("n1", oldIP), checktest.NodeAt("n2", newIP), checktest.NodeAt("n3", "10.0.0.3"), checktest.NodeAt("n4", "10.0.0.4"))
	s.move(newIP)
	for node, ip := range map[string]string{"n2": oldIP, "n3": "10.0.1.3", "n4": "10.0.1.4"} {
		s.Must(s.Cluster.SetAddresses(s.Context(), node, ip))
	}
	s.Add(static("api-n1", "n1", newIP, both), static("api-n2", "n2", oldIP, both), caller("web", "web-1", oldIP),
		static("own", "n1", newIP, "--advertise-address="+oldIP), static("peer", "n1", newIP, "--peer=10.0.0.4"),
		caller("db", "db-1", "10.0.0.3"), checktest.With(caller("heir", "heir-1", ""), func(p *lab.Pod) { p.IPs = []string{"10.0.0.3"} }))

	want := []string{"own address-left-over manual static-pod", "peer address-left-over manual static-pod"}
	s.wantOpen(want...).WantIncidents("n1 moved open", "n2 moved closed", "n3 moved closed", "n4 moved open")
	s.wantOpen(want...)
}

func TestARecreatedCephMonitorKeepsItsFinding(t *testing.T) {
	t.Parallel()
	monitor := func(ip string) lab.Pod {
		return checktest.With(agent("rook-ceph-mon", ip), func(p *lab.Pod) {
			p.Edit = func(pod *corev1.Pod) { pod.Spec.Containers[0].Args = []string{"--public-addr=" + oldIP} }
		})
	}
	s := examined(t, checktest.NodeAt("n1", oldIP), monitor(oldIP))
	s.move(newIP)
	for _, f := range s.wantOpen("rook-ceph-mon"+unselected, "rook-ceph-mon"+leftOver).Findings {
		s.WantText(f.Hint, "Rook")
	}
	s.deletePod("rook-ceph-mon-1")
	s.Add(monitor(newIP))
	s.WantText(s.wantOpen("rook-ceph-mon" + leftOver).Findings[0].Hint, "Rook")
}

func TestAnAnnotationKeepsALostExternalIP(t *testing.T) {
	t.Parallel()
	s := examined(t, lab.Node{Name: "n1", Internal: []string{oldIP}, External: []string{"192.0.2.1"}, Annotations: checktest.Labels{flannelKey: "192.0.2.1"}})
	s.Must(s.Cluster.EditNodeStatus(s.Context(), "n1", func(status *corev1.NodeStatus) {
		status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: oldIP}, {Type: corev1.NodeExternalIP, Address: "192.0.2.2"}}
	}))
	s.wantOpen(nodeLeftOver).WantIncidents("n1 moved open")
}

func TestAnAutoscalersChurnIsNotSearched(t *testing.T) {
	t.Parallel()
	s := examined(t, checktest.NodeAt("n1", oldIP), checktest.NodeAt("n2", newIP), caller("web", "web-1", oldIP))
	s.DeleteNode("n1")
	s.Add(checktest.With(caller("heir", "heir-1", ""), func(p *lab.Pod) { p.IPs = []string{oldIP} }))
	result := s.wantClean()
	result.WantIncidents()
	checktest.WantEqual(t, "lists", len(s.ownLists(result))+len(result.Requests.On("services")), 0)
	s.wantQuiet()
}

func TestNodesThatAreDeadShareAnAddressOrHaveNone(t *testing.T) {
	t.Parallel()
	node := func(name, ip, uuid string, ready corev1.ConditionStatus) lab.Node {
		return lab.Node{Name: name, Internal: []string{ip}, SystemUUID: uuid, Ready: ready}
	}
	behindNAT := func(name, external string) lab.Node {
		return lab.Node{Name: name, Internal: []string{"192.168.1.2"}, External: []string{external}}
	}
	s := newScene(t, node("dead", oldIP, "a1", corev1.ConditionUnknown), node("old-name", "10.0.0.3", "b1", corev1.ConditionUnknown))
	s.Add(node("n1", oldIP, "a2", ""), node("new-name", "10.0.0.4", "b1", ""), node("twin-a", newIP, "c1", ""), node("twin-b", newIP, "c2", ""),
		node("clone-a", "10.0.0.5", "d1", ""), node("clone-b", "10.0.0.6", "d1", ""),
		behindNAT("site-a", "192.0.2.1"), behindNAT("site-b", "192.0.2.2"), lab.Node{Name: "bare"})
	want := []string{"dead dead-node manual report-only", "old-name dead-node manual report-only", "twin-b address-shared manual report-only"}
	s.WantText(named(s.wantOpen(want...), "dead", report.CodeDeadNode).Hint, "kubectl delete node dead")
	s.wantClean("--nodes=site-a")

	s.Advance(6 * time.Minute)
	s.DeleteNode("dead")
	for _, f := range s.wantOpen(append(want[1:], "bare no-address manual report-only")...).Findings {
		s.dismiss(f)
	}
	s.Must(s.Cluster.EditNodeStatus(s.Context(), "clone-a", func(status *corev1.NodeStatus) {
		status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	}))
	s.wantClean()
}
