//go:build e2e

// Package bounds_test holds a run to its limits of time, requests and memory, with inputs too large for make test.
package bounds_test

import (
	"os"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab/labtest"
)

func TestMain(m *testing.M) { os.Exit(labtest.Run(m)) }
