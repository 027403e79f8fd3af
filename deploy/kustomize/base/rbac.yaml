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
