apiVersion: nodemend.io/v1
kind: Policy
metadata:
  name: demo
rules:
  - name: gpu
    nodes: ["gpu-*"]
    labels:
      node-role.kubernetes.io/gpu: ""
      example.com/tier: gold
    taints: ["example.com/gpu=true:NoSchedule"]
