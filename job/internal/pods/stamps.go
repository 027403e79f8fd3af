package pods

import (
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// A run by hand often lacks the CronJob's policy. It must not evict a pod that the
// policy only reports, or paces more slowly. So each run notes what its entries match.

// entryStamp is followed by POLICY/NAMESPACE/SELECTOR. Only the last can hold a slash.
const entryStamp = ledger.WorkloadStamp

// StampEntries notes the loaded entries. It waits for no read, since a CronJob
// whose reads keep failing is just when a person runs nodemend by hand.
func StampEntries(policies *policy.Set, stamps ledger.Stamps, now time.Time) {
	maps.DeleteFunc(stamps, func(name string, _ time.Time) bool {
		rest, isEntry := strings.CutPrefix(name, entryStamp)
		policyName, _, _ := strings.Cut(rest, "/")
		return isEntry && policies.Has(policyName)
	})
	for _, entry := range policies.Workloads() {
		for _, selector := range entry.Selectors {
			stamps[entryStamp+entry.Policy+"/"+entry.Namespace+"/"+selector.String()] = now
		}
	}
}

// missingEntries have only their policy, namespace and selector.
func missingEntries(policies *policy.Set, stamps ledger.Stamps, now time.Time) (missing []*policy.Workload) {
	for _, name := range stamps.RecentWith(entryStamp, now) {
		policyName, rest, _ := strings.Cut(name, "/")
		namespace, text, _ := strings.Cut(rest, "/")
		selector, err := labels.Parse(text)
		if err == nil && !policies.Has(policyName) {
			missing = append(missing, &policy.Workload{Policy: policyName, Namespace: namespace, Selectors: []labels.Selector{selector}})
		}
	}
	return missing
}
