package lab

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
)

// BuildNodemend builds the repository's binary into Dir and returns its path.
func (c *Cluster) BuildNodemend(ctx context.Context) (string, error) {
	binary := c.path("nodemend")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, ".")
	build.Dir = c.root
	_, err := proc.Output(ctx, build)
	return binary, err
}

// Environ returns this process's environment without the user's own settings for
// nodemend, which could point a run in the lab at a real cluster.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "NODEMEND_") || strings.HasPrefix(variable, "KUBECONFIG=")
	})
}
