apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy, namespace: kube-system}
data:
  kubeconfig.conf: |
    apiVersion: v1
    kind: Config
    clusters:
    - cluster:
        server: https://admin:hunter2@10.7.0.1:6443
      name: default
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-info, namespace: kube-public}
data:
  kubeconfig: |
    clusters:
    - cluster:
        server: https://10.7.0.1:6443
  others: 10.7.0.12 110.7.0.1
---
apiVersion: v1
kind: Service
metadata: {name: ingress, namespace: default}
spec:
  externalIPs: [10.7.0.12, 10.7.0.1]
  ports: [{port: 80}]
---
apiVersion: trace.example/v2
kind: AgentNode
metadata: {name: n1}
spec:
  addresses: [{type: InternalIP, ip: 10.7.0.1}, {type: InternalIP, ip: "FD00:7:0::1"}]
  peers: {10.7.0.1: up}
---
apiVersion: v1
kind: Secret
metadata:
  name: credentials
  namespace: default
  annotations: {server: 10.7.0.1}
stringData: {server: 10.7.0.1}
---
apiVersion: v1
kind: Event
metadata: {name: moved, namespace: default}
involvedObject: {kind: Service, namespace: default, name: ingress}
message: it was 10.7.0.1
