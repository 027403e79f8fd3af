# Reports and alerts, with no right to write. List it after the other components.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob}
    patch: |-
      apiVersion: batch/v1
      kind: CronJob
      metadata:
        name: every-cronjob
      spec:
        jobTemplate:
          spec:
            template:
              spec:
                containers:
                  - name: nodemend
                    env:
                      - {name: NODEMEND_DRY_RUN, value: "true"}
                      - {name: NODEMEND_NOTIFY_DRY_RUN, value: "true"}
  - target: {kind: ClusterRole, name: nodemend-pod-ip}
    patch: |-
      - op: replace
        path: /rules
        value:
          - {apiGroups: [""], resources: [pods, nodes], verbs: [list]}
          - {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [get]}
  - target: {kind: ClusterRole, name: nodemend-node-metadata}
    patch: |-
      - op: replace
        path: /rules
        value:
          - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - target: {kind: ClusterRole, name: nodemend-namespace-policy}
    patch: |-
      - op: replace
        path: /rules
        value:
          - {apiGroups: [k3k.io], resources: [virtualclusterpolicies, clusters], verbs: [list]}
          - {apiGroups: [""], resources: [namespaces], verbs: [list]}
          - {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list]}
          - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list]}
          - {apiGroups: [""], resources: [nodes], verbs: [list]}
          - {apiGroups: [apps], resources: [deployments], verbs: [list]}
  - target: {kind: ClusterRole, name: nodemend-tenant-network}
    patch: |-
      - op: replace
        path: /rules
        value:
          - {apiGroups: [jovik31.dev], resources: [tenants], verbs: [list]}
          - {apiGroups: [""], resources: [nodes], verbs: [list]}
          - {apiGroups: [""], resources: [pods], verbs: [list]}
  - target: {kind: ClusterRole, name: nodemend-netbird-routes}
    patch: |-
      - op: replace
        path: /rules
        value:
          - {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses, gateways], verbs: [list]}
          - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [list]}
          - {apiGroups: [netbird.io], resources: [networkrouters], verbs: [list]}
          - {apiGroups: [netbird.io], resources: [networkresources], verbs: [list]}
          - {apiGroups: [""], resources: [services, namespaces, pods], verbs: [list]}
          - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
  - target: {kind: Role, name: nodemend}
    patch: |-
      - op: replace
        path: /rules
        value:
          - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodemend], verbs: [get]}
          - {apiGroups: [""], resources: [configmaps], verbs: [list]}
          - {apiGroups: [""], resources: [configmaps], resourceNames: [nodemend-pause], verbs: [get]}
  - patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: nodemend-events}
  - patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: nodemend-events}
