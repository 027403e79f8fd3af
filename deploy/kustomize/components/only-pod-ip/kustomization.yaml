# Turns node-metadata off, and leaves out its roles.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - order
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
                      - {name: NODEMEND_CHECKS, value: "pod-ip,node-address"}
  - patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: nodemend-node-metadata}
  - patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: nodemend-node-metadata}
  - target: {kind: ClusterRole, name: nodemend-brake-pods}
    patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: nodemend-brake-pods}
  - target: {kind: ClusterRoleBinding, name: nodemend-brake-pods}
    patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: nodemend-brake-pods}
