# Passes the restricted level, but cannot run while the pod network is down.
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
                hostNetwork: false
                # Without those for nodes whose network is down: the pod could not start there.
                tolerations:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
                  - {key: node-role.kubernetes.io/master, operator: Exists}
                  - {key: CriticalAddonsOnly, operator: Exists}
                  - {key: node.kubernetes.io/unschedulable, operator: Exists}
                  - {key: nodemend.io/pending, operator: Exists}
  - patch: |-
      apiVersion: v1
      kind: Namespace
      metadata:
        name: nodemend
        labels: {pod-security.kubernetes.io/enforce: restricted}
