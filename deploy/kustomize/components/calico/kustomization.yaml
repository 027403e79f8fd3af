# Leaves pods alone until the Tigera operator has given its Installation a status.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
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
                      - {name: NODEMEND_POD_GATE, value: installations.operator.tigera.io/default}
