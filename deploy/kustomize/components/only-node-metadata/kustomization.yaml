# Turns pod-ip and node-address off, and leaves out their role.
# It leaves no right to list pods, so BRAKE_PODS is off too; brake-pods adds both back.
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
                      - {name: NODEMEND_CHECKS, value: node-metadata}
  - patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: nodemend-pod-ip}
  - patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: nodemend-pod-ip}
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
  - target: {kind: ConfigMap, name: "nodemend-(maintenance-)?defaults"}
    patch: |-
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: both-defaults
      data:
        NODEMEND_BRAKE_PODS: null
