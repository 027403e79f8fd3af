# Deletes stale pods instead of evicting them, which ignores disruption budgets.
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
                      - {name: NODEMEND_POD_ACTION, value: delete}
  - target: {kind: ClusterRole, name: nodemend-pod-ip}
    patch: |-
      # Fails the build after read-only, instead of granting it a write.
      - {op: test, path: /rules/1/resources/0, value: pods/eviction}
      - op: replace
        path: /rules/1
        value: {apiGroups: [""], resources: [pods], verbs: [delete]}
