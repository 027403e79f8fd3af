version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nilerr
    - revive
    - unparam
  settings:
    depguard:
      rules:
        only-job-imports-checks:
          files: ["**/job/internal/**", "**/report/**"]
          deny:
            - {pkg: github.com/nodemend/nodemend/job/internal/checks, desc: only job imports a check}
            - {pkg: github.com/nodemend/nodemend/job/internal/apply, desc: only job drives the gate}
        only-cluster-has-a-client:
          files: ["**/job/**", "**/report/**", "!**/job/internal/cluster/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go/rest, desc: requests go through package cluster and its guard}
            - {pkg: k8s.io/client-go/kubernetes, desc: requests go through package cluster and its guard}
            - {pkg: k8s.io/client-go/dynamic, desc: requests go through package cluster and its guard}
        no-kubernetes-in-reports:
          files: ["**/report/**", "**/job/internal/sink/**"]
          deny:
            - {pkg: k8s.io, desc: report and sink know nothing of Kubernetes}
            - {pkg: github.com/nodemend/nodemend/job/internal/cluster, desc: report and sink know nothing of Kubernetes}
        no-lab-in-the-binary:
          files: ["**/job/**", "**/report/**", "!$test"]
          deny:
            - {pkg: github.com/nodemend/nodemend/deploy, desc: the lab is for tests}
    forbidigo:
      forbid:
        - {pattern: '^permit\.Grant$', msg: a check writes only in a step that the gate calls}
  exclusions:
    rules:
      - {linters: [forbidigo], path: 'job/internal/(apply|ledger|cluster)/'}
    presets:
      - std-error-handling # Close, Flush and printing.

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/nodemend/nodemend]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
