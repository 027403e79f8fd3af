- metadata: {name: nodemend-ledger-09, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    settings.json: |
      {
      "remember":{"policy":"main","disabled":true,"byName":true,"cordon":true,"annotations":["a/*"],"ignore":["b/*"],"include":["c/*"],"keepFor":3600000000000}
      }
- metadata: {name: nodemend-ledger-12, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    nodes.json: |
      {
      "n2":{"uid":"u3","goneAt":"2026-12-01T08:00:00Z","kept":{"label:rack":"r2"}}
      }
- metadata: {name: nodemend-ledger-14, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    owners.json: |
      {
      "o1":{"namespace":"default","owner":{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"web","uid":"o1"},"slots":[{"pod":"p1","node":"n1","at":"2026-12-01T08:00:00Z","addresses":["192.0.2.2"]}],"newest":{"created":"2026-12-01T08:00:00Z","pods":["p2"]},"arrivals":[{"pod":"p2","addresses":["192.0.2.2"]}],"refusedSince":"2026-12-01T08:00:00Z"}
      }
- metadata: {name: nodemend-ledger-18, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    findings.json: |
      {
      "pod-ip/Pod/default/p/n1":{"findings":[{"check":"pod-ip","code":"stale-pod-ip","outcome":"failed","reason":"Forbidden","kind":"Pod","namespace":"default","name":"p","node":"n1","message":"m","hint":"h","since":"2026-12-01T08:00:00Z"}],"failedAt":"2026-12-01T08:00:00Z"}
      }
- metadata: {name: nodemend-ledger-20, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    fixes.json: |
      {
      "o1/n1":{"pod":[1796112000]}
      }
- metadata: {name: nodemend-ledger-21, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    nodes.json: |
      {
      "n1":{"uid":"u2","providerID":"aws:///i-1","systemUUID":"m1","kept":{"annotation:note":"x","cordon:unschedulable":"true","label:tier":"gold","taint:edge:NoSchedule":""},"claims":{"label:tier":{"policy":"trial","value":"gold","replaced":"tin","displaced":{"policy":"main","value":"silver","replaced":"tin"}}},"once":["taint:edge:NoSchedule"],"former":[{"uid":"u1","systemUUID":"m0","goneAt":"2026-12-01T08:00:00Z","kept":{"label:rack":"r1"}}],"intent":{"claims":{"label:new":{"policy":"main","value":""}},"once":["label:new"]}}
      }
    addresses.json: |
      {
      "n1":{"addresses":["192.0.2.2","2001:db8::2"],"since":"2026-12-01T08:00:00Z","replaced":[{"address":"192.0.2.1","lastSeen":"2026-12-01T08:00:00Z"}]}
      }
    proxies.json: |
      {
      "shop.example.com@https://netbird.example.com":{"server":"https://netbird.example.com","domain":"shop.example.com","route":{"name":"web","namespace":"shop"},"routeUID":"r1","marker":"nodemend-0011223344556677","id":"s1","protected":true,"disabled":true}
      }
- metadata: {name: nodemend-ledger-24, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    tenant-missing-nodes.json: |
      {
      "w3":{"since":"2026-12-01T08:00:00Z"}
      }
- metadata: {name: nodemend-ledger-29, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    digests.json: |
      {
      "0123456789ab":{"accepted":true,"at":"2026-12-01T08:00:00Z"}
      }
