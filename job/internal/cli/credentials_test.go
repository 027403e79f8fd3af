package cli_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// signInAs has later runs use a kubeconfig with this user, and returns its path.
func signInAs(s *checktest.Scene, user clientcmdapi.AuthInfo) string {
	s.Helper()
	file, err := clientcmd.LoadFromFile(s.Cluster.Kubeconfig)
	s.Must(err)
	file.AuthInfos["nodemend"] = &user
	path := s.WriteFile("kubeconfig", "")
	s.Must(clientcmd.WriteToFile(*file, path))
	s.Flags = []string{"--kubeconfig", path}
	return path
}

// oidcUser has an issuer that gives the lab's token for the refresh token "good", and repeats any other in its refusal.
func oidcUser(s *checktest.Scene, idToken, refreshToken string) clientcmdapi.AuthInfo {
	issuer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch given := r.FormValue("refresh_token"); {
		case r.Method == http.MethodGet:
			_, _ = fmt.Fprintf(w, `{"token_endpoint": "https://%s/token"}`, r.Host)
		case given == "good":
			_, _ = fmt.Fprintf(w, `{"access_token": "unused", "refresh_token": "rotated", "id_token": %q}`, s.Cluster.AccountConfig.BearerToken)
		default:
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": %q}`, given)
		}
	}))
	s.Cleanup(issuer.Close)
	return clientcmdapi.AuthInfo{AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
		"idp-issuer-url":                 issuer.URL,
		"idp-certificate-authority-data": base64.StdEncoding.EncodeToString(checktest.AuthorityOf(issuer)),
		"client-id":                      "kubernetes",
		"id-token":                       idToken,
		"refresh-token":                  refreshToken,
	}}}
}

func TestOIDCWorksAsInKubectl(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	valid := s.Cluster.AccountConfig.BearerToken
	expired := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 1}`)) + ".e30"

	signInAs(s, oidcUser(s, expired, "revoked-hunter2"))
	refused := s.Run().WantExit(job.ExitFailed).WantNotice(report.NoticeUnauthorized, "auth-provider oidc", "invalid_grant", "sign in again")
	checktest.WantEqual(t, "the refresh token shows", strings.Contains(refused.Stdout+refused.Stderr, "hunter2"), false)

	// A refresh is a POST, which a dry run must still let through.
	path := signInAs(s, oidcUser(s, expired, "good"))
	s.Run("--dry-run").Want(report.StatusPending, "p stale-pod-ip planned")
	saved, err := os.ReadFile(path)
	s.Must(err)
	s.WantText(string(saved), valid, "refresh-token: rotated")

	signInAs(s, oidcUser(s, valid, ""))
	s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed")
}

// execUser runs a shell script, in which "give TOKEN" prints a credential and $GOOD is the lab's token.
func execUser(s *checktest.Scene, script string) clientcmdapi.AuthInfo {
	const version = "client.authentication.k8s.io/v1"
	const give = `give() { printf '{"apiVersion":"` + version + `","kind":"ExecCredential","status":{"token":"%s"}}' "$1"; }; `
	return clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion:      version,
		Command:         "sh",
		Args:            []string{"-c", give + script},
		Env:             []clientcmdapi.ExecEnvVar{{Name: "GOOD", Value: s.Cluster.AccountConfig.BearerToken}, {Name: "STATE", Value: s.TempDir()}},
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}}
}

func TestExecCredentialsWorkAsInKubectl(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	for script, says := range map[string]string{"exit 7": "exit code 7", "echo hunter2": "not an ExecCredential"} {
		signInAs(s, execUser(s, script))
		failed := s.Run().WantExit(job.ExitFailed).WantNotice(report.NoticeUnauthorized, "exec plugin sh", says)
		checktest.WantEqual(t, "the plugin's output shows", strings.Contains(failed.Stdout+failed.Stderr, "hunter2"), false)
	}

	// This one waits until the test has ended, as for a person who never signs in.
	signInAs(s, execUser(s, `while [ -d "$STATE" ]; do sleep 1; done`))
	s.Run("--timeout=200ms").WantExit(job.ExitFailed).WantNotice(report.NoticeDeadline, "exec plugin sh", "sign in with kubectl first")

	signInAs(s, execUser(s, `give "$GOOD"`))
	s.Run("--dry-run").Want(report.StatusPending, "p stale-pod-ip planned")

	// The first token has been revoked, which only the server's 401 tells.
	signInAs(s, execUser(s, `if mkdir "$STATE/asked" 2>/dev/null; then give revoked; else give "$GOOD"; fi`))
	s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed")
}

func TestKubectlsFlagsChooseTheServerAndTheUser(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	account := s.Cluster.AccountConfig
	s.Flags = []string{"--kubeconfig", s.Cluster.AdminKubeconfig}
	s.Run("--as=nobody").WantExit(job.ExitFailed).WantNotice(report.NoticeForbidden)
	s.Run("--token=wrong").WantExit(job.ExitFailed).WantNotice(report.NoticeUnauthorized)
	s.Run("--user=absent").WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, "absent")

	// Only the job's own account notes on the Lease that a bad setting stopped it.
	for who, isJob := range map[string]bool{
		"--as=somebody": false,
		"--as=system:serviceaccount:" + lab.Namespace + ":nodemend": true,
		"--token=" + account.BearerToken:                            true,
	} {
		mistake := fmt.Sprint("none-", len(who))
		s.Run(who, "--batch-size", mistake).WantExit(job.ExitBadInput)
		checktest.WantEqual(t, fmt.Sprintf("a note with %.12s", who), strings.Contains(s.Command("status").Stdout, mistake), isJob)
	}

	echo := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":400,"message":%q}`, r.Header.Get("Authorization"))
	}))
	defer echo.Close()
	s.Flags = []string{"--kubeconfig", s.WriteFile("empty", ""), "--insecure-skip-tls-verify"}
	for _, command := range []string{"run", "status"} {
		out := s.Invoke(s.Context(), command, "--server", echo.URL, "--token=hunter2")
		s.WantText(out.Stdout+out.Stderr, "Bearer ***")
		checktest.WantEqual(t, command+" shows the token", strings.Contains(out.Stdout+out.Stderr, "hunter2"), false)
	}
	s.Run("--server", account.Host, "--token", account.BearerToken).Want(report.StatusRepaired, "p stale-pod-ip fixed")
}
