package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/cluster/file"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// podChecks have nothing to look at in a file without pods.
var podChecks = []report.CheckName{report.CheckPodIP, report.CheckNodeAddress}

// useFile turns the options of a plan into those of one that --from-file answers. It describes the file, unless the input is bad.
func (inv *invocation) useFile(ctx context.Context, options *engine.Options) string {
	options.NotifyDryRun = false
	if options.BadInput != nil {
		return ""
	}
	settings := inv.settings()
	dump, err := readDump(ctx, settings.FromFile, settings.Timeout)
	if err != nil {
		options.BadInput = fmt.Errorf("--from-file %s: %w", settings.FromFile, err)
		return ""
	}

	options.Target = cluster.Target{StandIn: dump, Namespace: settings.Namespace, Version: inv.program.Version}
	options.Warnings = slices.Concat(options.Warnings, unknownsOf(dump, settings))
	settings.PodGate = config.PodGate{}
	options.Checks = inv.enabledChecks(settings)
	for i, definition := range options.Checks {
		if why := whyFileCannotServe(definition.Name, dump); why != "" {
			options.Checks[i].New = func(check.Handle) check.Check { return waitingCheck(why) }
		}
	}
	return describeFile(settings.FromFile, dump)
}

func whyFileCannotServe(name report.CheckName, dump *file.Dump) string {
	switch {
	case name == report.CheckNodeMetadata:
		return ""
	case !slices.Contains(podChecks, name):
		return "it needs a cluster, and --from-file has only nodes and pods"
	case dump.Pods() == 0:
		return "the file holds no pod"
	}
	return ""
}

// waitingCheck stands in for a check that cannot be made, and says why.
type waitingCheck string

func (waitingCheck) Observe(context.Context) error { return nil }

func (waitingCheck) Record() {}

func (why waitingCheck) Plan() check.Plan { return check.Plan{Waiting: string(why)} }

// unknownsOf says what a plan from the file may miss, which a plan from the cluster would show.
func unknownsOf(dump *file.Dump, settings config.Settings) (warnings []report.Notice) {
	warn := func(message string) {
		warnings = append(warnings, report.Notice{Code: report.NoticeNotRead, Message: message})
	}
	warn("a file has no ledger, so this is the plan of a first run: it shows no restore, no key that is given back, no move and no stale environment")
	if dump.Pods() == 0 {
		warn("the file holds no pod, so the plan cannot say which pods are stale or which a taint would evict; make it with: kubectl get nodes,pods -A -o json")
	}
	if count := dump.PodsOnUnknownNodes(); count > 0 {
		warn("the file lacks the node of " + text.Count(count, "pod") + ", whose addresses cannot be checked")
	}
	if settings.PodGate.IsSet() {
		warn(fmt.Sprintf("POD_GATE %s cannot be read from a file, so the plan takes it to be open", settings.PodGate))
	}
	return warnings
}

// readDump gives up at the timeout, since a pipe may never end.
func readDump(ctx context.Context, path string, timeout time.Duration) (*file.Dump, error) {
	dump, err := within(ctx, timeout, func(context.Context) (*file.Dump, error) { return openDump(path) })
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return nil, fmt.Errorf("stopped before the end of the file; a slow pipe needs a longer --timeout: %w", err)
	}
	if pathErr, isPathErr := errors.AsType[*fs.PathError](err); isPathErr {
		err = pathErr.Err // its text would repeat the path
	}
	return dump, err
}

func openDump(path string) (*file.Dump, error) {
	if path == "-" {
		return file.Read(os.Stdin)
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return file.Read(opened)
}

func describeFile(path string, dump *file.Dump) string {
	if path == "-" {
		path = "standard input"
	}
	return fmt.Sprintf("%s (%s, %s)", path, text.Count(dump.Nodes(), "node"), text.Count(dump.Pods(), "pod"))
}
