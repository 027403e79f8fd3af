package netbirdlab

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// refusal is the body of every reply but a 200.
type refusal struct {
	Message string `json:"message"`
	Code    int    `json:"code"`
}

func notFound(id string) *refusal {
	return &refusal{"service " + id + " not found", http.StatusNotFound}
}

// TokenHash stands for the hash that NetBird quotes of a token which it does not know.
const TokenHash = "hash-of-the-token"

// operation runs with the server locked.
type operation func(id string, body []byte) (any, *refusal)

func (s *Server) api() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+servicesPath, s.serve(s.list))
	mux.Handle("POST "+servicesPath, s.serve(s.create))
	mux.Handle("GET "+servicesPath+"/{id}", s.serve(s.get))
	mux.Handle("PUT "+servicesPath+"/{id}", s.serve(s.replace))
	mux.Handle("DELETE "+servicesPath+"/{id}", s.serve(s.delete))
	return mux
}

func (s *Server) serve(do operation) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // already in memory
		var reply any
		s.mu.Lock()
		refused := s.admit(r)
		if refused == nil {
			reply, refused = do(r.PathValue("id"), body)
		}
		s.mu.Unlock()

		w.Header().Set("Content-Type", "application/json")
		if refused != nil {
			w.WriteHeader(refused.Code)
			reply = refused
		}
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (s *Server) admit(r *http.Request) *refusal {
	if given := r.Header.Get("Authorization"); given != "Token "+s.Token {
		if strings.HasPrefix(given, "Token nbp_") { // well-formed, but unknown or revoked
			return &refusal{"invalid token: pat: " + TokenHash + " not found", http.StatusNotFound}
		}
		return &refusal{"token invalid", http.StatusUnauthorized}
	}
	if s.limited && s.allowance == 0 {
		return &refusal{"too many requests", http.StatusTooManyRequests}
	}
	s.allowance--
	return nil
}

func (s *Server) list(string, []byte) (any, *refusal) {
	all := []document{}
	for _, stored := range s.services {
		all = append(all, withoutSecrets(stored))
	}
	return all, nil
}

func (s *Server) get(id string, _ []byte) (any, *refusal) {
	at := s.index(id)
	if at < 0 {
		return nil, notFound(id)
	}
	return withoutSecrets(s.services[at]), nil
}

func (s *Server) create(_ string, body []byte) (any, *refusal) {
	sent, refused := s.accept(body, "")
	if refused != nil {
		return nil, refused
	}
	s.add(sent)
	return withoutSecrets(sent), nil
}

func (s *Server) replace(id string, body []byte) (any, *refusal) {
	at := s.index(id)
	if at < 0 {
		return nil, notFound(id)
	}
	old := s.services[at]
	if old["terminated"] == true {
		return nil, &refusal{"service is terminated", http.StatusForbidden}
	}
	sent, refused := s.accept(body, id)
	if refused != nil {
		return nil, refused
	}
	sent["id"], sent["meta"] = id, old["meta"]
	if s.fillIn(sent); sent["mode"] != old["mode"] {
		return nil, invalid("mode cannot be changed")
	}
	keepSecrets(sent, old)
	s.services[at] = sent
	return withoutSecrets(sent), nil
}

func (s *Server) delete(id string, _ []byte) (any, *refusal) {
	at := s.index(id)
	if at < 0 {
		return nil, notFound(id)
	}
	s.services = slices.Delete(s.services, at, at+1)
	return struct{}{}, nil
}

// accept returns what a client may set of the service with that id, which is "" for a new one.
func (s *Server) accept(body []byte, id string) (document, *refusal) {
	var sent document
	var service Service
	if json.Unmarshal(body, &sent) != nil || json.Unmarshal(body, &service) != nil {
		return nil, &refusal{"cannot parse the JSON", http.StatusBadRequest}
	}
	if refused := s.validate(service); refused != nil {
		return nil, refused
	}
	if service.Domain != "example.com" && !strings.HasSuffix(service.Domain, ".example.com") {
		return nil, &refusal{"no proxy cluster serves the domain", http.StatusPreconditionFailed}
	}
	holds := func(other document) bool { return other["domain"] == service.Domain && other["id"] != id }
	if slices.ContainsFunc(s.services, holds) || slices.Contains(s.elsewhere, service.Domain) {
		return nil, &refusal{"domain already taken", http.StatusConflict}
	}
	for _, readOnly := range []string{"id", "meta", "terminated", "proxy_cluster", "port_auto_assigned"} {
		delete(sent, readOnly)
	}
	return sent, nil
}

func (s *Server) validate(service Service) *refusal {
	switch {
	case service.Name == "" || len(service.Name) > 255:
		return invalid("name must have 1 to 255 bytes")
	case service.Domain == "":
		return invalid("domain is missing")
	case len(service.Targets) == 0:
		return invalid("targets are missing")
	}
	for _, target := range service.Targets {
		if s.hosts[target.TargetID] == "" {
			return invalid("unknown target_id " + target.TargetID)
		}
		if target.TargetType != "host" {
			return invalid("target " + target.TargetID + " is a host")
		}
		for name, value := range target.Options.CustomHeaders {
			// NetBird refuses the headers that its proxy sets. The value is quoted to test that nodemend hides it.
			if strings.EqualFold(name, "Host") {
				return invalid(fmt.Sprintf("custom header %s cannot be set to %q", name, value))
			}
		}
	}
	return nil
}

// invalid puts its message in lower case, as NetBird does.
func invalid(why string) *refusal {
	return &refusal{strings.ToLower(why), http.StatusUnprocessableEntity}
}
