# A component of its own, so that the order is checked before this role can collide with the base's.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
