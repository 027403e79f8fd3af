package netbirdlab

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// AddResource makes id a valid target, as NetBird's operator would.
func (s *Server) AddResource(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.hosts) + 1
	s.hosts[id] = fmt.Sprintf("10.96.%d.%d", n/256, n%256)
}

// DeleteResource is refused with 412 while a proxy service targets the resource, even a disabled one.
func (s *Server) DeleteResource(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stored := range s.services {
		if slices.ContainsFunc(objects(stored["targets"]), func(target document) bool { return target["target_id"] == id }) {
			return fmt.Errorf("%d: resource %s is in use by service %s", http.StatusPreconditionFailed, id, stored["id"])
		}
	}
	delete(s.hosts, id)
	return nil
}

// TakeElsewhere gives a domain to another account: it is refused with 409, yet in no list.
func (s *Server) TakeElsewhere(domain string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.elsewhere = append(s.elsewhere, domain)
}

// Seed stores a service unchecked, and keeps its id if it has one. It panics on bad JSON.
func (s *Server) Seed(serviceJSON string) (id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(mustDecode[document]([]byte(serviceJSON)))
}

// Edit applies a JSON merge patch unchecked. It panics on bad JSON or an unknown id.
func (s *Server) Edit(id, mergeJSON string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.services[s.mustIndex(id)]
	merge(stored, mustDecode[document]([]byte(mergeJSON)))
	s.fillIn(stored)
}

// Remove deletes a service. It panics on an unknown id.
func (s *Server) Remove(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.mustIndex(id)
	s.services = slices.Delete(s.services, at, at+1)
}

// Services returns what is stored, oldest first, secrets included.
func (s *Server) Services() []Service {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Service
	for _, stored := range s.services {
		raw := mustEncode(stored)
		service := mustDecode[Service](raw)
		service.Raw = string(raw)
		all = append(all, service)
	}
	return all
}

func (s *Server) add(service document) string {
	s.lastID++
	setDefaults(service, document{
		"id":   fmt.Sprintf("svc-%d", s.lastID),
		"meta": document{"created_at": time.Now().UTC().Format(time.RFC3339), "status": "pending"},
	})
	s.fillIn(service)
	s.services = append(s.services, service)
	return fmt.Sprint(service["id"])
}

// fillIn adds what the server answers with even if nobody sent it.
func (s *Server) fillIn(service document) {
	setDefaults(service, document{
		"mode": "http", "enabled": false, "terminated": false, "pass_host_header": false, "rewrite_redirects": false,
		"auth": document{}, "targets": []any{}, "proxy_cluster": "proxy.example.com",
	})
	for _, target := range objects(service["targets"]) {
		if host := s.hosts[fmt.Sprint(target["target_id"])]; host != "" {
			target["host"] = host
		}
	}
}

func (s *Server) index(id string) int {
	return slices.IndexFunc(s.services, func(stored document) bool { return stored["id"] == id })
}

func (s *Server) mustIndex(id string) int {
	at := s.index(id)
	if at < 0 {
		panic("netbirdlab: no service " + id)
	}
	return at
}
