package policy_test

import "testing"

const (
	restricted = "node-restriction.kubernetes.io/"
	grant      = ", labels: {" + restricted + "pci: granted}"
	noGrant    = "cannot be granted by a selector on pool"
)

func TestUnsafeRules(t *testing.T) {
	wantRefusals(t, []refusal{
		{"hostname", withRules("nodes: a, labels: {kubernetes.io/hostname: a}"), 5, "may not set label kubernetes.io/hostname"},
		{"beta arch", withRules("nodes: a, labels: {beta.kubernetes.io/arch: a}"), 5, "the kubelet sets it"},
		{"os", withRules("nodes: a, labels: {kubernetes.io/os: a}"), 5, "the kubelet sets it"},
		{"arch", withRules("nodes: a, annotations: {kubernetes.io/arch: a}"), 5, "the kubelet sets it"},
		{"lifecycle", withRules(`nodes: a, taints: "node.kubernetes.io/unreachable:NoExecute"`), 5, "may not set taint"},
		{"lifecycle subdomain", withRules(`nodes: a, taints: "x.node.kubernetes.io/a:NoExecute"`), 5, "may not set taint"},
		{"cloud", withRules(`nodes: a, taints: "node.cloudprovider.kubernetes.io/shutdown:NoSchedule"`), 5, "may not set taint"},
		{"pending", withRules(`nodes: a, taints: "nodemend.io/pending:NoSchedule"`), 5, "nodemend removes it"},
		{"removes the hostname", withRules(`nodes: a, exclusive: kubernetes.io/hostname`), 5, "may not remove kubernetes.io/hostname: the kubelet sets it"},
		{"removes a condition", withRules(`nodes: a, exclusive: node.kubernetes.io/not-ready`), 5, "as the node's state changes"},
		{"removes our own", withRules(`nodes: a, exclusive: nodemend.io/skip`), 5, "it steers nodemend itself"},
		{"selects on a system key that it names", withRules(`selector: k3s.io/a, exclusive: k3s.io/a`), 5, "could flap"},

		{"restricted label", withRules("selector: pool=a" + grant), 5, noGrant},
		{"restricted subdomain", withRules("selector: pool=a, labels: {x." + restricted + "a: b}"), 5, noGrant},
		{"control plane", withRules(`selector: pool=a, labels: {node-role.kubernetes.io/control-plane: ""}`), 5, noGrant},
		{"master", withRules(`selector: "!pool", labels: {node-role.kubernetes.io/master: ""}`), 5, noGrant},
		{"partly restricted selector", withRules(`selector: "` + restricted + `a,pool"` + grant), 5, noGrant},
		{"every node", withRules(`nodes: "*", selector: pool=a` + grant), 5, noGrant},
		{"every node in disguise", withRules(`nodes: [a, "?*"], selector: pool=a` + grant), 5, noGrant},

		{"selects on what it removes", withRules(`selector: a.io/b, exclusive: "a.io/*"`), 5, `label a.io/b, which rule "#1" can remove`},
		{"selects on what a later rule removes", withRules(`selector: "!a"`, "selector: b, exclusive: a"), 5, `rule "#2" can remove`},
		{"selects on a zone, which may be a person's", withRules(`selector: topology.kubernetes.io/zone, exclusive: "*"`), 5, "could flap"},
		{"selects on an included key", withRules(`selector: k3s.io/a, exclusive: "*"`) + `remember: {include: "k3s.io/*"}`, 5, "could flap"},
		{"selects on its own label", withRules(`selector: "!a", labels: {a: b}`), 5, "could flap"},
		{"selects on a later rule's label", withRules("selector: a=b", "nodes: n, selector: c, labels: {a: b}"), 5, `rule "#1" selects on label a, which rule "#2" sets`},
	})
}

func TestSafeRules(t *testing.T) {
	for name, rules := range map[string][]string{
		"granted by name":                    {"nodes: a" + grant},
		"granted to every node":              {`nodes: "*"` + grant},
		"granted to some of a glob":          {"nodes: pci-*, selector: pool=a" + grant},
		"granted by restricted keys":         {"selector: " + restricted + "a=b" + grant},
		"an ordinary role":                   {`selector: pool=a, labels: {node-role.kubernetes.io/gpu: ""}`},
		"the control plane's taint":          {`selector: pool=a, taints: "node-role.kubernetes.io/control-plane:NoSchedule"`},
		"a look-alike domain":                {`nodes: a, taints: "mynode.kubernetes.io/a:NoSchedule"`},
		"a lifecycle domain's label":         {"nodes: a, labels: {node.kubernetes.io/instance-type: big}"},
		"selects on a label by name":         {"selector: a=b, labels: {c: d}", "nodes: n, labels: {a: b}"},
		"selects on a system key":            {`selector: k3s.io/a, exclusive: "*", labels: {a: b}`},
		"selects on a reserved key":          {`selector: nodemend.io/skip, exclusive: "*", labels: {a: b}`},
		"selects outside exclusive":          {`selector: pool, exclusive: "a.io/*", labels: {a: b}`},
		"selects on what names remove":       {"selector: a=b, labels: {c: d}", `nodes: "*", exclusive: a`},
		"removes a lifecycle domain's label": {`nodes: a, labels: {a: b}, exclusive: [node.kubernetes.io/exclude-disruption, "nodemend.io/*"]`},
		"a taint named as selected":          {`selector: a=b, taints: "a=b:NoSchedule"`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := load(t, withRules(rules...)).Policies[0].Rules[0].Values; len(got) != 1 {
				t.Errorf("got %v, want one key", got)
			}
		})
	}
}
