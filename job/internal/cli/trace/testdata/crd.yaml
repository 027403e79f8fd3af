# Like a CiliumNode. Its lists have a kind of their own, and it is served in two versions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: agentnodes.trace.example}
spec:
  group: trace.example
  scope: Cluster
  names: {plural: agentnodes, kind: AgentNode, listKind: AgentNodeCollection}
  versions:
    - name: v1
      served: true
      storage: false
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    - name: v2
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
