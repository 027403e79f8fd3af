package trace_test

import (
	"os"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab/labtest"
)

func TestMain(m *testing.M) { os.Exit(labtest.Run(m)) }
