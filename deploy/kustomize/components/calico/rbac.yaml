apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-pod-gate
rules:
  - apiGroups: [operator.tigera.io]
    resources: [installations]
    resourceNames: [default]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-pod-gate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemend-pod-gate
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: nodemend
