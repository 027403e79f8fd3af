# Turns BRAKE_PODS on again after only-node-metadata, with a role to list pods. List it after that component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - order
  - roles
patches:
  - target: {kind: ConfigMap, name: "nodemend-(maintenance-)?defaults"}
    patch: |-
      - {op: add, path: /data/NODEMEND_BRAKE_PODS, value: "0"}
