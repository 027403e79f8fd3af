apiVersion: v1
kind: Namespace
metadata:
  name: nodemend
  labels:
    # No stricter level admits hostNetwork.
    pod-security.kubernetes.io/enforce: privileged
  annotations:
    # Deleting the namespace deletes the ledger.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
