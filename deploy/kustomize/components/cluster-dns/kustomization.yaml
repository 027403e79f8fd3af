# For sinks with a .svc name.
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
                dnsPolicy: ClusterFirstWithHostNet
