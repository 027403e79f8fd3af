apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - priorityclass.yaml
  - defaults.yaml
  - cronjobs.yaml
  # Never installed. The components note their order on it, and refuse one that would give another install.
  - listed.yaml
patches:
  - path: pod.yaml
    target: {kind: CronJob}
configMapGenerator:
  - name: nodemend-policy
    namespace: nodemend
    files: [policy.yaml]
    # Every run is a new pod, so a change needs no rollout.
    options: {disableNameSuffixHash: true}
