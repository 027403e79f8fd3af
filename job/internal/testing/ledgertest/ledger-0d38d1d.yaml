- metadata: {name: nodemend-ledger-00, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "rebuilt":{"addresses":["192.0.2.7"],"since":"2026-12-31T06:50:57.639825978Z"}
      }
    nodes.json: |
      {
      "rebuilt":{"uid":"f4dfb25c-b084-4f4e-8e60-c8dda78327c5","systemUUID":"uuid-of-rebuilt","kept":{"label:katacontainers.io/kata-runtime":"true","label:tier":"tin","taint:edge:PreferNoSchedule":""}}
      }
    owners.json: |
      {
      "397f22ea-3d23-4238-b1ee-7dd3e9dd7b7d":{"namespace":"default","owner":{"apiVersion":"apps/v1","kind":"DaemonSet","name":"agent","uid":"397f22ea-3d23-4238-b1ee-7dd3e9dd7b7d"},"slots":[{"pod":"a6e3584a-36a5-4ed9-b934-aaab9d4557da","node":"moved-1","at":"2026-12-31T06:50:58Z","addresses":["192.0.2.105"]}]}
      }
- metadata: {name: nodemend-ledger-07, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "living":{"addresses":["192.0.2.1"],"since":"2026-12-31T06:50:57.639825978Z"}
      }
    nodes.json: |
      {
      "living":{"uid":"265c8aa3-ff5f-4fb5-b070-dd3ba3e207fd","systemUUID":"uuid-of-living","kept":{"annotation:note":"kept","label:katacontainers.io/kata-runtime":"true","label:rack":"r1","label:tier":"tin","taint:edge:PreferNoSchedule":""}}
      }
- metadata: {name: nodemend-ledger-09, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    settings.json: |
      {
      "remember":{"policy":"main","annotations":["note"],"keepFor":3153600000000000000}
      }
- metadata: {name: nodemend-ledger-10, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    digests.json: |
      {
      "127b9e8cae1d":{"accepted":true,"at":"2026-12-31T06:50:57Z"}
      }
    findings.json: |
      {
      "node-metadata/Node/replaced/replaced":{"findings":[{"check":"node-metadata","code":"metadata-lost","outcome":"manual","reason":"identity-changed","kind":"Node","name":"replaced","node":"replaced","message":"the node registered again without 2 labels and 1 taint; neither its providerID nor its systemUUID shows it to be the same machine","hint":"if it is the same machine, run nodemend restore replaced, or set identity: name under remember in the policy; if not, run nodemend forget replaced","since":"2026-12-31T06:51:02Z"}]}
      }
- metadata: {name: nodemend-ledger-14, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    findings.json: |
      {
      "pod-ip/Pod/default/agent-2/moved-2":{"findings":[{"check":"pod-ip","code":"stale-pod-ip","outcome":"deferred","reason":"max-unavailable","kind":"Pod","namespace":"default","name":"agent-2","node":"moved-2","message":"pod reports 192.0.2.6 but its node is now 192.0.2.106; DaemonSet agent may have 1 of its pods out at a time","since":"2026-12-31T06:51:02Z"}]}
      }
- metadata: {name: nodemend-ledger-21, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "moved-1":{"addresses":["192.0.2.105"],"since":"2026-12-31T06:50:58.869260801Z","replaced":[{"address":"192.0.2.5","lastSeen":"2026-12-31T06:50:57.639825978Z"}]}
      }
    nodes.json: |
      {
      "moved-1":{"uid":"00d5777a-f340-4871-9fae-dbacd1db4b4e","systemUUID":"uuid-of-moved-1","kept":{"label:katacontainers.io/kata-runtime":"true","label:tier":"tin","taint:edge:PreferNoSchedule":""}}
      }
- metadata: {name: nodemend-ledger-22, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    fixes.json: |
      {
      "96fc94ff-b1f8-417f-96ee-5e97cf3007f6":{"label:added=fd0c5087":[1798699857],"label:seeded=fd0c5087":[1798699857],"label:tier=ec66d793":[1798699857]},
      "f4dfb25c-b084-4f4e-8e60-c8dda78327c5":{"label:katacontainers.io/kata-runtime=4db211e5":[1798699862],"label:tier=bd0aeeb0":[1798699862],"taint:edge:PreferNoSchedule=811c9dc5":[1798699862]}
      }
- metadata: {name: nodemend-ledger-24, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "moved-2":{"addresses":["192.0.2.106"],"since":"2026-12-31T06:50:58.869260801Z","replaced":[{"address":"192.0.2.6","lastSeen":"2026-12-31T06:50:57.639825978Z"}]}
      }
    nodes.json: |
      {
      "moved-2":{"uid":"7bc55288-1737-4fbb-9655-1eb31eeec7a2","systemUUID":"uuid-of-moved-2","kept":{"label:katacontainers.io/kata-runtime":"true","label:tier":"tin","taint:edge:PreferNoSchedule":""}}
      }
- metadata: {name: nodemend-ledger-26, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "ruled":{"addresses":["192.0.2.4"],"since":"2026-12-31T06:50:57.639825978Z"}
      }
    nodes.json: |
      {
      "ruled":{"uid":"96fc94ff-b1f8-417f-96ee-5e97cf3007f6","systemUUID":"uuid-of-ruled","kept":{"label:added":"x","label:katacontainers.io/kata-runtime":"true","label:seeded":"x","label:tier":"gold","taint:edge:PreferNoSchedule":""},"claims":{"label:added":{"policy":"main","value":"x"},"label:seeded":{"policy":"main","value":"x"},"label:tier":{"policy":"main","value":"gold","replaced":"tin"}},"once":["label:seeded"]}
      }
- metadata: {name: nodemend-ledger-28, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    fixes.json: |
      {
      "397f22ea-3d23-4238-b1ee-7dd3e9dd7b7d/moved-1":{"pod":[1798699862]}
      }
- metadata: {name: nodemend-ledger-29, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "replaced":{"addresses":["192.0.2.3"],"since":"2026-12-31T06:50:57.639825978Z"}
      }
    findings.json: |
      {
      "pod-ip/Pod/default/ownerless/moved-1":{"findings":[{"check":"pod-ip","code":"stale-pod-ip","outcome":"manual","reason":"no-owner","kind":"Pod","namespace":"default","name":"ownerless","node":"moved-1","message":"pod reports 192.0.2.5 but its node is now 192.0.2.105","hint":"no controller would recreate this pod; delete it and create it again yourself","since":"2026-12-31T06:51:02Z"}]}
      }
    nodes.json: |
      {
      "departed":{"uid":"4f875cac-3bb3-4215-a38f-be8abd7a57b3","systemUUID":"uuid-of-departed","goneAt":"2026-12-31T06:50:58Z","kept":{"label:katacontainers.io/kata-runtime":"true","label:tier":"tin","taint:edge:PreferNoSchedule":""}},
      "replaced":{"uid":"79ec7c11-bde2-4714-b42c-f6c80086c515","systemUUID":"another","former":[{"uid":"5d5a0b61-21d3-4fe7-89a7-2b0d67c110b4","systemUUID":"uuid-of-replaced","goneAt":"2026-12-31T06:50:58Z","kept":{"label:katacontainers.io/kata-runtime":"true","label:tier":"tin","taint:edge:PreferNoSchedule":""}}]}
      }
