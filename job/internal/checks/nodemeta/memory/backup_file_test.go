package memory_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodemend/nodemend/deploy/lab/capped"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

// firstBackup has every field of the first format. Every later release must read it.
const firstBackup = `{"apiVersion":"nodemend.io/v1","kind":"Backup","createdAt":"2026-03-01T14:00:00Z",` +
	`"remember":{"annotations":["note"],"cordon":true,"ignore":["a/*"],"include":["b/*"],"keepFor":"8760h0m0s"},"nodes":{
"n1":[{"uid":"u2","providerID":"aws:///i-1","systemUUID":"m1","kept":{"annotation:note":"caf\u00e9 \ud83d\ude00","label:tier":"gold"},` +
	`"left":{"label:ready":"yes"},"writer":"kubectl-label","writers":{"label:ready":"acme"},"otherTaints":["taint:x:NoSchedule"],"complete":true,` +
	`"leftOff":{"keys":{"label:old":"1"},"writer":"acme","at":"2026-02-01T00:00:00Z"},` +
	`"claims":{"label:tier":{"policy":"main","value":"gold","replaced":"tin"}},"once":["label:tier"]},` +
	`{"uid":"u1","goneAt":"2026-02-01T00:00:00Z","cloned":true,"kept":{"cordon:unschedulable":"true"}}]
},"checksum":"sha256:d9b83cefacbf71769429759189fc51a2180b7befca172e6a688081b84c8efc28"}
`

func TestABackupAsUsersSaveIt(t *testing.T) {
	t.Parallel()
	var content map[string]any
	checktest.NewWithoutCluster(t).Must(json.Unmarshal([]byte(firstBackup), &content))
	sorted, _ := json.MarshalIndent(content, "", "    ")
	crlf := strings.ReplaceAll(firstBackup, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for form, text := range map[string]string{"as printed": firstBackup, "BOM": "\ufeff" + firstBackup, "CRLF": crlf, "UTF-16": utf16, "jq -S": string(sorted)} {
		backup, err := memory.ReadBackup(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		var again bytes.Buffer
		checktest.NewWithoutCluster(t).Must(backup.Write(&again))
		checktest.WantEqual(t, form, again.String(), firstBackup)
	}
}

func TestABackupTruncatedAnywhereIsRefused(t *testing.T) {
	t.Parallel()
	for length := 1; length < len(strings.TrimSpace(firstBackup)); length++ {
		_, err := memory.ReadBackup(strings.NewReader(firstBackup[:length]))
		if err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("the first %d bytes: %v", length, err)
		}
	}
}

func TestBadBackups(t *testing.T) {
	t.Parallel()
	edited := func(from, to string) string { return strings.Replace(firstBackup, from, to, 1) }
	for name, tt := range map[string]struct{ text, want string }{
		"empty":            {" \r\n", "is empty"},
		"an export":        {checktest.PolicyText("exported", "[]"), "goes in --policy"},
		"a policy in JSON": {`{"apiVersion": "nodemend.io/v1", "kind": "Policy", "rules": []}`, `its kind is "Policy"`},
		"Metis's file":     {`{"n1": {"labels": {}}}`, "no kind"},
		"two backups":      {firstBackup + firstBackup, "line 4"},
		"a later version":  {edited("/v1", "/v2"), `"nodemend.io/v2"`},
		"an unknown field": {edited(`"cloned"`, `"twin"`), `unknown field "twin"`},
		"a changed value":  {edited(`"yes"`, `"no"`), "checksum"},
		"no nodes":         {`{"apiVersion": "nodemend.io/v1", "kind": "Backup", "checksum": "none"}`, "no nodes"},
		"a node's name":    {edited(`"n1"`, `"N *"`), "not the name of a node"},
		"no uid":           {edited(`"u1"`, `""`), "no uid"},
		"a kind of key":    {edited("label:old", "colour:old"), "invalid key"},
		"a label's name":   {edited("label:old", "label:o d"), "node n1: invalid label key"},
		"a label's value":  {edited(`"gold"`, `"go ld"`), "invalid value"},
		"a replaced value": {edited(`"tin"`, `"t n"`), "invalid value"},
		"a cordon's value": {edited(`"true"`, `"false"`), "invalid value"},
		"a writer":         {edited("kubectl-label", `a\nb`), "invalid writer"},
		"keepFor":          {edited("8760h0m0s", "0s"), "keepFor"},
		"a huge value":     {edited("caf", strings.Repeat("a", 1<<18)), "a node holds at most"},
	} {
		if _, err := memory.ReadBackup(strings.NewReader(tt.text)); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v, want %q", name, err, tt.want)
		}
	}
}

