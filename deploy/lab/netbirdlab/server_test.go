package netbirdlab

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const shop = `{"name": "shop", "domain": "shop.example.com", "enabled": true,
	"targets": [{"target_id": "res-1", "target_type": "host", "protocol": "http", "port": 0, "enabled": true}]}`

func shopWith(patch string) string {
	service := mustDecode[document]([]byte(shop))
	merge(service, mustDecode[document]([]byte(patch)))
	return string(mustEncode(service))
}

func start(t *testing.T) *Server {
	t.Helper()
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	s.AddResource("res-1")
	return s
}

func send(t *testing.T, s *Server, token, method, path, body string, want int) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+servicesPath+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Authorization": {"Token " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != want {
		t.Errorf("%s %s %s: got %d %s %v, want %d", method, path, body, response.StatusCode, reply, err, want)
	}
	return string(reply)
}

func TestRefusals(t *testing.T) {
	s := start(t)
	id := "/" + s.Seed(shop)
	ended := "/" + s.Seed(shopWith(`{"domain": "ended.example.com", "terminated": true}`))
	s.TakeElsewhere("theirs.example.com")
	send(t, s, "wrong", "GET", "", "", 401)
	for _, each := range []struct {
		method, path, body string
		want               int
	}{
		{"POST", "", "{", 400},
		{"PUT", ended, shop, 403},
		{"DELETE", "/none", "", 404},
		{"POST", "", shop, 409},
		{"POST", "", shopWith(`{"domain": "theirs.example.com"}`), 409},
		{"POST", "", shopWith(`{"domain": "shop.example.org"}`), 412},
		{"PUT", id, shopWith(`{"targets": []}`), 422},
		{"PUT", id, strings.Replace(shop, "res-1", "res-2", 1), 422},
		{"PUT", id, shopWith(`{"mode": "tcp"}`), 422},
	} {
		send(t, s, s.Token, each.method, each.path, each.body, each.want)
	}
	s.Limit(1)
	send(t, s, s.Token, "DELETE", id, "", 200)
	send(t, s, s.Token, "DELETE", ended, "", 429)
	if left, taken := s.Services(), s.TakeRequests(); len(left) != 1 || len(taken) != 12 || len(s.TakeRequests()) != 0 {
		t.Errorf("want one service and 12 requests, once; got %v and %v", left, taken)
	}
}

func TestPutKeepsEmptySecretsAndResetsWhatIsLeftOut(t *testing.T) {
	s := start(t)
	send(t, s, s.Token, "POST", "", shop, 200)
	id := s.Services()[0].ID
	s.Edit(id, `{"private": true, "auth": {"password_auth": {"enabled": true, "password": "secret-a"},
		"pin_auth": {"enabled": true, "pin": "secret-b"}, "header_auths": [{"enabled": true, "header": "X-Key", "value": "secret-c"}]}}`)
	before := s.Services()[0]
	shown := send(t, s, s.Token, "GET", "/"+id, "", 200)
	if strings.Contains(shown+send(t, s, s.Token, "GET", "", "", 200), "secret-") || before.Targets[0].Host == "" {
		t.Errorf("want a host and no secret, got %s", shown)
	}
	send(t, s, s.Token, "PUT", "/"+id, shown, 200)
	if after := s.Services()[0]; after.Raw != before.Raw || after.Auth.PasswordAuth.Password != "secret-a" {
		t.Errorf("sending it back changed %s to %s", before.Raw, after.Raw)
	}
	send(t, s, s.Token, "PUT", "/"+id, shop, 200)
	if raw := s.Services()[0].Raw; strings.Contains(raw, "secret-") || strings.Contains(raw, "private") {
		t.Errorf("what was left out is still there: %s", raw)
	}
}

func TestViolations(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "netbird")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	text := `paths: {"` + servicesPath + `/{id}": {get: {}, put: {requestBody: {content: {application/json: {schema: {required: [name]}}}}}}}`
	if err := os.WriteFile(filepath.Join(folder, "reverse-proxy.openapi.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SCHEMAS", filepath.Dir(folder))
	s := start(t)
	send(t, s, s.Token, "PUT", "/a", shop, 404)
	if got := s.Violations(); len(got) != 0 {
		t.Errorf("a valid request: %v", got)
	}
	send(t, s, s.Token, "PUT", "/a", "{}", 404)
	send(t, s, s.Token, "DELETE", "/a", "", 404)
	send(t, s, "", "GET", "/a", "", 401)
	if got := s.Violations(); len(got) != 3 {
		t.Errorf("want a bad body, method and header, got %v", got)
	}
}
