# Turns node-address off. List it after only-pod-ip, and before the components that add a check.
#
# node-address is the second name in NODEMEND_CHECKS. A replacement can only copy,
# so the first name is written over it. A check that is named twice runs once.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - order
replacements:
  - source:
      kind: CronJob
      name: nodemend
      fieldPath: spec.jobTemplate.spec.template.spec.containers.[name=nodemend].env.[name=NODEMEND_CHECKS].value
      options: {delimiter: ",", index: 0}
    targets:
      - select: {kind: CronJob}
        fieldPaths:
          - spec.jobTemplate.spec.template.spec.containers.[name=nodemend].env.[name=NODEMEND_CHECKS].value
        options: {delimiter: ",", index: 1}
