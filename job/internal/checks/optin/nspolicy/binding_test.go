package nspolicy_test

import (
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestK3kSecurityLevels(t *testing.T) {
	t.Parallel()
	s := newScene(t, "podSecurityAdmissionLevel: privileged")
	s.mend(created, labelled)
	s.wantSecurity("enforce=privileged", "enforce-version=latest")

	s.merge(teamA, `{"metadata":{"labels":{"`+security+`enforce":"baseline"}}}`)
	s.mend(labelled)
	s.wantSecurity("enforce=privileged", "enforce-version=latest")

	for _, level := range []string{"baseline", "restricted"} {
		s.setPolicy("gold", "podSecurityAdmissionLevel: "+level)
		s.mend(labelled)
		s.wantSecurity(k3kLevel(level)...)
	}
	s.setPolicy("gold", "")
	s.mend(labelled)
	s.wantSecurity()
}

func TestK3kGivesBackAnAdministratorsLabels(t *testing.T) {
	t.Parallel()
	s := newScene(t, "")
	s.merge(teamA, `{"metadata":{"labels":{"`+security+`enforce":"restricted","`+security+`audit":"baseline"}}}`)
	s.mend(created, labelled)
	s.wantSecurity("enforce=restricted", "audit=baseline")

	s.setPolicy("gold", "podSecurityAdmissionLevel: baseline")
	s.mend(labelled)
	s.wantSecurity(append(k3kLevel("baseline"), "audit=baseline")...)

	s.unbind()
	s.mend(deleted, released)
	s.wantSecurity("enforce=restricted", "audit=baseline")

	s.bind("team-a", "gold")
	s.mend(created, labelled)
	s.merge(teamA, `{"metadata":{"labels":{"`+binding+`":"","`+security+`warn":"privileged"}}}`)
	s.mend(deleted, released)
	s.wantSecurity("enforce=restricted", "audit=baseline", "warn=privileged")
}

func TestK3kRebindsAndUnbinds(t *testing.T) {
	t.Parallel()
	const silver, silverGone = "k3k-silver child-missing fixed", "k3k-silver child-left-over fixed"
	s := newScene(t, everything)
	s.addCluster("c1", "")
	s.mend(created, created, created, labelled, statusKept)

	s.setPolicy("silver", "quota: {hard: {cpu: 1}}, podSecurityAdmissionLevel: restricted")
	s.bind("team-a", "silver")
	rebound := s.mend(silver, silver, deleted, deleted, deleted, labelled, statusKept)
	for _, resource := range []string{"networkpolicies", "resourcequotas"} {
		checktest.WantEqual(t, "writes to "+resource, k3kVerbs(rebound.Requests.On(resource)), []lab.Verb{lab.Create, lab.Delete})
	}
	s.wantChildren("NetworkPolicy k3k-silver", "ResourceQuota k3k-silver")
	s.wantField(clusters+"c1", "status.policy.name", `"silver"`)

	s.unbind()
	s.mend(silverGone, silverGone, statusKept, released)
	s.wantUnbound()
	s.wantField(clusters+"c1", "status.policy", "null")
}

func TestK3kCleansUpAfterADeletedPolicy(t *testing.T) {
	t.Parallel()
	const missing = "team-b policy-missing manual invalid"
	s := newScene(t, everything)
	s.mend(created, created, created, labelled)
	s.remove(policies + "gold")
	s.bind("team-b", "not-yet")
	s.Run().Want(report.StatusAttention, deleted, deleted, deleted, released, missing)
	s.wantIdle(report.StatusAttention, missing)
	s.wantUnbound()
	s.wantField("/api/v1/namespaces/team-b", "metadata.labels", `{"kubernetes.io/metadata.name":"team-b","policy.k3k.io/policy-name":"not-yet"}`)
}

// What k3k applied has no record, so its children are the only proof that the binding was in force.
func TestK3kFinishesACleanUpThatWasCutShort(t *testing.T) {
	t.Parallel()
	const stuck = "gold policy-stuck manual unsupported"
	s := newScene(t, "")
	s.mend(created, labelled)
	s.merge(teamA, `{"metadata":{"annotations":{"`+record+`":null}}}`)
	s.merge(policies+"gold", `{"metadata":{"finalizers":["policy.k3k.io/finalizer"]}}`)
	s.remove(policies + "gold")

	s.Intercept(checktest.On(http.MethodDelete, "/k3k-gold", lab.LoseReply(nil)))
	s.Run().Want(report.StatusFailed, stuck, "k3k-gold child-left-over failed ServiceUnavailable", "team-a namespace-unbound failed ServiceUnavailable")
	s.wantChildren()

	s.Run().Want(report.StatusAttention, stuck, released)
	s.wantIdle(report.StatusAttention, stuck)
	s.wantUnbound()
	s.wantField(policies+"gold", "metadata.finalizers", `["policy.k3k.io/finalizer"]`)
}

func TestK3kReportsWhatAFixDidBeforeItStopped(t *testing.T) {
	t.Parallel()
	s := newScene(t, "")
	s.bind("team-b", "gold")
	s.mend(created, labelled, created, "team-b namespace-drift fixed")
	s.remove(policies + "gold")
	s.Before(http.MethodPatch, "/namespaces/team-a", func() error {
		return s.patch(types.MergePatchType, teamA, `{"metadata":{"labels":{"a":"b"}}}`)
	})
	// The deletion has used up the budget, although its fix did not end well.
	r := s.Run("--max-fixes=1").Want(report.StatusPending, deleted, "team-a namespace-unbound deferred changed",
		"k3k-gold child-left-over deferred max-fixes", "team-b namespace-unbound deferred max-fixes")
	checktest.WantEqual(t, "Events", len(r.Requests.Writes().On("events")), 1)
}
