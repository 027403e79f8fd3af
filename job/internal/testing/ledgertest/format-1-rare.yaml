# The fields of fca963d that the runs behind ledger-fca963d.yaml did not write.
- metadata: {name: nodemend-ledger-14, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    owners.json: |
      {
      "o1":{"namespace":"default","owner":{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"web","uid":"o1"},"offHost":true,"slots":[{"pod":"p1","node":"n1","at":"2026-12-01T08:00:00Z","addresses":["192.0.2.2"],"entry":"web"}],"progress":{"workload":"Deployment/web","healed":2,"out":1,"blocker":"web-1"}}
      }
- metadata: {name: nodemend-ledger-21, namespace: nodemend, labels: {nodemend.io/ledger: "true"}}
  data:
    format: "1"
    addresses.json: |
      {
      "n1":{"addresses":["192.0.2.2"],"since":"2026-12-01T08:00:00Z","move":{"at":"2026-12-01T08:00:00Z","pods":["p1"],"unsure":true}}
      }
    history.json: |
      {
      "n1":{"since":1796112000,"cut":true,"e":[{"t":1796112060,"or":1796112000,"k":"annotation:note","a":"x","b":"y","aCut":true,"bCut":true}]}
      }
    loaded.json: |
      {
      "n1":{"at":"2026-12-01T08:00:00Z","digests":{"u1":"0123456789ab"}}
      }
    nodes.json: |
      {
      "n1":{"uid":"u2","systemUUID":"m1","cloned":true,"otherTaints":["taint:draining:NoSchedule"],"leftOff":{"keys":{"label:a":"1","label:b":"2"},"writer":"kubelet","writers":{"label:b":"installer"},"at":"2026-12-01T08:00:00Z"},"earlierNames":["u1"]}
      }
