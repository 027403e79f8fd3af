package netbird

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// proxyHealth is what NetBird's proxy last reported of a service.
type proxyHealth string

const (
	// statusPending is every new service's, until a proxy reports. It is no fault.
	statusPending            proxyHealth = "pending"
	statusActive             proxyHealth = "active"
	statusCertificatePending proxyHealth = "certificate_pending"
	statusCertificateFailed  proxyHealth = "certificate_failed"
)

var terminated = check.Manual(report.ReasonInvalid, "NetBird has terminated this service and refuses changes to it; ask its administrators why")

// outage returns why a service cannot serve its route, or nil. nodemend enables nothing, since a person may have meant to close it.
func outage(live *proxyService, record proxyRecord, wanted []target) (report.Code, *hold) {
	const reopen = "enable it in NetBird, or take it out of the route"
	service := "the proxy service of " + live.Domain
	paths := disabledPaths(live, wanted)
	switch status := live.Meta.Status; {
	case live.Terminated:
		return codeProxyDown, &hold{terminated, service + " is terminated"}
	case record.Disabled:
		return codeProxyDisabled, invalid(service+" takes the place of a protected one, so it was created disabled",
			"in NetBird, replace its random password with the login and access limits that it should have, then enable it")
	case !live.Enabled:
		return codeProxyDisabled, invalid(service+" is disabled", reopen)
	case len(paths) > 0:
		return codeProxyDisabled, invalid(text.Clip("the target for "+text.List(paths)+" is disabled in "+service, 400), reopen)
	case status == "", status == statusPending, status == statusActive:
		return "", nil
	case status == statusCertificatePending:
		return codeProxyDown, waitFor("%s waits for its certificate", service)
	case status == statusCertificateFailed:
		return codeProxyDown, invalid(service+" has the status "+string(status), "check that the hostname's DNS record leads to NetBird's proxy, and see the proxy's log")
	default:
		return codeProxyDown, invalid(fmt.Sprintf("%s has the status %.40q", service, status), "see the log of NetBird's proxy, and check that it can reach the NetworkRouter")
	}
}

func disabledPaths(live *proxyService, wanted []target) (paths []string) {
	for _, t := range wanted {
		if slices.ContainsFunc(live.Targets, func(l liveTarget) bool { return l.path() == t.Path && !l.Enabled }) {
			paths = append(paths, t.Path)
		}
	}
	return paths
}

func cannotUpdate(live *proxyService) (check.Verdict, bool) {
	switch {
	case live.Terminated:
		return terminated, true
	case live.repeatsAuthHeader():
		return check.Manual(report.ReasonUnsupported, "two of its header logins share a name, and an update would lose one's secret; change the targets in NetBird"), true
	}
	return check.Verdict{}, false
}
