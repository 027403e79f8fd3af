package nodeaddr_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

const (
	flannelKey   = "flannel.alpha.coreos.com/public-ip"
	etcdLeftOver = "etcd-n1 address-left-over manual static-pod"
)

func annotated(annotations checktest.Labels, addresses ...string) lab.Node {
	return lab.Node{Name: "n1", Internal: addresses, Annotations: annotations}
}

// etcd is a static pod whose status has the new address.
func etcd(edit func(*corev1.Pod, *corev1.Container)) lab.Pod {
	return lab.Pod{Name: "etcd-n1", Node: "n1", IPs: []string{newIP}, Mirror: true, Unlabelled: true,
		Edit: func(pod *corev1.Pod) { edit(pod, &pod.Spec.Containers[0]) }}
}

func TestFlannelsAnnotationIsLeftOverUntilItChanges(t *testing.T) {
	t.Parallel()
	s := examined(t, annotated(checktest.Labels{flannelKey: oldIP}, oldIP))
	s.move(newIP)
	finding := s.wantOpen(nodeLeftOver).Findings[0]
	s.WantText(finding.Message, flannelKey+" has "+oldIP, newIP)
	s.WantText(finding.Hint, "restart the flannel pod")
	checktest.WantEqual(t, "lists while it is open", s.ownLists(s.wantOpen(nodeLeftOver)), nil)

	s.annotate(flannelKey, newIP)
	s.wantClean()
}

func TestOnlyAWholeAddressThatTheNodeLostIsLeftOver(t *testing.T) {
	t.Parallel()
	node := annotated(checktest.Labels{
		flannelKey:                         "192.168.5.1",
		"example.com/longer":               "10.0.0.11,110.0.0.1",
		"example.com/virtual":              "10.0.0.100",
		corev1.LastAppliedConfigAnnotation: `{"ip":"10.0.0.1"}`,
	}, oldIP, "fd00::1")
	s := examined(t, node)
	s.move(oldIP, "10.0.0.100", "fd00::1")
	s.wantClean()
	s.move(newIP, "fd00::2")
	s.wantClean()

	s.annotate("example.com/url", "https://user:hunter2@[FD00:0:0::1]:6443/")
	s.annotate("example.com/json", `{"ipv4":"10.0.0.1/24"}`)
	s.EditNode("n1", func(n *corev1.Node) { n.Labels = checktest.Labels{"ip": oldIP} })
	result := s.wantOpen(nodeLeftOver)
	s.WantText(result.Findings[0].Message, "label ip has 10.0.0.1", "example.com/json has 10.0.0.1", "example.com/url has fd00::1")
	checktest.WantEqual(t, "shows the value", strings.Contains(result.Stdout+result.Stderr, "hunter2"), false)
}

func TestKeysThatMustAgreeWithTheStatusNeedNoMove(t *testing.T) {
	t.Parallel()
	s := newScene(t, lab.Node{Name: "n1", Internal: []string{oldIP, "fd00::1"}, External: []string{"192.0.2.1"}})
	for _, key := range []string{"k3s.io/internal-ip", "rke2.io/internal-ip", "alpha.kubernetes.io/provided-node-ip"} {
		s.annotate(key, newIP+",fd00::1")
		s.WantText(s.wantOpen(nodeLeftOver).Findings[0].Message, key+" has "+newIP)
		s.annotate(key, oldIP+",fd00:0::1")
	}
	for _, harmless := range []string{"0.0.0.0", "::", "192.0.2.1", "", "soon"} {
		s.annotate("alpha.kubernetes.io/provided-node-ip", harmless)
		s.wantClean()
	}
}

func TestEachFieldOfAStaticPodCanBeLeftOver(t *testing.T) {
	t.Parallel()
	s := examined(t, checktest.NodeAt("n1", oldIP))
	s.move(newIP)
	s.Add(etcd(func(pod *corev1.Pod, c *corev1.Container) {
		pod.Annotations["kubeadm.kubernetes.io/etcd.advertise-client-urls"] = "https://10.0.0.1:2379"
		c.Command = []string{"etcd", "--initial-advertise-peer-urls=https://10.0.0.1:2380"}
		c.Args = []string{"--peer", "root:hunter2@10.0.0.1"}
		c.Env = []corev1.EnvVar{{Name: "BACKUP", Value: "s3://hunter2@10.0.0.1"}}
	}))
	result := s.wantOpen(etcdLeftOver)
	s.WantText(result.Findings[0].Message, "etcd.advertise-client-urls has", "flag --initial-advertise-peer-urls has", "args[1] has", "variable BACKUP has")
	s.WantText(result.Findings[0].Hint, "manifest", "kubeadm")
	checktest.WantEqual(t, "shows a value", strings.Contains(fmt.Sprint(result.Stdout, result.Stderr, s.LedgerData()), "hunter2"), false)

	s.deletePod("etcd-n1")
	s.Add(etcd(func(_ *corev1.Pod, c *corev1.Container) {
		const members = "n1=https://10.0.0.1:2380"
		c.Command = []string{"etcd", "--initial-cluster=" + members, "--initial-cluster", members}
		c.Args = []string{"exec etcd --name n1 --initial-cluster '" + members + "' --debug"}
		c.Env = []corev1.EnvVar{{Name: "ETCD_INITIAL_CLUSTER", Value: members}}
	}))
	s.wantClean()
}

func TestADismissalCoversOneHolderAndOneAddress(t *testing.T) {
	t.Parallel()
	s := examined(t, lab.Node{Name: "n1", Internal: []string{oldIP}, Labels: checktest.Labels{corev1.LabelHostname: oldIP}})
	s.move(newIP)
	s.Add(etcd(func(_ *corev1.Pod, c *corev1.Container) { c.Args = []string{"--peers=10.0.0.1,10.0.0.2"} }))
	for _, finding := range s.wantOpen(nodeLeftOver, etcdLeftOver).Findings {
		s.dismiss(finding)
	}
	s.wantClean()
	s.wantQuiet()

	s.annotate(flannelKey, oldIP)
	s.dismiss(s.wantOpen(nodeLeftOver).Findings[0])
	s.wantClean()

	s.move("10.0.0.3")
	s.Must(s.StartKubelet(lab.Behaviour{}).Restart(s.Context(), "n1", lab.Restart{HealPodIPs: true}))
	s.annotate(flannelKey, newIP)
	s.wantOpen(nodeLeftOver, etcdLeftOver)
	s.annotate("nodemend.io/skip", "true")
	s.wantClean()
}
