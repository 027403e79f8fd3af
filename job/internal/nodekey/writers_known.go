package nodekey

import "github.com/nodemend/nodemend/job/internal/glob"

// known lists the writers that are not a [Program]. A client that names no field manager
// gets its user agent up to the first "/", which for client-go is the name of its binary.
// A whole name comes before any pattern.
var known = map[Kind]glob.List{
	Undecided: {
		// nobody
		"", "unknown", "before-first-apply", "ancient-changes",
		// the control plane, and what applies k3s's folder of manifests
		"deploy", "kubeadm", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy",
		glob.Pattern(Self),
	},
	Registration: {glob.Pattern(Kubelet), "hyperkube", "kubelite", "k3s", "k3s-*", "rke2", "rke2-*", "k0s", "microshift"},
	Tool: {
		// Each command of kubectl has a name of its own, and version managers rename the binary.
		"kubectl", "kubectl-*", "kubectl.*", "kubectl_*", "kubectl1.*", "oc", glob.Pattern(OnRequest),
		// GitOps and packages
		"flux", "kustomize-controller", "helm-controller", "argocd", "argocd-controller", "argocd-application-controller", "argocd-server",
		"helm", "kapp", "kluctl",
		// Terraform and OpenTofu share providers, whose user agent starts with HashiCorp.
		"Terraform*", "terraform", "terraform-provider-*", "HashiCorp",
		"pulumi-kubernetes*", "pulumi-resource-kubernetes",
		// Ansible uses the generated Python client.
		"OpenAPI-Generator", "Swagger-Codegen", "ansible", "ansible-httpget",
		// Rancher's pages write through its server. A downstream cluster runs that server inside the binary "agent"
		// (pkg/agent/rancher and package/run.sh in rancher/rancher), so a person's edits there carry that name.
		"rancher", "agent", "fleetagent",
		// Consoles. Lens and its older forks are node-fetch, and browsers and PowerShell are Mozilla.
		// Headlamp has its version before the first "/", as in "Headlamp 0.37.0 (linux".
		"k9s", "node-fetch", "Freelens", "Headlamp *", "dashboard", "portainer", "Mozilla",
		// what people and plug-ins give as a field manager when they mean one of those tools
		"Ansible", "Flux", "Helm", "Rancher", "Lens", "lens", "OpenLens", "Headlamp", "OpenTofu", "tofu", "pulumi",
		// a script's HTTP library
		"curl", "Wget", "HTTPie", "PostmanRuntime", "Go-http-client",
		"Python", "Python-urllib", "python-urllib3", "python-requests", "python-httpx",
		"node", "undici", "axios", "Deno", "Bun", "Ruby", "rest-client", "Faraday v*", "libwww-perl",
		"okhttp", "Java", "Java-http-client", "Apache-HttpClient",
	},
	Agent: {
		// clouds
		"*cloud-controller-manager*", "*cloud-node-manager", "gcp-controller-manager",
		// discovery
		"nfd-master", "nfd-worker", "node-feature-discovery", "gpu-feature-discovery",
	},
}

type family struct {
	pattern glob.Pattern
	kind    Kind
}

var kindsByName, families = indexWriters()

func indexWriters() (byName map[string]Kind, patterns []family) {
	byName = map[string]Kind{}
	for _, kind := range []Kind{Undecided, Registration, Tool, Agent} {
		for _, pattern := range known[kind] {
			if pattern.IsLiteral() {
				byName[string(pattern)] = kind
			} else {
				patterns = append(patterns, family{pattern, kind})
			}
		}
	}
	return byName, patterns
}
