package job

import (
	"os"

	"github.com/nodemend/nodemend/report"
)

const maxTerminationBytes = 4096

// terminationLog is where a kubelet looks for a container's last words.
var terminationLog = "/dev/termination-log"

// writeTerminationMessage puts the summary without its findings where kubectl describe shows it.
func writeTerminationMessage(summary report.Summary) {
	if os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return
	}
	// The kubelet makes the file. Without it there is nobody to read one.
	file, err := os.OpenFile(terminationLog, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return
	}
	defer file.Close()
	summary.Omitted, summary.Findings = len(summary.Findings), []report.Finding{}
	_, _ = file.Write(summary.Line(maxTerminationBytes))
}
