- metadata: {name: nodemend-ledger-00, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "rebuilt":{"addresses":["192.0.2.7"],"since":"2026-12-31T06:50:49Z","node":"2kxpef7f4gp8j","boot":"16r08ynor7hmj"}
      }
    examined.json: |
      {
      "rebuilt":{"addresses":"939e7747","choices":"cdfb334c","lookAgain":"2026-12-31T06:52:51Z"}
      }
    history.json: |
      {
      "rebuilt":{"e":[{"t":1798699849,"is":"first-seen"},{"t":1798699851,"is":"rebuild"},{"t":1798699851,"k":"label:tier","a":"tin"},{"t":1798699851,"k":"taint:edge:PreferNoSchedule","a":""},{"t":1798699851,"is":"not-restored","k":"label:katacontainers.io/kata-runtime","a":"true","by":"kubelet","d":"it means that Kata Containers is installed"},{"t":1798699851,"k":"label:tier","b":"tin","by":"nodemend"},{"t":1798699851,"k":"taint:edge:PreferNoSchedule","b":"","by":"nodemend"}]}
      }
    nodes.json: |
      {
      "rebuilt":{"uid":"87aa0d7c-d14d-40a9-a9ba-a730dd90d878","systemUUID":"uuid-of-rebuilt","kept":{"label:tier":"tin","taint:edge:PreferNoSchedule":""},"writers":{"label:tier":"kubelet"},"complete":true,"leftOff":{"keys":{"label:katacontainers.io/kata-runtime":"true"},"writer":"kubelet","at":"2026-12-31T06:50:51Z"}}
      }
