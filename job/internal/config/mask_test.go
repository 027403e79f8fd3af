package config

import (
	"fmt"
	"strings"
	"testing"
)

const key = "Zq7Xk2Lw9Vb4Tn6R"

func TestAConfiguredSecretInAnotherSettingIsNeverShown(t *testing.T) {
	for _, s := range allSettings() {
		for flag, secret := range map[string]string{"--token": key, "--slack-url": "https://hooks.example/services/" + key} {
			loaded, err := Load([]string{"--" + s.flag(), secret, flag, secret, secret}, knownChecks)
			if shown := fmt.Sprintf("%v %+v", err, loaded); err == nil || strings.Contains(shown, key) {
				t.Errorf("--%s=%s shows in %s", s.flag(), secret, shown)
			}
		}
	}
}

func TestOnlyANameOrAnAddressIsShown(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"10.0.0.1": "10.0.0.1", "2001:DB8::A1B2": "2001:DB8::A1B2", "worker-7f3a9c.example.com": "worker-7f3a9c.example.com",
		"ping.example/" + key: "ping.example***", "Bearer " + key: "Bearer***", "TOKEN=" + key: "TOKEN***", "me:" + key + "@host": "me***",
	} {
		if got := Shown(typed); got != want {
			t.Errorf("%q is shown as %q, want %q", typed, got, want)
		}
	}
}

func TestOrdinaryValuesAreNotTakenForSecrets(t *testing.T) {
	t.Setenv("NODEMEND_ALERTMANAGER_URL", "https://monitoring.example")
	for _, arg := range []string{
		"--cluster-name=https://api.example:6443",
		"--context=admin@gke_Project1_europe-west1_c0ffee123456",
		"--node-selector=example.com/token=a1B2c3D4e5F6",
		"--runbook-url=https://monitoring.example/runbook",
		"--api-server=https://rancher.example/k8s/clusters/c-m-7x2k9q4z",
		"pod/kube-system/calico-node-7x2k9",
		"policies.d/my 7f3a9c1d2e.yaml",
	} {
		if _, err := Load([]string{arg}, knownChecks); err != nil {
			t.Errorf("%s: %v", arg, err)
		}
	}
}
