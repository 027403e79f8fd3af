package nspolicy_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func (s scene) installK3k() {
	s.Helper()
	s.apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller, namespace: default, labels: {app.kubernetes.io/name: k3k}}
spec:
  replicas: 0
  selector: {matchLabels: {app: k3k}}
  template:
    metadata: {labels: {app: k3k}}
    spec: {containers: [{name: k3k, image: k3k}]}`)
}

func (s scene) mergeAs(manager, path, patch string) {
	s.Helper()
	s.Must(s.Cluster.Admin.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(path).Param("fieldManager", manager).Body([]byte(patch)).Do(s.Context()).Error())
}

// handedOverScene has a child and the labels of the level baseline as that manager leaves them, without nodemend's record.
func handedOverScene(t *testing.T, manager string) scene {
	t.Helper()
	s := newScene(t, "", nodeWithRange)
	s.mend(created, labelled)
	s.setPolicy("gold", "podSecurityAdmissionLevel: baseline")
	var labels []string
	for _, label := range k3kLevel("baseline") {
		key, value, _ := strings.Cut(label, "=")
		labels = append(labels, fmt.Sprintf("%q: %q", security+key, value))
	}
	s.mergeAs(manager, teamA, `{"metadata": {"annotations": null, "labels": {`+strings.Join(labels, ",")+`}}}`)
	s.mergeAs(manager, networks+"k3k-gold", `{"metadata": {"annotations": {"a": "b"}}}`)
	return s
}

func TestK3ksLabelsGoWithTheirLevelOrPolicy(t *testing.T) {
	t.Parallel()
	changes := map[string]func(scene){
		"the level is removed": func(s scene) { s.setPolicy("gold", "") },
		"the level changes, and is then removed": func(s scene) {
			s.setPolicy("gold", "podSecurityAdmissionLevel: restricted")
			s.mend(labelled)
			s.setPolicy("gold", "")
		},
		"the policy is deleted after a run": func(s scene) {
			s.mend(labelled)
			s.remove(policies + "gold")
		},
		"it is unbound": scene.unbind,
	}
	for _, manager := range []string{"k3k", "velero-server"} {
		for name, change := range changes {
			t.Run(manager+"/"+name, func(t *testing.T) {
				t.Parallel()
				s := handedOverScene(t, manager)
				change(s)
				checktest.WantEqual(t, "status", s.Run().Status, report.StatusRepaired)
				s.wantIdle(report.StatusClean)
				s.wantSecurity()
			})
		}
	}
}

func TestK3kHandOverKeepsAPersonsLabels(t *testing.T) {
	t.Parallel()
	s := handedOverScene(t, "k3k")
	s.merge(teamA, `{"metadata":{"labels":{"`+security+`enforce":"restricted"}}}`)
	s.mend(labelled)
	s.wantSecurity(k3kLevel("baseline")...)
	s.setPolicy("gold", "")
	s.mend(labelled)
	s.wantSecurity("enforce=restricted")
}

func TestK3kHandOverKeepsALevelThatOnlyAPersonSet(t *testing.T) {
	t.Parallel()
	s := handedOverScene(t, "kubectl-label")
	s.setPolicy("gold", "")
	s.mend(labelled)
	s.wantSecurity(k3kLevel("baseline")...)
}

func TestBesideK3kOnlyAHoleInTheRangesIsDrift(t *testing.T) {
	t.Parallel()
	s := handedOverScene(t, "k3k")
	s.installK3k()
	s.Must(s.patch(types.JSONPatchType, networks+"k3k-gold", `[{"op": "replace", "path": "/spec/egress/0/to/0/ipBlock/except", "value": ["10.42.0.0/16"]}]`))
	s.Add(lab.Node{Name: "n2", PodCIDRs: []string{"10.42.1.0/24", "fd00:42::/64"}})
	s.wantHeld(report.StatusClean)

	s.Add(lab.Node{Name: "n3", PodCIDRs: []string{"10.43.0.0/24"}})
	s.WantText(s.wantHeld(report.StatusAttention, "k3k-gold child-drift manual other-controller").Findings[0].Hint, "CLUSTER_CIDRS", "--cluster-cidr")
}

func TestK3kFieldThatTheCRDDropsIsNotPatchedAgain(t *testing.T) {
	t.Parallel()
	const dropped = "c1 cluster-status-drift manual unsupported"
	s := newScene(t, "")
	s.addCluster("c1", "")
	s.mend(created, labelled, statusKept)
	s.extendCRD(policyCRD, "spec", policyText("gold", "hostUsers: false"), "hostUsers")
	s.awaitPublished("priorityClass")
	s.WantText(s.wantHeld(report.StatusAttention, dropped).Stdout, "hostUsers")
	s.wantIdle(report.StatusAttention, dropped)

	s.setPolicy("gold", "hostUsers: false, defaultPriorityClass: low")
	s.Run().Want(report.StatusAttention, dropped)
	s.wantField(clusters+"c1", "status.policy.priorityClass", `"low"`)
	s.wantHeld(report.StatusAttention, dropped)

	s.installK3k()
	s.wantHeld(report.StatusClean)
}

// awaitPublished waits until the server's OpenAPI document has the field.
func (s scene) awaitPublished(field string) {
	s.Helper()
	s.Must(lab.WaitFor(s.Context(), "the schema with "+field, func(ctx context.Context) (bool, error) {
		text, err := s.Cluster.Admin.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis/k3k.io/v1beta1").SetHeader("Accept", "application/json").DoRaw(ctx)
		return err == nil && strings.Contains(string(text), `"`+field+`":`), nil
	}))
}
