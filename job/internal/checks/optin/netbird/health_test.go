package netbird_test

import (
	"fmt"
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// oneTarget is a patch that gives a service this target on store, with more fields.
func oneTarget(fields string) string {
	return fmt.Sprintf(`{"targets": [{"target_id": "id-store", "target_type": "host", "protocol": "http", "port": 8080, %s}]}`, fields)
}

func TestNetbirdIsCleanOnlyIfTheServiceCanServe(t *testing.T) {
	t.Parallel()
	const down = "web proxy-down manual invalid"
	s := publishedScene(t)
	for _, test := range []struct {
		edit, finding, says string
		status              report.Status
	}{
		{`{"terminated": true}`, down, "terminated", report.StatusAttention},
		{`{"meta": {"status": "certificate_failed"}}`, down, "DNS record", report.StatusAttention},
		{`{"meta": {"status": "tunnel_not_created"}}`, down, "tunnel_not_created", report.StatusAttention},
		{`{"meta": {"status": "error"}}`, down, "error", report.StatusAttention},
		{`{"meta": {"status": "certificate_pending"}}`, "web proxy-down deferred waiting", "certificate", report.StatusPending},
		{`{"enabled": false}`, disabled, "is disabled", report.StatusAttention},
		{oneTarget(`"enabled": false`), disabled, "the target for /", report.StatusAttention},
	} {
		s.editProxy(test.edit)
		s.WantText(s.wantHeld(test.status, test.finding).Stdout, test.says)
		s.editProxy(`{"terminated": false, "enabled": true, "meta": {"status": "active"}}`)
	}
	s.editProxy(oneTarget(`"enabled": true`))
	s.wantHeld(report.StatusClean)
}

func TestNetbirdPutsBackALostPathRewrite(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.setRoute("web", host, "{matches: [{path: {value: /api}}], backendRefs: [{name: store, port: 8080}]}")
	s.editProxy(oneTarget(`"enabled": true, "path": "/api"`))
	s.mend("GET GET PUT", retargeted)
	s.wantProxies(host + " /api=id-store:8080 preserve")
}

func TestNetbirdShowsWhyAPutWasRefusedWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.editProxy(oneTarget(`"enabled": true, "options": {"custom_headers": {"Host": "Open\tSesame"}}`))
	s.changePort()
	r := s.Run().Want(report.StatusFailed, "web proxy-drift failed UnprocessableEntity")
	s.WantText(r.Findings[0].Message, `custom header host cannot be set to "***"`)
}

func TestNetbirdReportsAServiceThatWasGivenAnotherDomain(t *testing.T) {
	t.Parallel()
	const renamed = "web proxy-renamed manual not-ours"
	s := publishedScene(t)
	id := s.onlyProxy().ID
	s.editProxy(`{"domain": "b.example.com"}`)
	s.WantText(s.wantHeld(report.StatusAttention, renamed).Stdout, id, host, "b.example.com")

	s.setRoute("web", "b.example.com", toStore)
	s.wantHeld(report.StatusClean)

	s.editProxy(`{"domain": "c.example.com"}`)
	s.remove(routes + "web")
	s.Run().Want(report.StatusAttention, renamed, reowned, released)
	s.wantHeld(report.StatusAttention, renamed)
	checktest.WantEqual(t, "id", s.onlyProxy().ID, id)

	s.api.Remove(id)
	s.mend("GET", deleted)
}
