package netbird

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// document is a JSON object that keeps the fields which nodemend does not know.
type document map[string]json.RawMessage

// decoded is zero for a field that is absent or of another type.
func decoded[T any](text json.RawMessage) (value T) {
	_ = json.Unmarshal(text, &value)
	return value
}

// newService returns the request that creates a service. NetBird hands even a disabled
// one to its proxy, so that gets a password which nobody knows.
func newService(marker, domain string, enabled bool) document {
	service := document{
		"name": cluster.JSON(marker), "domain": cluster.JSON(domain), "mode": cluster.JSON("http"), "enabled": cluster.JSON(enabled),
		"pass_host_header": cluster.JSON(false), "rewrite_redirects": cluster.JSON(false),
	}
	if !enabled {
		service["auth"] = cluster.JSON(map[string]document{"password_auth": {"enabled": cluster.JSON(true), "password": cluster.JSON(rand.Text())}})
	}
	return service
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
		next := document{"enabled": cluster.JSON(true)}
		maps.Copy(next, earlier[t.Path])
		if decoded[string](next["target_id"]) != t.ID {
			delete(next, "host") // the server fills it in
		}
		maps.Copy(next, decoded[document](cluster.JSON(t)))
		if t.Path != "/" { // or the proxy would strip the prefix
			options := document{}
			maps.Copy(options, decoded[document](next["options"]))
			options["path_rewrite"] = cluster.JSON(keepPrefix)
			next["options"] = cluster.JSON(options)
		}
		targets[i] = next
	}
	request := maps.Clone(d)
	request["targets"] = cluster.JSON(targets)
	for _, readOnly := range []string{"id", "meta", "proxy_cluster", "port_auto_assigned", "terminated"} {
		delete(request, readOnly)
	}
	return request
}
