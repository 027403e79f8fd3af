package job

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestNetbirdRefusedPost(t *testing.T) {
	const waits = "web proxy-missing deferred waiting"
	for _, test := range []struct {
		code          int
		status        report.Status
		first, second string
	}{
		{http.StatusConflict, report.StatusAttention, "manual not-ours", netbirdPublished},
		{http.StatusPreconditionFailed, report.StatusAttention, "manual invalid", netbirdPublished},
		{http.StatusUnprocessableEntity, report.StatusFailed, "failed UnprocessableEntity", netbirdPublished},
		{http.StatusTooManyRequests, report.StatusFailed, "failed TooManyRequests", waits},
		{http.StatusBadGateway, report.StatusFailed, "failed BadGateway", waits},
		{http.StatusForbidden, report.StatusFailed, "failed Forbidden", waits},
	} {
		t.Run(http.StatusText(test.code), func(t *testing.T) {
			s := netbirdReadyScene(t, "b.example.com")
			var refused atomic.Bool
			s.use(on(http.MethodPost, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if refused.Swap(true) {
					next.ServeHTTP(w, r)
				} else {
					netbirdRefuse(test.code)(w, r, next)
				}
			}))
			s.run().want(test.status, "web proxy-missing "+test.first, test.second)
			if test.second == waits {
				s.wantSent("GET POST")
			}
			wantEqual(t, "next status", s.run().Status, report.StatusRepaired)
			s.wantProxies(netbirdLive, "b.example.com /=id-store:8080")
		})
	}
}

func TestNetbirdFailedListIsNotAnEmptyOne(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.remove(netbirdRoutes + "web")
	wantFailedRead := func(methods string) {
		t.Helper()
		r := s.run().want(report.StatusFailed).wantExit(ExitFailed)
		wantEqual(t, "errors", len(r.Errors), 1)
		s.wantWrites(r)
		s.wantSent(methods)
		s.wantText(s.ledger(), `"id":"`+s.onlyProxy().ID+`"`)
	}
	for _, fault := range []lab.Fault{
		netbirdRefuse(http.StatusInternalServerError), netbirdRefuse(http.StatusNotFound), lab.AnswerHTML,
		netbirdAnswer(http.StatusOK, "null"), netbirdAnswer(http.StatusOK, "{}"), netbirdAnswer(http.StatusOK, "[{}]"), netbirdAnswer(http.StatusOK, ""),
		netbirdAnswer(http.StatusBadRequest, `{"message": "cannot parse `+s.api.Token+`"}`),
	} {
		s.use(on(http.MethodGet, "", fault))
		wantFailedRead("GET")
	}
	s.use(nil)
	s.intercept(on(http.MethodGet, "/httproutes", lab.Refuse(http.StatusForbidden)))
	wantFailedRead("")
}

func TestNetbirdNeedsItsURLAndToken(t *testing.T) {
	s := netbirdNewScene(t)
	common := s.flags[:len(s.flags)-2]
	for missing, given := range map[string]string{"NETBIRD_URL": "--netbird-token=" + s.api.Token, "NETBIRD_TOKEN": "--netbird-url=" + s.api.URL} {
		s.flags = append(slices.Clone(common), given)
		r := s.run().wantExit(2).wantNotice(report.NoticeBadSetting, missing)
		wantEqual(t, "writes", r.requests.Writes(), nil)
		s.wantSent("")
	}
}

func TestNetbirdBadTokenFailsThisCheckAlone(t *testing.T) {
	s := netbirdReadyScene(t)
	s.add(nodeAt("n1", "10.0.1.1"), podAt("p", "10.0.0.1"))
	s.enable(report.CheckPodIP)
	r := s.run("--netbird-token=expired").want(report.StatusFailed, "p stale-pod-ip fixed")
	s.wantSent("GET")
	s.wantText(r.stdout, "401", "NETBIRD_TOKEN")
	wantEqual(t, "state", r.Checks[report.CheckNetbirdRoutes].State, report.StateFailed)
}

func TestNetbirdTokenDoesNotFollowARedirect(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	s := netbirdNewScene(t)
	s.use(func(http.Handler) http.Handler { return http.RedirectHandler(other.URL, http.StatusTemporaryRedirect) })
	s.wantText(s.wantHeld(report.StatusFailed).stdout, "307")
	wantEqual(t, "the other server was reached", reached.Load(), false)
}

func TestNetbirdWaitsForAbsentCRDs(t *testing.T) {
	const crd = "networkresources.netbird.io"
	s := netbirdNewScene(t)
	s.setRoute("web", netbirdHost, netbirdToStore)
	s.must(server.RemoveCRD(s.ctx, crd))
	r := s.run().want(report.StatusPending).wantNotice(report.NoticeCheckWaiting, crd)
	wantEqual(t, "state", r.Checks[report.CheckNetbirdRoutes].State, report.StateWaiting)
	s.wantOnlyLeaseWrites(r.requests)
	s.wantSent("")
}

func TestNetbirdGetsPastAnotherAccountsDomainUnderARateLimit(t *testing.T) {
	const taken = "web proxy-missing manual not-ours"
	s := netbirdReadyScene(t, "b.example.com")
	s.api.TakeElsewhere("b.example.com")
	s.api.Limit(1)
	s.run().want(report.StatusFailed, "web proxy-missing failed TooManyRequests", "web proxy-missing deferred waiting")
	s.api.Limit(-1)
	s.run().want(report.StatusAttention, netbirdPublished, taken)
	s.wantProxies(netbirdLive)
}
