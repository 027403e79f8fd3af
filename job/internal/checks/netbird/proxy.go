package netbird

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
)

// proxyService is what the check compares of a proxy service. It holds no secret.
type proxyService struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Domain     string   `json:"domain"`
	Enabled    bool     `json:"enabled"`
	Terminated bool     `json:"terminated"`
	Private    bool     `json:"private"`
	Targets    []target `json:"targets"`
	// Auth and Restrictions are read by shape, so that a kind which a later server adds still counts.
	Auth         map[string]json.RawMessage `json:"auth"`
	Restrictions map[string]json.RawMessage `json:"access_restrictions"`
}

type login struct {
	Enabled bool   `json:"enabled"`
	Header  string `json:"header"`
}

func (p *proxyService) incomplete() bool { return p == nil || p.ID == "" || p.Domain == "" }

func loginsOf(method json.RawMessage) (logins []login) {
	if json.Unmarshal(method, &logins) != nil {
		logins = make([]login, 1)
		_ = json.Unmarshal(method, &logins[0]) // anything else is no login
	}
	return logins
}

// protected reports whether anything keeps the internet out.
func (p *proxyService) protected() bool {
	for _, method := range p.Auth {
		if slices.ContainsFunc(loginsOf(method), func(l login) bool { return l.Enabled }) {
			return true
		}
	}
	for _, limit := range p.Restrictions {
		if !slices.Contains([]string{"null", "[]", `""`, `"off"`, "false"}, string(encode(limit))) {
			return true
		}
	}
	return p.Private
}

// repeatsAuthHeader matters because a PUT finds each header's secret by its name.
func (p *proxyService) repeatsAuthHeader() bool {
	seen := map[string]bool{}
	for _, l := range loginsOf(p.Auth["header_auths"]) {
		header := http.CanonicalHeaderKey(l.Header)
		if seen[header] {
			return true
		}
		seen[header] = true
	}
	return false
}

func (p *proxyService) targets(resourceID string) bool {
	return resourceID != "" && slices.ContainsFunc(p.Targets, func(t target) bool { return t.ID == resourceID })
}

type target struct {
	Path     string `json:"path"`
	ID       string `json:"target_id"`
	Type     string `json:"target_type"`
	Protocol string `json:"protocol"`
	Port     int    `json:"port"`
}

func sameTargets(live, wanted []target) bool {
	set := func(targets []target) map[target]bool {
		all := map[target]bool{}
		for _, t := range targets {
			t.Path = cmp.Or(t.Path, "/")
			all[t] = true
		}
		return all
	}
	return maps.Equal(set(live), set(wanted))
}

// document is a JSON object that keeps the fields which nodemend does not know.
type document map[string]json.RawMessage

func encode[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // every value here was decoded from JSON, or is built of plain ones
	}
	return text
}

// decoded is zero for a field that is absent or of another type.
func decoded[T any](text json.RawMessage) (value T) {
	_ = json.Unmarshal(text, &value)
	return value
}

func newService(marker, domain string, enabled bool) document {
	return document{
		"name": encode(marker), "domain": encode(domain), "mode": encode("http"), "enabled": encode(enabled),
		"pass_host_header": encode(false), "rewrite_redirects": encode(false),
	}
}

// withTargets returns the request that changes a service's targets and nothing
// else. A PUT resets whatever is left out, so all the rest is carried over.
func (d document) withTargets(wanted []target) document {
	earlier := map[string]document{}
	for _, old := range decoded[[]document](d["targets"]) {
		earlier[cmp.Or(decoded[string](old["path"]), "/")] = old
	}
	targets := make([]document, len(wanted))
	for i, t := range wanted {
		next := document{"enabled": encode(true)}
		maps.Copy(next, earlier[t.Path])
		if decoded[string](next["target_id"]) != t.ID {
			delete(next, "host") // the server fills it in
		}
		maps.Copy(next, decoded[document](encode(t)))
		if t.Path != "/" { // or the proxy would strip the prefix
			options := document{}
			maps.Copy(options, decoded[document](next["options"]))
			options["path_rewrite"] = encode("preserve")
			next["options"] = encode(options)
		}
		targets[i] = next
	}
	request := maps.Clone(d)
	request["targets"] = encode(targets)
	for _, readOnly := range []string{"id", "meta", "proxy_cluster", "port_auto_assigned", "terminated"} {
		delete(request, readOnly)
	}
	return request
}
