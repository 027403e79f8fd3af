- metadata: {name: nodemend-ledger-02, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    tenant-entries.json: |
      {
      "w1":{"t1":{"vtepMac":"02:00:00:00:00:01","node":"u1","boot":"b1"}}
      }
- metadata: {name: nodemend-ledger-06, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    protected.json: |
      {
      "hostname/shop.example.com":{"goneAt":"2026-12-01T08:00:00Z"}
      }
- metadata: {name: nodemend-ledger-18, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    tenants.json: |
      {
      "t1":{"name":"amber","vni":40,"prefix":24}
      }
- metadata: {name: nodemend-ledger-21, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    protected.json: |
      {
      "route/shop/web":{}
      }