- metadata: {name: nodemend-ledger-03, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    counts.json: |
      {
      "0":{"owners":1}
      }
    owners.json: |
      {
      "14ac113c-e4e6-42a8-9936-1b668f061126":{"namespace":"default","owner":{"apiVersion":"apps/v1","kind":"DaemonSet","name":"agent","uid":"14ac113c-e4e6-42a8-9936-1b668f061126"},"slots":[{"pod":"897b31c9-6246-4731-92ef-ba63bbecb362","node":"moved-1","at":"2026-12-31T06:50:51Z","addresses":["192.0.2.105"]}],"progress":{"workload":"DaemonSet/agent","out":1}}
      }
- metadata: {name: nodemend-ledger-06, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    findings.json: |
      {
      "node-address/DaemonSet/default/other":{"findings":[{"check":"node-address","code":"unselected-stale-pod","outcome":"manual","reason":"report-only","kind":"DaemonSet","namespace":"default","name":"other","message":"1 stale pod that nothing selects: other (192.0.2.6 in its status, but moved-2 is now 192.0.2.106)","hint":"delete the pods, or have nodemend recreate them; to dismiss this, annotate each pod with nodemend.io/skip=true; to select them, add this line under workloads in the policy, with action: report if an eviction could harm them: - {name: \"other\", namespace: \"default\", selector: \"app=other\"}","since":"2026-12-31T06:50:55Z"}]}
      }
- metadata: {name: nodemend-ledger-07, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "living":{"addresses":["192.0.2.1"],"since":"2026-12-31T06:50:49Z","node":"1etl927ecdc2e","boot":"85udf0klo3sc"}
      }
    examined.json: |
      {
      "living":{"addresses":"4d72e01b","choices":"cdfb334c"}
      }
    history.json: |
      {
      "living":{"e":[{"t":1798699849,"is":"first-seen"},{"t":1798699851,"k":"annotation:note","b":"kept","by":"kubectl-edit"},{"t":1798699851,"k":"label:rack","b":"r1","by":"kubectl-edit"}]}
      }
    nodes.json: |
      {
      "living":{"uid":"e7d4fe15-cc8f-4e1f-ba78-c62a89246e0f","systemUUID":"uuid-of-living","kept":{"annotation:note":"kept","label:rack":"r1","label:tier":"tin","taint:edge:PreferNoSchedule":""},"left":{"label:katacontainers.io/kata-runtime":"true"},"writer":"kubectl-edit","writers":{"label:katacontainers.io/kata-runtime":"kubelet","label:tier":"kubelet","taint:edge:PreferNoSchedule":""},"complete":true}
      }
- metadata: {name: nodemend-ledger-08, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    fixes.json: |
      {
      "87aa0d7c-d14d-40a9-a9ba-a730dd90d878":{"label:tier=bd0aeeb0":[1798699855],"taint:edge:PreferNoSchedule=811c9dc5":[1798699855]}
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
      "127b9e8cae1d":{"accepted":true,"at":"2026-12-31T06:50:50Z"}
      }
    findings.json: |
      {
      "node-metadata/Node/replaced/replaced":{"findings":[{"check":"node-metadata","code":"metadata-lost","outcome":"manual","reason":"identity-changed","kind":"Node","name":"replaced","node":"replaced","message":"the node registered again without 1 label and 1 taint; neither its providerID nor its systemUUID shows it to be the same machine","hint":"if it is the same machine, run nodemend restore replaced, or set identity: name under remember in the policy; if not, run nodemend forget replaced","since":"2026-12-31T06:50:55Z"}],"basis":"127b9e8cae1d","byJob":true}
      }
- metadata: {name: nodemend-ledger-13, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    fixes.json: |
      {
      "7f077487-ef65-4291-bf3a-9fe0048ab950":{"label:added=fd0c5087":[1798699850],"label:seeded=fd0c5087":[1798699850],"label:tier=ec66d793":[1798699850]}
      }
- metadata: {name: nodemend-ledger-14, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    findings.json: |
      {
      "pod-ip/Pod/default/agent-2/moved-2":{"findings":[{"check":"pod-ip","code":"stale-pod-ip","outcome":"deferred","reason":"max-unavailable","kind":"Pod","namespace":"default","name":"agent-2","node":"moved-2","workload":"DaemonSet/agent","message":"pod reports 192.0.2.6 but its node is now 192.0.2.106; DaemonSet agent may have 1 of its pods out at a time","since":"2026-12-31T06:50:55Z"}],"basis":"9d57cb1a","byJob":true}
      }
- metadata: {name: nodemend-ledger-21, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "moved-1":{"addresses":["192.0.2.105"],"since":"2026-12-31T06:50:51Z","past":[{"address":"192.0.2.5","rank":2,"until":"2026-12-31T06:50:51Z"}],"move":{"at":"2026-12-31T06:50:51Z","owners":["3taxuqoqwd5t1",""]},"node":"8es9qbqbdss9","boot":"197hkj2hubv4l"}
      }
    counts.json: |
      {
      "16":{"addresses":1}
      }
    examined.json: |
      {
      "moved-1":{"addresses":"ddd31d59","choices":"cdfb334c","lookAgain":"2026-12-31T06:52:51Z","move":"2026-12-31T06:50:51Z","containers":{"f7a5e25a":["192.0.2.5"]}}
      }
    history.json: |
      {
      "moved-1":{"e":[{"t":1798699849,"is":"first-seen"},{"t":1798699851,"is":"move","a":"192.0.2.5","b":"192.0.2.105"},{"t":1798699851,"is":"eviction","by":"nodemend","d":"Pod default/agent-1 of DaemonSet agent (stale-pod-ip)"}]}
      }
    nodes.json: |
      {
      "moved-1":{"uid":"b227719b-4369-4a8b-b185-b15cc6b0ee1b","systemUUID":"uuid-of-moved-1","kept":{"label:tier":"tin","taint:edge:PreferNoSchedule":""},"left":{"label:katacontainers.io/kata-runtime":"true"},"writer":"kubelet","writers":{"taint:edge:PreferNoSchedule":""},"complete":true}
      }
- metadata: {name: nodemend-ledger-22, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    fixes.json: |
      {
      "14ac113c-e4e6-42a8-9936-1b668f061126/moved-1":{"pod":[1798699855]}
      }
- metadata: {name: nodemend-ledger-24, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "moved-2":{"addresses":["192.0.2.106"],"since":"2026-12-31T06:50:51Z","past":[{"address":"192.0.2.6","rank":2,"until":"2026-12-31T06:50:51Z"}],"move":{"at":"2026-12-31T06:50:51Z","owners":["3taxuqoqwd5t1"]},"node":"3igafi5luxrfq","boot":"jjwojelvw2x4","pods":{"1okefqxt7yusp":{"next":{"addresses":["192.0.2.6"]}}},"containers":{"3nc8gznhefmr4":{"took":["192.0.2.6"]}}}
      }
    counts.json: |
      {
      "9":{"addresses":1}
      }
    examined.json: |
      {
      "moved-2":{"addresses":"46df0a9e","choices":"cdfb334c","open":true,"lookAgain":"2026-12-31T06:52:51Z","move":"2026-12-31T06:50:51Z","containers":{"2f327ea8":["192.0.2.6"],"dfdff9f4":["192.0.2.6"]}}
      }
    history.json: |
      {
      "moved-2":{"e":[{"t":1798699849,"is":"first-seen"},{"t":1798699851,"is":"move","a":"192.0.2.6","b":"192.0.2.106"}]}
      }
    nodes.json: |
      {
      "moved-2":{"uid":"f2ddae6f-c6da-4b9b-99e7-e81d21107904","systemUUID":"uuid-of-moved-2","kept":{"label:tier":"tin","taint:edge:PreferNoSchedule":""},"left":{"label:katacontainers.io/kata-runtime":"true"},"writer":"kubelet","writers":{"taint:edge:PreferNoSchedule":""},"complete":true}
      }
- metadata: {name: nodemend-ledger-26, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "ruled":{"addresses":["192.0.2.4"],"since":"2026-12-31T06:50:49Z","node":"2da6nw1a71hi4","boot":"dddeawuv88az"}
      }
    examined.json: |
      {
      "ruled":{"addresses":"3a46c792","choices":"cdfb334c"}
      }
    history.json: |
      {
      "ruled":{"e":[{"t":1798699849,"is":"first-seen"},{"t":1798699849,"k":"label:added","b":"x","by":"nodemend"},{"t":1798699849,"k":"label:seeded","b":"x","by":"nodemend"},{"t":1798699849,"k":"label:tier","a":"tin","b":"gold","by":"nodemend"}]}
      }
    nodes.json: |
      {
      "ruled":{"uid":"7f077487-ef65-4291-bf3a-9fe0048ab950","systemUUID":"uuid-of-ruled","kept":{"label:added":"x","label:seeded":"x","label:tier":"gold","taint:edge:PreferNoSchedule":""},"left":{"label:katacontainers.io/kata-runtime":"true"},"writer":"nodemend","writers":{"label:katacontainers.io/kata-runtime":"kubelet","taint:edge:PreferNoSchedule":""},"complete":true,"claims":{"label:added":{"policy":"main","value":"x"},"label:seeded":{"policy":"main","value":"x"},"label:tier":{"policy":"main","value":"gold","replaced":"tin"}},"once":["label:seeded"]}
      }
- metadata: {name: nodemend-ledger-29, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "departed":{"addresses":["192.0.2.2"],"since":"2026-12-31T06:50:49Z","goneAt":"2026-12-31T06:50:51Z","node":"qhouqauy40bn","boot":"sbjsn2x7x829"},
      "replaced":{"addresses":["192.0.2.3"],"since":"2026-12-31T06:50:49Z","node":"3g4378xm72kp6","boot":"p4pt1kthxo41"}
      }
    examined.json: |
      {
      "replaced":{"addresses":"703097a1","choices":"cdfb334c","lookAgain":"2026-12-31T06:52:51Z"}
      }
    findings.json: |
      {
      "pod-ip/Pod/default/ownerless/moved-1":{"findings":[{"check":"pod-ip","code":"stale-pod-ip","outcome":"manual","reason":"no-owner","kind":"Pod","namespace":"default","name":"ownerless","node":"moved-1","message":"pod reports 192.0.2.5 but its node is now 192.0.2.105","hint":"no controller would recreate this pod; delete it and create it again yourself","since":"2026-12-31T06:50:55Z"}],"basis":"9d57cb1a","byJob":true}
      }
    history.json: |
      {
      "departed":{"e":[{"t":1798699849,"is":"first-seen"}]},
      "replaced":{"e":[{"t":1798699849,"is":"first-seen"},{"t":1798699851,"is":"rebuild"},{"t":1798699851,"k":"label:tier","a":"tin"},{"t":1798699851,"k":"taint:edge:PreferNoSchedule","a":""}]}
      }
    nodes.json: |
      {
      "departed":{"uid":"bf3eff2a-c4d0-415f-8f21-873d30e60326","systemUUID":"uuid-of-departed","goneAt":"2026-12-31T06:50:51Z","kept":{"label:tier":"tin","taint:edge:PreferNoSchedule":""},"left":{"label:katacontainers.io/kata-runtime":"true"},"writer":"kubelet","writers":{"taint:edge:PreferNoSchedule":""},"complete":true},
      "replaced":{"uid":"934bd5e8-c0ca-4334-846c-86954ac0fb3b","systemUUID":"another","complete":true,"former":[{"uid":"69679b2c-79f3-489c-8787-ddac1ae6ef49","systemUUID":"uuid-of-replaced","goneAt":"2026-12-31T06:50:51Z","kept":{"label:tier":"tin","taint:edge:PreferNoSchedule":""},"left":{"label:katacontainers.io/kata-runtime":"true"},"writer":"kubelet","writers":{"taint:edge:PreferNoSchedule":""},"complete":true}]}
      }
