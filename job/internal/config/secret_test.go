package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEverySecretHasBothFormsAndIsNeverShown(t *testing.T) {
	const secret = "https://user:hunter2@example.com/hunter2"
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(secret + "\r\n"))
	for _, s := range allSettings() {
		if !s.isSecret() {
			continue
		}
		good, bad := []string{secret}, []string{"hunter2 hunter2"}
		if s.fromFile {
			good = []string{fileWith(t, secret+"\n"), fileWith(t, "\ufeff"+secret+"\r\n"), fileWith(t, utf16)}
			bad = []string{fileWith(t, bad[0]), fileWith(t, "\n"), "/absent/hunter2"}
		}
		for _, text := range good {
			inBothForms(t, s.name, text, func(t *testing.T, _ string, got Loaded, err error) {
				value := reflect.ValueOf(got.Settings).FieldByIndex(s.Index).Interface()
				if err != nil || !reflect.DeepEqual(value, must(s.decode(secret)).Interface()) {
					t.Errorf("got %#v, %v", value, err)
				}
				if shown := fmt.Sprintf("%v %+v", got, got); strings.Contains(shown, "hunter2") {
					t.Errorf("printing the settings shows it: %s", shown)
				}
			})
		}
		for _, text := range bad {
			inBothForms(t, s.name, text, func(t *testing.T, source string, _ Loaded, err error) {
				if expectError(t, err, source); strings.Contains(fmt.Sprint(err), "hunter2") {
					t.Errorf("the error shows it: %v", err)
				}
			})
		}
	}
}

func TestTheTwoFormsOfASecret(t *testing.T) {
	variables := env{"WEBHOOK_TOKEN": "a", "WEBHOOK_TOKEN_FILE": fileWith(t, "b")}
	_, err := load(t, variables)
	expectError(t, err, "WEBHOOK_TOKEN is set too")
	if got, err := load(t, variables, "--webhook-token=c"); err != nil || got.WebhookToken.Secret != "c" {
		t.Errorf("the flag lost: %q, %v", got.WebhookToken.Secret, err)
	}
}

func TestACAFileNeedsACertificate(t *testing.T) {
	_, err := load(t, env{"CA_FILE": fileWith(t, "not PEM")})
	expectError(t, err, "NODEMEND_CA_FILE", "no PEM certificate")
}
