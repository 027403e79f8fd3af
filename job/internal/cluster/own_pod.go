package cluster

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

const ownNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

func ownNamespace() string {
	text, _ := os.ReadFile(ownNamespaceFile) // absent outside a pod
	return strings.TrimSpace(string(text))
}

// boundPod reads the pod's UID from a service account token. A hostNetwork pod
// has the node's hostname, so the token is the only source that needs no setting.
func boundPod(token string) types.UID {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return ""
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil {
		return ""
	}
	var claims struct {
		Kubernetes struct {
			Pod struct {
				UID types.UID `json:"uid"`
			} `json:"pod"`
		} `json:"kubernetes.io"`
	}
	if json.Unmarshal(payload, &claims) != nil {
		return ""
	}
	return claims.Kubernetes.Pod.UID
}
