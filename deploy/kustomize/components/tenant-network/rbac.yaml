apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-tenant-network
rules:
  - apiGroups: [jovik31.dev]
    resources: [tenants]
    verbs: [list, patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-tenant-network
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemend-tenant-network
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: nodemend
