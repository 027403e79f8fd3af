package cluster

import (
	"fmt"
	"net/http"
	"regexp"

	"github.com/nodemend/nodemend/job/internal/text"
)

// The API server answers 403 for more than RBAC. Only the text tells a quota or an admission policy from it.
var (
	byQuota     = regexp.MustCompile(`is forbidden: (?:(?:exceeded|failed|status unknown for) quota: |insufficient quota to )`)
	byAdmission = regexp.MustCompile(`admission webhook ".*" denied the request|AdmissionPolicy '.*' .*denied request`)
)

// IsOverQuota reports whether a ResourceQuota refused a write.
func IsOverQuota(err error) bool {
	return statusCode(err) == http.StatusForbidden && byQuota.MatchString(err.Error())
}

func isDeniedByAdmission(err error) bool {
	return statusCode(err) == http.StatusForbidden && byAdmission.MatchString(err.Error())
}

// MayLackPermission reports whether a request was forbidden in a way that a wider role could mend.
func MayLackPermission(err error) bool {
	return statusCode(err) == http.StatusForbidden && !IsOverQuota(err) && !IsNamespaceTerminating(err) && !isDeniedByAdmission(err)
}

// withRemedy adds what to do about a 403 that no role can mend. The server's own words name the quota or the policy.
func withRemedy(err error, namespace string) error {
	switch {
	case IsOverQuota(err):
		return fmt.Errorf("%w; raise that ResourceQuota, or make room under it: %s", err, text.Command("kubectl describe resourcequota -n %s", namespace))
	case IsNamespaceTerminating(err):
		return fmt.Errorf("%w; nothing can be stored there until the namespace has gone and is created again", err)
	case isDeniedByAdmission(err):
		return fmt.Errorf("%w; have that admission rule let this write through", err)
	}
	return err
}