// repeated is a file that is never held in memory: its start, that many numbered parts, and its end.
func repeated(start string, parts int, part func(i int) string, end string) io.Reader {
	reader, writer := io.Pipe()
	go func() {
		_, err := io.WriteString(writer, start)
		for i := 0; i < parts && err == nil; i++ {
			_, err = io.WriteString(writer, part(i))
		}
		_, _ = io.WriteString(writer, end)
		_ = writer.Close()
	}()
	return reader
}

const backupStart = `{"apiVersion":"nodemend.io/v1","kind":"Backup","checksum":"none","nodes":{`

func TestAHugeWrongFileIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	capped.Run(t, capped.Limits{MemoryMiB: 256, CPUSeconds: 20}, func() {
		for name, tt := range map[string]struct{ start, part, want string }{
			"a list of objects": {`{"apiVersion":"v1","items":[`, `{"kind":"Pod"},`, "not a backup"},
			"a log":             {"", "a line\n", "not a backup"},
			"zeros":             {"", "\x00", "not text"},
			"white space":       {"", " ", "more than 4 MiB"},
			"one string":        {backupStart + `"`, "a", "more than 4 MiB"},
			"one node":          {backupStart + `"n1":[`, "{},", "no backup"},
			"no end of fields":  {"{", `"kind":"` + strings.Repeat("a", 1000) + `",`, "larger than 128 MiB"},
		} {
			part := strings.Repeat(tt.part, 100)
			_, err := memory.ReadBackup(repeated(tt.start, math.MaxInt, func(int) string { return part }, ""))
			if err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("%s: got %v, want %q", name, err, tt.want)
			}
		}
		_, err := memory.ReadBackup(repeated(backupStart, math.MaxInt, func(i int) string { return fmt.Sprintf(`"n%d":[],`, i) }, ""))
		if err == nil || !strings.Contains(err.Error(), "that a ledger holds") {
			t.Errorf("no end of nodes: %v", err)
		}
	})
}

func TestTheBackupOfAFullLedgerLoadsInLittleMemory(t *testing.T) {
	t.Parallel()
	capped.Run(t, capped.Limits{MemoryMiB: 256, CPUSeconds: 30}, func() {
		const count = 1000
		var nodes cluster.NodeList
		for i := range count {
			nodes = append(nodes, &cluster.Node{Name: fmt.Sprintf("n%04d", i), UID: "new"})
		}
		note := strings.Repeat(`\u00e9`, 10_000) // 57 MiB in all
		record := func(i int) string {
			return fmt.Sprintf(`%q:[{"uid":"old","kept":{"annotation:note":"%s"}}],`, nodes[i].Name, note)
		}
		must := checktest.NewWithoutCluster(t).Must
		backup, err := memory.ReadBackup(repeated(backupStart, count, record, `"last":[]}}`))
		must(err)
		handle := check.Handle{Scope: check.NewScope(nil, check.NodeFilter{}), Ledger: ledger.Empty("test")}
		m := memory.Open(handle, memory.Request{})
		must(m.Observe(nodes, time.Now(), nil))
		load, err := m.NewLoad(backup, nil)
		must(err)
		load.TakeIn()
		notLoaded, loaded := load.Outcome()
		if len(notLoaded) > 0 || !strings.Contains(loaded.Message, "1000 records loaded") {
			t.Errorf("%d are not loaded; %s", len(notLoaded), loaded.Message)
		}
		must(backup.Write(io.Discard))
	})
}
