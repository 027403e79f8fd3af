# Each check has a role of its own: leave out the role of a check that is off.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend
  namespace: nodemend
---
# POD_ACTION=delete also needs delete on pods, and POD_GATE needs get on its object.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-pod-ip
rules:
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # To learn whether an owner still wants a replacement for an evicted pod.
  - apiGroups: [apps]
    resources: [daemonsets, replicasets, statefulsets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-pod-ip
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemend-pod-ip
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: nodemend
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-node-metadata
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-node-metadata
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemend-node-metadata
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: nodemend
---
# Cluster-wide, because an Event goes in the namespace of the object that was fixed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-events
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-events
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemend-events
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: nodemend
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodemend
  namespace: nodemend
rules:
  # RBAC cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nodemend]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, create]
  # By name, so that nodemend cannot rewrite its own policy.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, update]
    resourceNames: [
      nodemend-pause, nodemend-ledger-00, nodemend-ledger-01, nodemend-ledger-02,
      nodemend-ledger-03, nodemend-ledger-04, nodemend-ledger-05, nodemend-ledger-06,
      nodemend-ledger-07, nodemend-ledger-08, nodemend-ledger-09, nodemend-ledger-10,
      nodemend-ledger-11, nodemend-ledger-12, nodemend-ledger-13, nodemend-ledger-14,
      nodemend-ledger-15, nodemend-ledger-16, nodemend-ledger-17, nodemend-ledger-18,
      nodemend-ledger-19, nodemend-ledger-20, nodemend-ledger-21, nodemend-ledger-22,
      nodemend-ledger-23, nodemend-ledger-24, nodemend-ledger-25, nodemend-ledger-26,
      nodemend-ledger-27, nodemend-ledger-28, nodemend-ledger-29, nodemend-ledger-30,
      nodemend-ledger-31]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodemend
  namespace: nodemend
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodemend
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: nodemend
