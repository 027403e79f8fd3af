package job

import (
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestK3kSecurityLevels(t *testing.T) {
	s := k3kNewScene(t, "podSecurityAdmissionLevel: privileged")
	s.mend(k3kCreated, k3kLabelled)
	s.wantSecurity("enforce=privileged", "enforce-version=latest")

	s.merge(k3kTeamA, `{"metadata":{"labels":{"`+k3kSecurity+`enforce":"baseline"}}}`)
	s.mend(k3kLabelled)
	s.wantSecurity("enforce=privileged", "enforce-version=latest")

	for _, level := range []string{"baseline", "restricted"} {
		s.setPolicy("gold", "podSecurityAdmissionLevel: "+level)
		s.mend(k3kLabelled)
		s.wantSecurity(k3kLevel(level)...)
	}
	s.setPolicy("gold", "")
	s.mend(k3kLabelled)
	s.wantSecurity()
}

func TestK3kGivesBackAnAdministratorsLabels(t *testing.T) {
	s := k3kNewScene(t, "")
	s.merge(k3kTeamA, `{"metadata":{"labels":{"`+k3kSecurity+`enforce":"restricted","`+k3kSecurity+`audit":"baseline"}}}`)
	s.mend(k3kCreated, k3kLabelled)
	s.wantSecurity("enforce=restricted", "audit=baseline")

	s.setPolicy("gold", "podSecurityAdmissionLevel: baseline")
	s.mend(k3kLabelled)
	s.wantSecurity(append(k3kLevel("baseline"), "audit=baseline")...)

	s.unbind()
	s.mend(k3kDeleted, k3kReleased)
	s.wantSecurity("enforce=restricted", "audit=baseline")

	s.bind("team-a", "gold")
	s.mend(k3kCreated, k3kLabelled)
	s.merge(k3kTeamA, `{"metadata":{"labels":{"`+k3kBinding+`":"","`+k3kSecurity+`warn":"privileged"}}}`)
	s.mend(k3kDeleted, k3kReleased)
	s.wantSecurity("enforce=restricted", "audit=baseline", "warn=privileged")
}

func TestK3kRebindsAndUnbinds(t *testing.T) {
	const silver, silverGone = "k3k-silver child-missing fixed", "k3k-silver child-left-over fixed"
	s := k3kNewScene(t, k3kEverything)
	s.addCluster("c1", "")
	s.mend(k3kCreated, k3kCreated, k3kCreated, k3kLabelled, k3kStatusKept)

	s.setPolicy("silver", "quota: {hard: {cpu: 1}}, podSecurityAdmissionLevel: restricted")
	s.bind("team-a", "silver")
	rebound := s.mend(silver, silver, k3kDeleted, k3kDeleted, k3kDeleted, k3kLabelled, k3kStatusKept)
	for _, resource := range []string{"networkpolicies", "resourcequotas"} {
		wantEqual(t, "writes to "+resource, k3kVerbs(rebound.requests.On(resource)), []lab.Verb{lab.Create, lab.Delete})
	}
	s.wantChildren("NetworkPolicy k3k-silver", "ResourceQuota k3k-silver")
	s.wantField(k3kClusters+"c1", "status.policy.name", `"silver"`)

	s.unbind()
	s.mend(silverGone, silverGone, k3kStatusKept, k3kReleased)
	s.wantUnbound()
	s.wantField(k3kClusters+"c1", "status.policy", "null")
}

func TestK3kCleansUpAfterADeletedPolicy(t *testing.T) {
	const missing = "team-b policy-missing manual invalid"
	s := k3kNewScene(t, k3kEverything)
	s.mend(k3kCreated, k3kCreated, k3kCreated, k3kLabelled)
	s.remove(k3kPolicies + "gold")
	s.bind("team-b", "not-yet")
	s.run().want(report.StatusAttention, k3kDeleted, k3kDeleted, k3kDeleted, k3kReleased, missing)
	s.wantIdle(report.StatusAttention, missing)
	s.wantUnbound()
	s.wantField("/api/v1/namespaces/team-b", "metadata.labels", `{"kubernetes.io/metadata.name":"team-b","policy.k3k.io/policy-name":"not-yet"}`)
}

// What k3k applied has no record, so its children are the only proof that the binding was in force.
func TestK3kFinishesACleanUpThatWasCutShort(t *testing.T) {
	const stuck = "gold policy-stuck manual unsupported"
	s := k3kNewScene(t, "")
	s.mend(k3kCreated, k3kLabelled)
	s.merge(k3kTeamA, `{"metadata":{"annotations":{"`+k3kRecord+`":null}}}`)
	s.merge(k3kPolicies+"gold", `{"metadata":{"finalizers":["policy.k3k.io/finalizer"]}}`)
	s.remove(k3kPolicies + "gold")

	s.intercept(on(http.MethodDelete, "/k3k-gold", lab.LoseReply(nil)))
	s.run().want(report.StatusFailed, stuck, "k3k-gold child-left-over failed ServiceUnavailable", "team-a namespace-unbound failed ServiceUnavailable")
	s.wantChildren()

	s.run().want(report.StatusAttention, stuck, k3kReleased)
	s.wantIdle(report.StatusAttention, stuck)
	s.wantUnbound()
	s.wantField(k3kPolicies+"gold", "metadata.finalizers", `["policy.k3k.io/finalizer"]`)
}

func TestK3kReportsWhatAFixDidBeforeItStopped(t *testing.T) {
	s := k3kNewScene(t, "")
	s.bind("team-b", "gold")
	s.mend(k3kCreated, k3kLabelled, k3kCreated, "team-b namespace-drift fixed")
	s.remove(k3kPolicies + "gold")
	s.before(http.MethodPatch, "/namespaces/team-a", func() error {
		return s.patch(types.MergePatchType, k3kTeamA, `{"metadata":{"labels":{"a":"b"}}}`)
	})
	// The deletion has used up the budget, although its fix did not end well.
	r := s.run("--max-fixes=1").want(report.StatusPending, k3kDeleted, "team-a namespace-unbound deferred changed",
		"k3k-gold child-left-over deferred max-fixes", "team-b namespace-unbound deferred max-fixes")
	wantEqual(t, "Events", len(r.requests.Writes().On("events")), 1)
}
