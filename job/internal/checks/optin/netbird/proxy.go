package netbird

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// proxyService is what the check compares of a proxy service. It holds no secret.
type proxyService struct {
	ID         string       `json:"id"`
	Name       string       `json:"name"`
	Domain     string       `json:"domain"`
	Enabled    bool         `json:"enabled"`
	Terminated bool         `json:"terminated"`
	Private    bool         `json:"private"`
	Targets    []liveTarget `json:"targets"`
	Meta       struct {
		Status proxyHealth `json:"status"`
	} `json:"meta"`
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
	err := json.Unmarshal(method, &logins)
	if err != nil {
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
		if !slices.Contains([]string{"null", "[]", `""`, `"off"`, "false"}, string(cluster.JSON(limit))) {
			return true
		}
	}
	return p.Private || !p.Enabled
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
	return resourceID != "" && slices.ContainsFunc(p.Targets, func(t liveTarget) bool { return t.ID == resourceID })
}

type target struct {
	Path     string `json:"path"`
	ID       string `json:"target_id"`
	Type     string `json:"target_type"`
	Protocol string `json:"protocol"`
	Port     int    `json:"port"`
}

// keepPrefix is the path_rewrite without which the proxy strips a target's prefix.
const keepPrefix = "preserve"

// liveTarget is a target as NetBird has it.
type liveTarget struct {
	target
	Enabled bool `json:"enabled"`
	Options struct {
		PathRewrite string `json:"path_rewrite"`
	} `json:"options"`
}

func (t liveTarget) path() string { return cmp.Or(t.Path, "/") }

func sameTargets(live []liveTarget, wanted []target) bool {
	found := sets.New[target]()
	for _, t := range live {
		t.Path = t.path()
		if t.Path != "/" && t.Options.PathRewrite != keepPrefix {
			return false
		}
		found.Insert(t.target)
	}
	return found.Equal(sets.New(wanted...))
}
