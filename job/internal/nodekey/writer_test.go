package nodekey_test

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

func TestKind(t *testing.T) {
	for want, names := range map[nodekey.Kind][]nodekey.Writer{
		nodekey.Tool: {
			"kubectl", "kubectl.exe", "kubectl-label", "kubectl-client-side-apply", "kubectl1.31.2", "oc", "oc.exe", "kustomize-controller",
			"helm-controller", "argocd-controller", "helm", "Terraform", "HashiCorp", "terraform-provider-kubectl_v1.14.0",
			"pulumi-kubernetes-4f1a9c2e", "OpenAPI-Generator", "rancher", "agent", "fleetagent", "k9s.exe", "node-fetch", "Freelens", "Mozilla",
			"curl", "python-requests", "Python-urllib", "Go-http-client", "Headlamp 0.37.0 (linux", "Faraday v2.9.0", nodekey.OnRequest,
		},
		nodekey.Undecided: {
			"", "unknown", "before-first-apply", "deploy@pi-1", "kubeadm", "kube-controller-manager", nodekey.Self,
		},
		nodekey.Registration: {
			"kubelet", "kubelet.exe", "k3s", "k3s-arm64", "k3s-supervisor@pi-1", "k3s-cloud-controller-manager", "rke2", "rke2-supervisor@a.example",
		},
		nodekey.Agent: {"cloud-controller-manager", "hcloud-cloud-controller-manager", "cloud-node-manager.exe", "nfd-master", "gpu-feature-discovery"},
		nodekey.Program: {
			"acme-driver-operator", "manager", "octavia-controller", "ocs-operator", "helmet", "kubectlish", "curler", "fluxion", "cilium-agent",
			"node-problem-detector", "deployer", "kubelet-csr-approver", "nodemender", "ansible-operator", "gpu-operator", "acme@kubectl",
		},
	} {
		for _, name := range names {
			var got nodekey.Kind
			allocations := testing.AllocsPerRun(2, func() { got = name.Kind() })
			if got != want || allocations > 0 {
				t.Errorf("%q is of kind %d with %v allocations, want %d with none", name, got, allocations, want)
			}
		}
	}
}

func TestNamed(t *testing.T) {
	almostFull := strings.Repeat("a", nodekey.MaxWriterBytes-1)
	for manager, want := range map[string]string{
		"": "", "Faraday v2.9": "Faraday v2.9", "opérateur": "opérateur", "a\n\x1bb\xffc": "a?b?c",
		almostFull + "b": almostFull + "b", almostFull + "bc": almostFull + "b", almostFull + "é": almostFull,
	} {
		if got := nodekey.WriterNamed(manager); string(got) != want {
			t.Errorf("WriterNamed(%q) = %q, want %q", manager, got, want)
		}
	}
}
