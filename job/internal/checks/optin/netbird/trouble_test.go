package netbird_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestNetbirdRefusedPost(t *testing.T) {
	t.Parallel()
	const waits = "web proxy-missing deferred waiting"
	for _, test := range []struct {
		code          int
		status        report.Status
		first, second string
	}{
		{http.StatusConflict, report.StatusAttention, "manual not-ours", published},
		{http.StatusPreconditionFailed, report.StatusAttention, "manual invalid", published},
		{http.StatusUnprocessableEntity, report.StatusFailed, "failed UnprocessableEntity", published},
		{http.StatusTooManyRequests, report.StatusFailed, "failed TooManyRequests", waits},
		{http.StatusBadGateway, report.StatusFailed, "failed BadGateway", waits},
		{http.StatusForbidden, report.StatusFailed, "failed Forbidden", waits},
	} {
		t.Run(http.StatusText(test.code), func(t *testing.T) {
			t.Parallel()
			s := readyScene(t, "b.example.com")
			var refused atomic.Bool
			s.use(checktest.On(http.MethodPost, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if refused.Swap(true) {
					next.ServeHTTP(w, r)
				} else {
					netbirdRefuse(test.code)(w, r, next)
				}
			}))
			s.Run().Want(test.status, "web proxy-missing "+test.first, test.second)
			if test.second == waits {
				s.wantSent("GET POST")
			}
			checktest.WantEqual(t, "next status", s.Run().Status, report.StatusRepaired)
			s.wantProxies(live, "b.example.com /=id-store:8080")
		})
	}
}

func TestNetbirdFailedListIsNotAnEmptyOne(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.remove(routes + "web")
	wantFailedRead := func(methods string) {
		t.Helper()
		r := s.Run().Want(report.StatusFailed).WantExit(job.ExitFailed)
		checktest.WantEqual(t, "errors", len(r.Errors), 1)
		s.wantWrites(r)
		s.wantSent(methods)
		s.WantText(s.ledger(), `"id":"`+s.onlyProxy().ID+`"`)
	}
	for _, fault := range []lab.Fault{
		netbirdRefuse(http.StatusInternalServerError), netbirdRefuse(http.StatusNotFound), lab.AnswerHTML,
		answer(http.StatusOK, "null"), answer(http.StatusOK, "{}"), answer(http.StatusOK, "[{}]"), answer(http.StatusOK, ""),
		answer(http.StatusBadRequest, `{"message": "cannot parse `+s.api.Token+`"}`),
	} {
		s.use(checktest.On(http.MethodGet, "", fault))
		wantFailedRead("GET")
	}
	s.use(nil)
	s.Intercept(checktest.On(http.MethodGet, "/httproutes", lab.Refuse(http.StatusForbidden)))
	wantFailedRead("")
}

func TestNetbirdNeedsItsURLAndToken(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	common := s.Flags[:len(s.Flags)-2]
	for missing, given := range map[string]string{"NETBIRD_URL": "--netbird-token=" + s.api.Token, "NETBIRD_TOKEN": "--netbird-url=" + s.api.URL} {
		s.Flags = append(slices.Clone(common), given)
		r := s.Run().WantExit(2).WantNotice(report.NoticeBadSetting, missing)
		checktest.WantEqual(t, "writes", r.Requests.Writes(), nil)
		s.wantSent("")
	}
}

func TestNetbirdBadTokenFailsThisCheckAlone(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	s.Add(checktest.NodeAt("n1", "10.0.1.1"), checktest.PodAt("p", "10.0.0.1"))
	s.Enable(report.CheckPodIP)
	r := s.Run("--netbird-token=expired").Want(report.StatusFailed, "p stale-pod-ip fixed")
	s.wantSent("GET")
	s.WantText(r.Stdout, "401", "NETBIRD_TOKEN")
	checktest.WantEqual(t, "state", r.Checks[report.CheckNetbirdRoutes].State, report.StateFailed)
}

func TestNetbirdTokenDoesNotFollowARedirect(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	s := newScene(t)
	s.use(func(http.Handler) http.Handler { return http.RedirectHandler(other.URL, http.StatusTemporaryRedirect) })
	s.WantText(s.wantHeld(report.StatusFailed).Stdout, "307")
	checktest.WantEqual(t, "the other server was reached", reached.Load(), false)
}

func TestNetbirdWaitsForAbsentCRDs(t *testing.T) {
	t.Parallel()
	const crd = "networkresources.netbird.io"
	s := newScene(t)
	s.setRoute("web", host, toStore)
	s.Must(s.Cluster.RemoveCRD(s.Context(), crd))
	r := s.Run().Want(report.StatusPending).WantNotice(report.NoticeCheckWaiting, crd)
	checktest.WantEqual(t, "state", r.Checks[report.CheckNetbirdRoutes].State, report.StateWaiting)
	s.WantOnlyLeaseWrites(r.Requests)
	s.wantSent("")
}

func TestNetbirdGetsPastAnotherAccountsDomainUnderARateLimit(t *testing.T) {
	t.Parallel()
	const taken = "web proxy-missing manual not-ours"
	s := readyScene(t, "b.example.com")
	s.api.TakeElsewhere("b.example.com")
	s.api.Limit(1)
	s.Run().Want(report.StatusFailed, "web proxy-missing failed TooManyRequests", "web proxy-missing deferred waiting")
	s.api.Limit(-1)
	s.Run().Want(report.StatusAttention, published, taken)
	s.wantProxies(live)
}
