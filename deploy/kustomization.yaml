apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kustomize/base
# No image is published. Build one, and name it here: see docs/install.md.
images:
  - name: nodemend
    newName: nodemend
