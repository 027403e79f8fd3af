package nodemeta

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/report"
)

// Loading returns the check that first takes a backup's records into the ledger.
func Loading(backup *memory.Backup, keys memory.KeyChoice, options Options) check.Definition {
	passes := 0
	definition := Define(options)
	definition.New = func(handle check.Handle) check.Check {
		handle.Scope.Use(backup.KeepAnnotations)
		return &loadingCheck{metadataCheck: newCheck(handle, options, memory.Request{}), backup: backup, keys: keys, passes: &passes}
	}
	return definition
}

type loadingCheck struct {
	*metadataCheck
	backup *memory.Backup
	keys   memory.KeyChoice
	// passes counts those of the run that have loaded the backup. Only the first tells of it.
	passes  *int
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
	*c.passes++
	if *c.passes == 1 {
		c.outcome.News = []report.Notice{loaded}
	}
}

func (c *loadingCheck) Plan() check.Plan {
	p := c.metadataCheck.Plan()
	p.Add(c.outcome)
	return p
}
