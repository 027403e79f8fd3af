apiVersion: nodemend.io/v1
kind: Policy
metadata: {name: every-field}
rules:
  - name: storage
    nodes: [store-1, "store-*"]
    selector: example.org/disk=nvme
    labels: {example.com/class: fast, example.com/empty: ""}
    annotations: {example.com/shelf: s4}
    taints: ["example.com/storage=true:NoSchedule", {key: example.com/soft, value: x, effect: PreferNoSchedule}]
    unschedulable: false
    exclusive: ["example.com/*"]
  - name: burn-in
    selector:
      matchLabels: {example.org/new: "true"}
      matchExpressions: [{key: example.org/zone, operator: In, values: [a, b]}]
    unschedulable: true
    once: true
remember:
  enabled: true
  annotations: ["example.com/*"]
  cordon: true
  ignore: ["agent.example/*"]
  include: ["nvidia.com/mig.config"]
  identity: name
  keepFor: 48h
