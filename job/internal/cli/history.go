package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
)

var historyCommand = command{
	name:     "history",
	operands: operands{usage: "[NODE]", max: 1},
	summary:  "List the nodes' moves, evictions, rebuilds and changes of keys.",
	details:  "It goes back 30 days, and includes deleted nodes. To undo a change, give restore --at a time before it.",
	example: `nodemend history worker-2
nodemend history --since 7d -o json | jq .events`,
	groups: []config.Group{config.GroupCluster},
	flags:  []string{"since", "output", "timeout"},
	do:     withoutSummary(showHistory),
}

// maxGapLines keeps the text short where a whole cluster's history is cut.
const maxGapLines = 5

// timeline is what the history command prints.
type timeline struct {
	Kind   string          `json:"kind"`
	Since  time.Time       `json:"since,omitzero"`
	Events []history.Entry `json:"events"`
	Gaps   []gap           `json:"incomplete"`
}

// gap is a node of which events may be missing.
type gap struct {
	Node   string    `json:"node"`
	Reason gapReason `json:"reason"`
	// Until is zero if the node has no history at all.
	Until time.Time `json:"until,omitzero"`
}

type gapReason string

const (
	gapCut         gapReason = "cut"
	gapNotRecorded gapReason = "not-recorded"
)

func showHistory(ctx context.Context, inv *invocation) error {
	s, err := engine.OpenSession(inv.target(), engine.NoPolicy) // it shows what happened, whatever the policy is now
	if err != nil {
		return err
	}
	if err := s.ReadLedger(ctx); err != nil {
		return err
	}
	handle := s.NewHandle(check.NodeFilter{})
	since := inv.settings().Since.From(handle.Clock.Now).UTC().Truncate(time.Second)
	if since.After(handle.Clock.Now.Add(time.Minute)) {
		return check.BadInput(fmt.Errorf("--since %s is in the future; the API server's time is %s", utc(since), utc(handle.Clock.Now)))
	}
	nodes := recordedNodes(handle)
	if len(inv.operands) > 0 {
		if err := checkKnownNode(ctx, s, handle, inv.operands[0]); err != nil {
			return err
		}
		nodes = inv.operands
	}
	if s.NeverRan() {
		inv.log.Warn(neverRanIn(s.Client.Namespace))
	}

	found := newTimeline(handle.Journal, nodes, since)
	if inv.outputForPeople() == config.OutputJSON {
		err = inv.say("%s", cluster.JSON(found))
	} else {
		err = found.writeText(inv.stdout)
	}
	return errors.Join(s.Ledger.Damage(), err)
}

// recordedNodes includes the living nodes that have no history, so that their silence is not taken for quiet.
func recordedNodes(handle check.Handle) []string {
	nodes := append(handle.Journal.Nodes(), ledger.Open[address.Record](handle.Ledger, address.Section).Names()...)
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// checkKnownNode lists the nodes only for a name that the ledger lacks.
func checkKnownNode(ctx context.Context, s *engine.Session, handle check.Handle, name string) error {
	if !s.Ledger.Readable(name) {
		return s.Ledger.Damage()
	}
	known := recordedNodes(handle)
	if slices.Contains(known, name) || handle.Journal.IsOnRecord(name) {
		return nil
	}
	nodes, err := handle.Scope.Nodes(ctx)
	if err != nil || nodes.Find(name) != nil {
		return err
	}
	for _, node := range nodes {
		known = append(known, node.Name)
	}
	message := fmt.Sprintf("there is no node %q, and no history of one", name)
	if meant, found := text.Nearest(name, known); found {
		message += fmt.Sprintf("; did you mean %q?", meant)
	} else if s.NeverRan() {
		message += "; " + neverRanIn(s.Client.Namespace)
	}
	return check.BadInput(errors.New(message))
}

func newTimeline(journal *history.Journal, nodes []string, since time.Time) timeline {
	t := timeline{Kind: "nodemend.history", Since: since, Events: []history.Entry{}, Gaps: []gap{}}
	for _, node := range nodes {
		past, found := journal.Of(node)
		for _, entry := range past.Entries {
			if !entry.At.Before(since) {
				t.Events = append(t.Events, entry)
			}
		}
		switch {
		case !found:
			t.Gaps = append(t.Gaps, gap{Node: node, Reason: gapNotRecorded})
		case past.MissingUntil.IsZero() || past.MissingUntil.Before(since):
		case past.Cut:
			t.Gaps = append(t.Gaps, gap{Node: node, Reason: gapCut, Until: past.MissingUntil})
		default:
			t.Gaps = append(t.Gaps, gap{Node: node, Reason: gapNotRecorded, Until: past.MissingUntil})
		}
	}
	slices.SortStableFunc(t.Events, func(a, b history.Entry) int { return a.At.Compare(b.At) })
	return t
}

func (t timeline) writeText(w io.Writer) error {
	table := newTable(w)
	switch {
	case len(t.Events) > 0:
		table.row("TIME", "NODE", "EVENT", "BY", "WHAT")
	case t.Since.IsZero():
		table.row("No events are on record.")
	default:
		table.row("No events are on record since " + utc(t.Since) + ".")
	}
	for _, e := range t.Events {
		table.row(utc(e.At), e.Node, string(e.Kind), cmp.Or(string(e.By), "-"), describeEvent(e.Event))
	}
	for _, g := range t.Gaps[:min(len(t.Gaps), maxGapLines)] {
		table.row(g.String())
	}
	if more := len(t.Gaps) - maxGapLines; more > 0 {
		table.row("The history of " + text.Count(more, "more node") + " is incomplete; -o json lists them.")
	}
	return table.Flush()
}

func (g gap) String() string {
	switch {
	case g.Reason == gapCut:
		return fmt.Sprintf("The history of %s was cut for lack of room: events up to %s are missing.", g.Node, utc(g.Until))
	case g.Until.IsZero():
		return fmt.Sprintf("%s has no history. It starts with the next event that a run sees.", g.Node)
	}
	return fmt.Sprintf("The history of %s starts at %s. Nothing earlier is known.", g.Node, utc(g.Until))
}

func describeEvent(e history.Event) string {
	var parts []string
	switch {
	case e.Kind == history.Move && e.From != nil && e.To != nil:
		parts = append(parts, *e.From+" -> "+*e.To)
	case e.Kind == history.Change:
		parts = append(parts, fmt.Sprintf("%s: %s -> %s", e.Key, quotedOrNone(e.From), quotedOrNone(e.To)))
	case e.Key != nodekey.Key{} && e.From != nil:
		parts = append(parts, e.Key.String()+"="+quotedOrNone(e.From))
	case e.Key != nodekey.Key{}:
		parts = append(parts, e.Key.String())
	}
	if e.Detail != "" {
		parts = append(parts, e.Detail)
	}
	return cmp.Or(strings.Join(parts, "; "), "-")
}

func quotedOrNone(value *string) string {
	if value == nil {
		return "(none)"
	}
	return strconv.Quote(*value)
}

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }
