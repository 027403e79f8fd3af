package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/report"
)

// Every command accepts every flag, so that one set can serve them all. But whoever narrows
// a command must learn if it is going to act more widely than they asked.
var (
	nodeFlags      = []string{"nodes", "node-selector"}
	narrowingFlags = slices.Concat(nodeFlags, []string{"checks", "pod-selector"})
)

// checkNarrowing refuses a choice of nodes that a command would ignore while it changes
// the cluster. It warns of any other narrowing flag that the command does not use.
func (inv *invocation) checkNarrowing(cmd command) (err error) {
	if cmd.usesChecks {
		return nil
	}
	for _, name := range inv.input.Flags {
		switch {
		case !slices.Contains(narrowingFlags, name), slices.Contains(cmd.flags, name):
		case cmd.changesCluster && slices.Contains(nodeFlags, name):
			err = errors.Join(err, fmt.Errorf("--%s does not narrow nodemend %s; leave it out", name, cmd.name))
		default:
			message := fmt.Sprintf("--%s does not narrow nodemend %s, and is ignored", name, cmd.name)
			inv.input.Warnings = append(inv.input.Warnings, report.Notice{Code: report.NoticeIgnoredFlag, Message: message})
		}
	}
	return err
}
