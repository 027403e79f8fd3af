# Selects Calico's pods whatever the Tigera operator's version, and leaves pods alone
# until the operator has given its Installation a status.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - selector.yaml
patches:
  - target: {kind: "ClusterRole(Binding)?", name: nodemend-pod-gate}
    patch: |-
      - {op: remove, path: /metadata/annotations/config.kubernetes.io~1local-config}
  # First in envFrom, so that a POD_SELECTOR of the user's wins wherever it is set.
  - target: {kind: CronJob}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/envFrom/0
        value: {configMapRef: {name: nodemend-calico}}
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
