# A renamed machine that lacks keys of a person.
- metadata: {name: nodemend-ledger-21, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    nodes.json: |
      {
      "n1":{"uid":"u2","systemUUID":"m1","leftOff":{"keys":{"label:a":"1"},"writer":"kubectl-label","at":"2026-12-01T08:00:00Z","missed":{"annotation:b":"only its name is on record","label:a":"it steers nodemend itself"}},"seenRenamed":true}
      }
