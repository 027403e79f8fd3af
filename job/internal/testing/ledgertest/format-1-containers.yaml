- metadata: {name: nodemend-ledger-14, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    owners.json: |
      {
      "o1":{"namespace":"default","owner":{"apiVersion":"apps/v1","kind":"DaemonSet","name":"agent","uid":"o1"},"slotsLost":true}
      }
- metadata: {name: nodemend-ledger-21, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "n1":{"addresses":["192.0.2.2"],"since":"2026-12-01T08:00:00Z","past":[{"address":"192.0.2.1","rank":2,"until":"2026-12-01T08:00:00Z"}],"completeSince":"2026-11-01T08:00:00Z","boot":"b1","pods":{"p1":{"next":{"addresses":["192.0.2.1"],"unknown":true},"rebooted":true}},"containers":{"c1":{"took":["192.0.2.1"],"perhaps":["2001:db8::1"],"unknown":true,"boot":"earlier"}}}
      }
