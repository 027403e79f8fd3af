//go:build e2e

package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/deploy/lab/netbirdlab"
	"github.com/nodemend/nodemend/report"
)

func TestNetbirdRoutesAtEveryRequest(t *testing.T) {
	t.Parallel()
	atEveryRequest(t, netbirdRoutes)
}

func TestNetbirdLoginsAtEveryRequest(t *testing.T) {
	t.Parallel()
	atEveryRequest(t, netbirdLogins)
}

const (
	resourcesPath = "/apis/netbird.io/v1alpha1/namespaces/default/networkresources"
	login         = `{"enabled": true, "auth": {"password_auth": {"enabled": true, "password": "sesame"}}}`
	routesPath    = "/apis/gateway.networking.k8s.io/v1/namespaces/default/httproutes"
	foreignID     = "by-hand"
)

// netbirdRoutes has a route to publish, a new port behind a login, and a route that is being deleted.
var netbirdRoutes = scenario{
	setUp: func(tr *trial) {
		tr.startNetbird()
		tr.must(tr.cluster.Apply(tr.ctx, netbirdlab.PublicGateway+
			netbirdlab.Route("new", 8080)+netbirdlab.Route("moved", 8080)+netbirdlab.Route("doomed", 8080)))
		tr.run() // creates the NetworkResources
		tr.must(tr.netbird.MakeReady(tr.ctx, tr.cluster, "moved"))
		tr.must(tr.netbird.MakeReady(tr.ctx, tr.cluster, "doomed"))
		tr.run() // publishes those two
		published := tr.netbird.Services()
		if len(published) != 3 {
			tr.Fatalf("staging: %+v", published)
		}
		for _, service := range published {
			if service.Domain == "moved.example.com" {
				tr.netbird.Edit(service.ID, login)
			}
		}

		tr.must(tr.netbird.MakeReady(tr.ctx, tr.cluster, "new"))
		tr.must(tr.cluster.Apply(tr.ctx, netbirdlab.Route("moved", 9090)))
		tr.must(tr.cluster.Admin.Discovery().RESTClient().Delete().AbsPath(routesPath, "doomed").Do(tr.ctx).Error())
	},
	outcome: func(tr *trial) []string {
		tr.checkProxyServices("moved.example.com enabled=true res-moved:9090 password=sesame", "new.example.com enabled=true res-new:8080")
		objects := slices.Concat(tr.describe(routesPath), tr.describe(resourcesPath))
		if all := strings.Join(objects, "\n"); len(objects) != 4 || strings.Contains(all, "doomed") {
			tr.Errorf("want two routes and their NetworkResources, got:\n%s", all)
		}
		return objects
	},
}

// netbirdLogins has two routes behind a login. One changes its hostname and leaves the operator's
// NetworkResource for another. The other must get off a NetworkResource that someone has deleted.
var netbirdLogins = scenario{
	setUp: func(tr *trial) {
		tr.startNetbird()
		operate := func() { tr.must(tr.netbird.Operate(tr.ctx, tr.cluster)) }
		tr.must(tr.cluster.Apply(tr.ctx, netbirdlab.PublicGateway+netbirdlab.Route("renamed", 8080)+netbirdlab.Route("moving", 8080)))
		tr.run()
		operate()
		tr.mustRepair()
		for _, service := range tr.netbird.Services()[1:] {
			tr.netbird.Edit(service.ID, login)
		}
		tr.must(tr.cluster.Admin.Discovery().RESTClient().Delete().AbsPath(resourcesPath, "moving").Do(tr.ctx).Error())
		tr.run() // creates its successor
		operate()
		tr.merge(resourcesPath+"/renamed", `{"metadata": {"labels": null}}`)
		tr.merge(routesPath+"/renamed", `{"spec": {"hostnames": ["other.example.com"], "rules": [{"backendRefs": [{"name": "moving", "port": 8080}]}]}}`)

		// A person sets the login only on a service that came disabled, so one that came open stays open.
		tr.betweenRuns = func() {
			operate()
			for _, service := range tr.netbird.Services() {
				if !service.Enabled {
					tr.netbird.Edit(service.ID, login)
				}
			}
		}
	},
	outcome: func(tr *trial) []string {
		tr.betweenRuns()
		target := tr.netbird.Services()[1].Targets[0].TargetID
		if !strings.HasPrefix(target, "res-moving-") {
			tr.Errorf("%s is not the successor", target)
		}
		tr.checkProxyServices("moving.example.com enabled=true "+target+":8080 password=sesame", "other.example.com enabled=true "+target+":8080 password=sesame")
		resources := tr.describe(resourcesPath)
		if len(resources) != 1 {
			tr.Errorf("want the successor alone, got %q", resources)
		}
		return append(resources, tr.describe(routesPath)...)
	},
}

// startNetbird starts an account that has one service of someone else.
func (tr *trial) startNetbird() {
	tr.Helper()
	var err error
	tr.netbird, err = netbirdlab.Start()
	tr.must(err)
	tr.Cleanup(tr.netbird.Close)
	tr.netbird.Use(tr.inject)
	tr.netbird.Seed(`{"id": "` + foreignID + `", "name": "wiki", "domain": "wiki.example.com", "enabled": true,
			"targets": [{"target_id": "res-wiki", "target_type": "host", "protocol": "http", "port": 80, "enabled": true}]}`)
	tr.must(tr.cluster.Enable(tr.ctx, report.CheckNetbirdRoutes))
	tr.flags = append(tr.netbird.Flags(), "--checks=netbird-routes")
}

// checkProxyServices takes nodemend's own, in order.
func (tr *trial) checkProxyServices(want ...string) {
	tr.Helper()
	var got []string
	for _, service := range tr.netbird.Services() {
		line := fmt.Sprintf("%s enabled=%t", service.Domain, service.Enabled)
		for _, target := range service.Targets {
			line += fmt.Sprintf(" %s:%d", target.TargetID, target.Port)
		}
		if login := service.Auth.PasswordAuth; login.Enabled {
			line += " password=" + login.Password
		}
		got = append(got, line)
	}
	slices.Sort(got)
	want = append(want, "wiki.example.com enabled=true res-wiki:80")
	if diff := cmp.Diff(want, got); diff != "" {
		tr.Errorf("proxy services (-want +got):\n%s", diff)
	}
	for _, sent := range tr.netbird.TakeRequests() {
		if sent.Method != http.MethodGet && strings.HasSuffix(sent.Path, foreignID) {
			tr.Errorf("the foreign service was touched: %+v", sent)
		}
	}
	for _, violation := range tr.netbird.Violations() {
		tr.Error(violation)
	}
}
