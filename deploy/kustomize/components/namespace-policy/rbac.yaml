apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-namespace-policy
rules:
  - apiGroups: [k3k.io]
    resources: [virtualclusterpolicies, clusters]
    verbs: [list]
  # Some servers ask for this before they accept an owner reference with blockOwnerDeletion.
  - apiGroups: [k3k.io]
    resources: [virtualclusterpolicies/finalizers]
    verbs: [update]
  - apiGroups: [k3k.io]
    resources: [clusters/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, patch]
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [list, create, update, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, create, update, delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-namespace-policy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemend-namespace-policy
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: nodemend
