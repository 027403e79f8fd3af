package job

import (
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/netbird"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/checks/nspolicy"
	"github.com/nodemend/nodemend/job/internal/checks/podip"
	"github.com/nodemend/nodemend/job/internal/checks/tenantnet"
)

// allChecks observe in this order. pod-ip is first because pods must be listed before nodes.
var allChecks = []check.Definition{
	podip.Definition,
	nodemeta.Definition,
	nspolicy.Definition,
	tenantnet.Definition,
	netbird.Definition,
}
