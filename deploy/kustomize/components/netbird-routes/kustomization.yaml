# Turns netbird-routes on, with its role. It needs NETBIRD_URL and NETBIRD_TOKEN: see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
# An index past the end appends, so that several checks can be added.
replacements:
  - source: {kind: ClusterRole, name: nodemend-netbird-routes, options: {delimiter: nodemend-, index: 1}}
    targets:
      - select: {kind: CronJob}
        fieldPaths: ["spec.jobTemplate.spec.template.spec.containers.[name=nodemend].env.[name=NODEMEND_CHECKS].value"]
        options: {delimiter: ",", index: 99}
