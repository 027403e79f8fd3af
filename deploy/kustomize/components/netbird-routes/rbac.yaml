apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-netbird-routes
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses, gateways]
    verbs: [list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [list, patch]
  - apiGroups: [netbird.io]
    resources: [networkrouters]
    verbs: [list]
  - apiGroups: [netbird.io]
    resources: [networkresources]
    verbs: [list, create, patch, delete]
  - apiGroups: [""]
    resources: [services, namespaces, pods]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-netbird-routes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemend-netbird-routes
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: nodemend
