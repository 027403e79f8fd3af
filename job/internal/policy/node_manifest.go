package policy

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// nodesName is the name of the policy that Node manifests become, whatever their files are called.
const nodesName = "nodes"

// The fields of a Node. Most are not used, but to know them all is to notice a mistyped one.
var (
	nodeFields         = []string{"apiVersion", "kind", "metadata", "spec", "status"}
	nodeMetadataFields = []string{
		"name", "labels", "annotations", "namespace", "generateName", "uid", "resourceVersion", "generation", "selfLink",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences", "finalizers", "managedFields",
	}
	nodeSpecFields  = []string{"taints", "unschedulable", "podCIDR", "podCIDRs", "providerID", "configSource", "externalID"}
	nodeTaintFields = slices.Concat(taintFields, []string{"timeAdded"})
)

// toolKeys speak to the tool that applies a manifest, or are its own notes. They say nothing of the node.
var toolKeys = glob.List{
	"kubectl.kubernetes.io/last-applied-configuration", "config.kubernetes.io/*", "*.config.kubernetes.io/*", "config.k8s.io/*",
	"fluxcd.io/*", "*.fluxcd.io/*", "argocd.argoproj.io/*", "helm.sh/*", "meta.helm.sh/*", "kapp.k14s.io/*",
}

// withoutLists puts each list's items in its place.
func withoutLists(documents []fileValue) (flat []fileValue) {
	for _, root := range documents {
		kind, items := textOf(fieldOf(root, "kind")), fieldOf(root, "items")
		if (kind == "List" || kind == "NodeList") && !items.IsAbsent() {
			flat = append(flat, items.Items()...)
		} else {
			flat = append(flat, root)
		}
	}
	return flat
}

// isNode leaves out other projects' kinds of that name, such as Longhorn's.
func isNode(fields fileMapping) bool {
	return textOf(fields.Get("kind")) == "Node" && !strings.Contains(textOf(fields.Get("apiVersion")), "/")
}

// parseNode makes a policy of one rule, which [mergeNodes] joins with the others.
func parseNode(root fileValue) (draft, error) {
	rule := &Rule{Policy: nodesName}
	err := root.ReadFields(nodeFields, func(fields fileMapping) error {
		return errors.Join(
			expectText(fields, "apiVersion", "v1"),
			fields.Get("metadata").ReadOptionalFields(nodeMetadataFields, rule.readNodeName, rule.readNodeKeys),
			fields.Get("spec").ReadOptionalFields(nodeSpecFields, rule.readNodeSpec),
		)
	})
	rule.Values.sort()
	policy := draft{Policy: Policy{Name: nodesName, Captured: true}}
	policy.isNode = true
	if rule.hasTarget() {
		policy.addRule(rule, root.Line())
	}
	return policy, err
}

func (r *Rule) readNodeName(metadata fileMapping) error {
	value := metadata.Get("name")
	name, err := value.Text()
	if err != nil {
		return err
	}
	if !isNodeName(name) {
		return value.Errorf("%.80q is not the name of a node; for a glob, write a Policy", name)
	}
	r.Name = name
	r.Nodes = glob.List{glob.Pattern(name)}
	return nil
}

func (r *Rule) readNodeKeys(metadata fileMapping) error {
	add := func(key nodekey.Key, value string) error {
		if toolKeys.Match(key.Name) {
			return nil
		}
		return r.capture(key, value)
	}
	return errors.Join(captureAll(metadata.Get("labels"), nodekey.Label, add), captureAll(metadata.Get("annotations"), nodekey.Annotation, add))
}

func (r *Rule) readNodeSpec(spec fileMapping) error {
	cordoned, err := spec.Get("unschedulable").BoolOr(false)
	if cordoned {
		r.Values.add(nodekey.Cordon, nodekey.Cordoned)
	}
	return errors.Join(r.captureTaints(spec.Get("taints"), nodeTaintFields), err)
}

// mergeNodes makes one policy of all the Node manifests.
func mergeNodes(drafts []draft) (merged []draft, err error) {
	var errs errorList
	nodes := draft{Policy: Policy{Name: nodesName, Captured: true}}
	byName := map[string]place{}
	for _, policy := range drafts {
		if !policy.isNode {
			merged = append(merged, policy)
			continue
		}
		for i, rule := range policy.Rules {
			at := policy.places[i]
			if first, taken := byName[rule.Name]; taken {
				errs.Add(at.errorf("duplicate Node %q, first at %s; put its keys into one manifest", rule.Name, first))
				continue
			}
			byName[rule.Name] = at
			nodes.Rules = append(nodes.Rules, rule)
		}
	}
	if len(nodes.Rules) == 0 {
		return merged, errs.Err()
	}
	first := byName[nodes.Rules[0].Name]
	nodes.Source = first.file
	nodes.line = first.line
	if last := byName[nodes.Rules[len(nodes.Rules)-1].Name]; last.file != first.file {
		nodes.Source = filepath.Dir(first.file)
	}
	// Sorted, so that the names of the files stay out of the digest.
	slices.SortFunc(nodes.Rules, func(a, b *Rule) int { return strings.Compare(a.Name, b.Name) })
	for _, rule := range nodes.Rules {
		nodes.places = append(nodes.places, byName[rule.Name])
	}
	// It goes first, so that a Policy of the same name is the one that is told to change.
	return slices.Insert(merged, 0, nodes), errs.Err()
}
