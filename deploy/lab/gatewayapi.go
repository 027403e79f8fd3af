package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// gatewayAPI is the version that NetBird's operator is built with.
const gatewayAPI = "sigs.k8s.io/gateway-api@v1.5.1"

// gatewayCRDs returns the files of the real GatewayClass, Gateway and HTTPRoute, in the module cache.
func gatewayCRDs(ctx context.Context) (files []string, err error) {
	download := exec.CommandContext(ctx, "go", "mod", "download", "-json", gatewayAPI)
	download.Dir = os.TempDir() // outside the module, whose go.sum must not change
	out, err := download.Output()
	if err != nil {
		return nil, fmt.Errorf("download %s: %w: %s", gatewayAPI, err, out)
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(out, &module); err != nil {
		return nil, err
	}
	for _, plural := range []string{"gatewayclasses", "gateways", "httproutes"} {
		files = append(files, filepath.Join(module.Dir, "config/crd/standard", "gateway.networking.k8s.io_"+plural+".yaml"))
	}
	return files, nil
}
