// Package config reads nodemend's settings from flags and NODEMEND_ variables.
package config

import (
	"log/slog"
	"time"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/report"
)

// Settings is all that an operator can set. A field is the whole definition of a
// setting: DryRun is the variable NODEMEND_DRY_RUN and the flag --dry-run. The tags are:
//
//	help      what the setting means; a field without it is not a setting
//	arg       what the help calls the value
//	default   the value when none is given, as a user would write it
//	min, max  the range of a number or a duration; a default of 0 is allowed outside it
//	oneof     the words that a string accepts, separated by "|"
//	format    the name of a string's validator in formats
//	join      what joins the values of a repeated flag; without it the last one wins
//	short     a one-letter form of the flag
//	secret    "true" if the value is never shown, and has a _FILE form
//	aims      "true" if it decides which cluster a command acts on, or whether it does
//	command   the only command that takes the flag
//	flagonly  "true" if there is no variable
type Settings struct {
	Checks      []report.CheckName `arg:"NAMES" default:"pod-ip,node-metadata" join:"," help:"The checks to run, separated by commas. Also: namespace-policy, tenant-network, netbird-routes."`
	DryRun      bool               `default:"false" aims:"true" help:"Report what would be fixed, and write nothing."`
	FailOnDrift bool               `default:"false" help:"Exit 3 when something is left unfixed, or another run held the Lease."`
	Policy      string             `arg:"PATH" help:"A policy file, or a folder of them: the labels, annotations, taints and cordons that nodes must have."`

	Kubeconfig  string `arg:"FILE" flagonly:"true" help:"The kubeconfig to use. Without it: KUBECONFIG, then the pod's service account, then ~/.kube/config."`
	Context     string `arg:"NAME" flagonly:"true" help:"The kubeconfig's context to use, instead of its current one."`
	APIServer   string `arg:"URL" format:"server-url" aims:"true" help:"Overrides the API server's URL, for when its Service address does not work."`
	Namespace   string `arg:"NAME" format:"namespace" short:"n" aims:"true" help:"The namespace that holds the Lease and the ledger. Without it: the pod's own, else nodemend."`
	ClusterName string `arg:"NAME" help:"What the summary calls this cluster."`

	Nodes        glob.List   `arg:"NAMES" join:"," help:"Fix only these nodes: names or globs, separated by commas."`
	NodeSelector Selector    `arg:"SELECTOR" join:"," help:"Fix only the nodes that this label selector matches."`
	PodSelector  PodSelector `arg:"SELECTORS" default:"nodemend.io/repair=true;operator.tigera.io/host-networked=true" join:";" help:"The hostNetwork pods to check: label selectors with ; between alternatives, or * for all of them."`
	PodAction    PodAction   `default:"evict" oneof:"evict|delete" help:"How to remove a stale pod. Eviction honours disruption budgets; deletion does not."`
	PodGate      PodGate     `arg:"RESOURCE.GROUP/NAME" help:"Leave pods alone until this cluster-scoped object exists and has a status."`

	BatchSize      int           `arg:"N" default:"10" min:"1" max:"1000" help:"How many fixes are in flight at once."`
	MaxFixes       int           `arg:"N" default:"100" min:"1" max:"1000000" help:"How many objects one run may fix, shared fairly among the checks."`
	MaxUnavailable Share         `arg:"N|N%" default:"10%" help:"How many of one owner's pods nodemend may have out at once. A percentage is rounded down, to no less than 1."`
	Brake          Brake         `arg:"N|N%|auto|off" default:"auto" help:"How many nodes a new version of the policy may disrupt without approval. auto is 20% of all nodes, at least 3 and at most 25."`
	Approve        string        `arg:"DIGEST" format:"digest" help:"A policyDigest to accept, as the approve command does."`
	UntilClean     bool          `default:"false" help:"Until the timeout: wait for the Lease, then repeat the run until nothing is deferred and every replacement is Ready."`
	Timeout        time.Duration `arg:"DURATION" default:"35s" min:"1ms" max:"24h" help:"The time for the work, the wait for the Lease included. Reporting has 10s more."`
	LockWait       time.Duration `arg:"DURATION" default:"15s" min:"0s" max:"24h" help:"How long to wait for another run to release the Lease."`

	Output       Output     `default:"json" oneof:"json|text" short:"o" help:"The form of the summary on standard output. plan, restore and status default to text."`
	SummaryBytes int        `arg:"N" default:"0" min:"1024" max:"1073741824" help:"Drop findings from the JSON summary, least urgent first, to fit this size. 0 is no limit."`
	LogLevel     slog.Level `arg:"debug|info|warn|error" default:"info" help:"The lowest level that is logged to standard error."`
	LogFormat    LogFormat  `default:"text" oneof:"text|json" help:"The form of the log. Text is coloured only on a terminal."`

	ClusterCidrs CIDRs         `arg:"CIDRS" join:"," help:"For namespace-policy: the pod ranges that tenants may not reach. Without it: the nodes' own."`
	K3kSelector  Selector      `arg:"SELECTOR" default:"app.kubernetes.io/name=k3k" join:"," help:"For namespace-policy: the labels of k3k's own controller, beside which it only reports."`
	TenantGrace  time.Duration `arg:"DURATION" default:"1h" min:"0s" max:"8760h" help:"For tenant-network: how long a node must be gone before its entries are pruned."`
	NetbirdURL   Endpoint      `arg:"URL" secret:"true" help:"For netbird-routes: NetBird's management server."`
	NetbirdToken Token         `arg:"TOKEN" secret:"true" help:"For netbird-routes: a personal access token."`
	NetbirdAdopt Words         `arg:"IDS" join:"," help:"For netbird-routes: the ids of existing proxy services to take over."`

	AlertmanagerURL   Endpoints `arg:"URLS" secret:"true" help:"Post alerts to Alertmanager: one URL for each replica, separated by commas."`
	AlertmanagerToken Token     `arg:"TOKEN" secret:"true" help:"The bearer token for Alertmanager."`
	PushgatewayURL    Endpoint  `arg:"URL" secret:"true" help:"Push each run's metrics to this Pushgateway."`
	PushgatewayToken  Token     `arg:"TOKEN" secret:"true" help:"The bearer token for the Pushgateway."`
	WebhookURL        Endpoint  `arg:"URL" secret:"true" help:"Post the summary of every run that is not clean to this URL."`
	WebhookToken      Token     `arg:"TOKEN" secret:"true" help:"The bearer token for the webhook."`
	SlackURL          Endpoint  `arg:"URL" secret:"true" help:"Tell this Slack incoming webhook when something was fixed or the open findings changed."`
	SlackToken        Token     `arg:"TOKEN" secret:"true" help:"A bearer token for a relay in front of Slack."`
	HeartbeatURL      Endpoint  `arg:"URL" secret:"true" help:"Get this URL after each run that did not fail."`
	HeartbeatToken    Token     `arg:"TOKEN" secret:"true" help:"The bearer token for the heartbeat."`
	CAFile            Roots     `arg:"FILE" help:"More certificate authorities to trust outside the cluster, as PEM."`
	NotifyDryRun      bool      `default:"false" help:"Let a dry run send its findings to the sinks, Slack aside."`

	For   time.Duration `arg:"DURATION" flagonly:"true" command:"pause" default:"1h" min:"1s" max:"8760h" help:"With pause: how long fixes stay off."`
	Owned bool          `flagonly:"true" command:"export" default:"false" help:"With export: only the keys that nodemend set."`

	// OutputSet is whether the user chose Output, so that a command can have its own default.
	OutputSet bool
}

// PodAction is how a stale pod is removed.
type PodAction string

// The ways to remove a pod.
const (
	Evict  PodAction = "evict"
	Delete PodAction = "delete"
)

// Output is the form of the summary.
type Output string

// The forms of the summary.
const (
	OutputJSON Output = "json"
	OutputText Output = "text"
)

// LogFormat is the form of the log.
type LogFormat string

// The forms of the log.
const (
	LogText LogFormat = "text"
	LogJSON LogFormat = "json"
)
