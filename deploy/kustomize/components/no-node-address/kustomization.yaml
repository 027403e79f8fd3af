# Turns node-address off, and leaves out the roles of its search.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {group: rbac.authorization.k8s.io, name: nodemend-search.*}
    patch: |-
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: every-search-role-and-binding}
# Empties a place in NODEMEND_CHECKS, so that the other names keep theirs.
# A replacement can only copy, so it copies what stands before "CronJob" in "CronJob".
replacements:
  - source: {kind: CronJob, name: nodemend, fieldPath: kind, options: {delimiter: CronJob, index: 0}}
    targets:
      - select: {kind: CronJob}
        fieldPaths:
          - spec.jobTemplate.spec.template.spec.containers.[name=nodemend].env.[name=NODEMEND_CHECKS].value
        options: {delimiter: ",", index: 1} # node-address
