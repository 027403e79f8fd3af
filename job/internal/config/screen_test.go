package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestASecretInAnotherSettingIsNeverShown(t *testing.T) {
	const key = "Zq7Xk2Lw9Vb4Tn6R"
	for _, s := range allSettings() {
		for _, text := range []string{"https://hooks.example/services/" + key, "https://user:" + key + "@hooks.example", "--slack-token " + key} {
			loaded, err := Load([]string{"--" + s.flag() + "=" + text}, knownChecks)
			shown := fmt.Sprint(err, loaded.Warnings)
			// A path is valid in these two. The client keeps that of the server out of its errors.
			if s.Name != "APIServer" && s.Name != "RunbookURL" && s.Name != "Context" {
				shown += fmt.Sprintf("%+v", loaded)
			}
			if strings.Contains(shown, key) {
				t.Errorf("--%s=%s shows in %s", s.flag(), text, shown)
			}
		}
	}
}

func TestALowerCaseSecretAsAnOperandIsRefused(t *testing.T) {
	for _, arg := range []string{"webhook-token hunter", "Bearer hunter", "ping.example/5f3a9c1d-hunter", "10.0.0.1:8000/ping/5f3a9c1d-hunter"} {
		loaded, err := Load([]string{"explain", arg}, knownChecks)
		if shown := fmt.Sprint(err, loaded.Args); err == nil || strings.Contains(shown, "hunter") {
			t.Errorf("%s: %s", arg, shown)
		}
	}
}

func TestOrdinaryValuesAreNotTakenForSecrets(t *testing.T) {
	t.Setenv("NODEMEND_ALERTMANAGER_URL", "https://monitoring.example")
	for _, arg := range []string{
		"--cluster-name=arn:aws:eks:eu-west-1:123456789012:cluster/Prod_01",
		"--cluster-name=https://api.example:6443",
		"--context=admin@gke_Project1_europe-west1_c0ffee123456",
		"--nodes=ip-10-0-1-23.eu-west-1.compute.internal,aks-pool1-12345678-vmss00000a,gpu-?",
		"--node-selector=example.com/token=a1B2c3D4e5F6",
		"--policy=policies/7f3a9c1d2e.yaml",
		"--runbook-url=https://monitoring.example/runbook",
		"--api-server=https://rancher.example/k8s/clusters/c-m-7x2k9q4z",
		"--approve=0123456789ab",
		"pod/kube-system/calico-node-7x2k9",
		"node/worker-7f3a9c.example.com",
		"policies.d/my 7f3a9c1d2e.yaml",
		"10.0.0.0/24",
		"2001:DB8::A1B2:C3D4",
	} {
		if _, err := Load([]string{arg}, knownChecks); err != nil {
			t.Errorf("%s: %v", arg, err)
		}
	}
}
