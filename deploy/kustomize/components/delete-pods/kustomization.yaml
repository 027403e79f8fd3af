# Deletes stale pods instead of evicting them, which ignores disruption budgets.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - roles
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
