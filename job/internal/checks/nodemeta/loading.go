package nodemeta

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/report"
)

// Loading returns the check that first takes a backup's records into the ledger.
func Loading(backup *memory.Backup, keys memory.KeyChoice, options Options) check.Definition {
	var loaded report.Notice
	definition := Define(options)
	definition.New = func(handle check.Handle) check.Check {
		handle.Scope.Use(backup.KeepAnnotations)
		c := newCheck(handle, options, memory.Request{})
		c.onRequest = true
		return &loadingCheck{metadataCheck: c, backup: backup, keys: keys, loaded: &loaded}
	}
	return definition
}

type loadingCheck struct {
	*metadataCheck
	backup *memory.Backup
	keys   memory.KeyChoice
	// loaded is what the first pass of the run has to tell, since the others find nothing left to load.
	loaded  *report.Notice
	load    *memory.Load
	outcome check.Plan
}

func (c *loadingCheck) Observe(ctx context.Context) (err error) {
	if err := c.metadataCheck.Observe(ctx); err != nil {
		return err
	}
	c.load, err = c.memory.NewLoad(c.backup, c.keys)
	return err
}

func (c *loadingCheck) Record() {
	c.load.TakeIn()
	c.metadataCheck.Record()
	notLoaded, loaded := c.load.Outcome()
	c.outcome.Findings = notLoaded
	if c.loaded.Code == "" {
		*c.loaded = loaded
	}
	c.outcome.Warnings = []report.Notice{*c.loaded}
}

func (c *loadingCheck) Plan() check.Plan {
	p := c.metadataCheck.Plan()
	p.Add(c.outcome)
	return p
}
