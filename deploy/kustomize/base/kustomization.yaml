apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - priorityclass.yaml
  - cronjobs.yaml
  # Roles that are left out of the build until a component asks for one. They stand here
  # so that read-only finds them, whether it is listed before that component or after it.
  - optional
patches:
  - path: pod.yaml
    target: {kind: CronJob}
configMapGenerator:
  - name: nodemend-policy
    namespace: nodemend
    files: [policy.yaml]
    # Every run is a new pod, so a change needs no rollout.
    options: {disableNameSuffixHash: true}
