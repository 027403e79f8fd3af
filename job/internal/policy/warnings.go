package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// shortestRebuild is the least keepFor that gives a machine time to be installed and to join again.
const shortestRebuild = time.Hour

// Warnings tell of what the policies say and probably do not mean.
func (s *Set) Warnings() (warnings []report.Notice) {
	if s == nil {
		return nil
	}
	for _, message := range []string{s.keepForWarning(), s.keptLiveWarning(), s.leftOutWarning()} {
		if message != "" {
			warnings = append(warnings, report.Notice{Code: report.NoticeDoubtfulPolicy, Message: "POLICY: " + message})
		}
	}
	return warnings
}

func (s *Set) keepForWarning() string {
	if s.Remember == nil || s.Remember.KeepFor >= shortestRebuild {
		return ""
	}
	return fmt.Sprintf("remember.keepFor of policy %s is only %s, so a node's record may be gone before its rebuild ends; "+
		"m means minutes, so write months as days, such as 90d", s.Remember.Policy, strings.Replace(s.Remember.KeepFor.String(), "m0s", "m", 1))
}

func (s *Set) keptLiveWarning() string {
	names := map[string]bool{}
	holder := "Metis's file has"
	for _, policy := range s.Policies {
		if !policy.Captured {
			continue
		}
		for _, rule := range policy.Rules {
			for key := range rule.Values.All {
				if s.KeepsLive(policy.Name, key) {
					names[key.Name] = true
					if policy.Name == nodesName {
						holder = "the Node manifests have"
					}
				}
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return holder + " keys that hold a node's address or member name, and they keep their live values: " +
		text.List(slices.Sorted(maps.Keys(names))) + "; to end this warning, take them out of the file"
}

func (s *Set) leftOutWarning() string {
	switch len(s.leftOut) {
	case 0:
		return ""
	case 1:
		return s.leftOut[0].Error()
	default:
		return fmt.Sprintf("%v (and %d more)", s.leftOut[0], len(s.leftOut)-1)
	}
}
