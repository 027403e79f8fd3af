package tenantnet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// Agents build their devices from a Tenant's settings once, and mean to undo any later edit. So:
//
//   - The settings are recorded, by the Tenant's UID, once an agent has completed an entry and nothing blocks the Tenant.
//   - From then on the check goes by the record, and sets an edit back.
//   - The record goes with the Tenant, or when that lists no node any more.

const settingsSection ledger.Section = "tenants"

// settings are the fields of a spec that cannot change while the Tenant is in use.
type settings struct {
	Name   string `json:"name"`
	VNI    int64  `json:"vni"`
	Prefix int64  `json:"prefix"`
}

// useRecordedSettings puts the recorded settings in place of edited ones, and drops the records that are done with.
func (c *tenantCheck) useRecordedSettings() {
	wanted := map[string]bool{}
	for _, b := range c.broken {
		wanted[string(b.Ref.UID)] = true
	}
	for _, t := range c.tenants {
		recorded, found := c.settings.Get(string(t.Metadata.UID))
		wanted[string(t.Metadata.UID)] = len(t.Spec.Nodes) > 0
		if found && len(t.Spec.Nodes) > 0 && recorded != t.Spec.settings {
			t.edited = new(t.Spec.settings)
			t.Spec.settings = recorded
		}
	}
	for _, uid := range c.settings.NamesWhere(func(uid string) bool { return !wanted[uid] }) {
		c.settings.Delete(uid)
	}
}

func (c *tenantCheck) recordSettings(t *tenant) {
	if !c.blocked[t.Metadata.Name] && slices.ContainsFunc(t.Spec.Nodes, entry.complete) {
		_ = c.settings.Put(string(t.Metadata.UID), t.Spec.settings) // if the ledger is full, the next run tries again
	}
}

// planSetBack returns the finding of an edit that the Tenant's patch is to undo. It adds one that is held to the plan.
func (c *tenantCheck) planSetBack(t *tenant, p *check.Plan) *report.Finding {
	if t.edited == nil {
		return nil
	}
	if !slices.ContainsFunc(t.Spec.Nodes, func(e entry) bool { return c.scope.IncludesName(e.Node) }) {
		p.Partial = true // the engine would close the finding, since it names no node
		return nil
	}
	finding := newFinding(t.ref(), codeEdited, "", "it is in use, and "+describeEdit(t.Spec.settings, *t.edited))
	finding.Hint = "to change these, delete the Tenant and create it again, which disrupts its pods; " + recycleAdvice("any node that set it up since the edit")
	if c.blocked[t.Metadata.Name] {
		p.Hold(blockedBy(t.Metadata.Name), finding)
		return nil
	}
	return &finding
}

func describeEdit(from, to settings) string {
	var changes []string
	if from.Name != to.Name {
		changes = append(changes, fmt.Sprintf("spec.name was changed from %q to %q", from.Name, to.Name))
	}
	if from.VNI != to.VNI {
		changes = append(changes, fmt.Sprintf("vni was changed from %d to %d", from.VNI, to.VNI))
	}
	if from.Prefix != to.Prefix {
		changes = append(changes, fmt.Sprintf("prefix was changed from %d to %d", from.Prefix, to.Prefix))
	}
	return strings.Join(changes, ", and ")
}

func (s settings) operations() []cluster.Operation {
	return []cluster.Operation{
		{Op: cluster.OpReplace, Path: "/spec/name", Value: cluster.JSON(s.Name)},
		{Op: cluster.OpReplace, Path: "/spec/vni", Value: cluster.JSON(s.VNI)},
		{Op: cluster.OpReplace, Path: "/spec/prefix", Value: cluster.JSON(s.Prefix)},
	}
}
