package main

import (
	"cmp"
	"fmt"
)

const howToStop = "Ctrl-C stops the cluster and deletes it."

// printInstructions prints what to type in another terminal.
func (d demo) printInstructions() {
	fmt.Printf(`
Administrator's kubeconfig: %[1]s
nodemend's kubeconfig:      %[2]s

In another terminal, from this directory:

  export KUBECONFIG=%[1]q NODEMEND_POLICY=%[3]q
  %[4]s get pods --all-namespaces --output wide
  %[5]s plan --kubeconfig %[2]q
  %[5]s run --output text --kubeconfig %[2]q
  %[4]s get events --all-namespaces
  %[4]s label node %[6]s example.com/tier-

%[7]s
`, d.cluster.AdminKubeconfig, d.cluster.Kubeconfig, d.policy, cmp.Or(d.cluster.Kubectl, "kubectl"), d.binary, gpuNode.Name, howToStop)
}
