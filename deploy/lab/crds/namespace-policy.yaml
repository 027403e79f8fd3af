# Just enough of k3k's two resources to test the namespace-policy check. Not for a real cluster.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: virtualclusterpolicies.k3k.io
spec:
  group: k3k.io
  scope: Cluster
  names: {kind: VirtualClusterPolicy, plural: virtualclusterpolicies}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                allowedMode: {type: string, default: shared, enum: [shared, virtual]}
                podSecurityAdmissionLevel: {type: string, enum: [privileged, baseline, restricted]}
                disableNetworkPolicy: {type: boolean}
                quota: {type: object, x-kubernetes-preserve-unknown-fields: true}
                limit: {type: object, x-kubernetes-preserve-unknown-fields: true}
                defaultPriorityClass: {type: string}
                defaultNodeSelector: {type: object, additionalProperties: {type: string}}
                defaultServerAffinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
                defaultAgentAffinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
                sync:
                  type: object
                  default: {}
                  properties:
                    services: {type: object, default: {enabled: true}, x-kubernetes-preserve-unknown-fields: true}
                    configMaps: {type: object, default: {enabled: true}, x-kubernetes-preserve-unknown-fields: true}
                    secrets: {type: object, default: {enabled: true}, x-kubernetes-preserve-unknown-fields: true}
                    persistentVolumeClaims: {type: object, default: {enabled: true}, x-kubernetes-preserve-unknown-fields: true}
                    ingresses: {type: object, default: {enabled: false}, x-kubernetes-preserve-unknown-fields: true}
                    priorityClasses: {type: object, default: {enabled: false}, x-kubernetes-preserve-unknown-fields: true}
                    storageClasses: {type: object, default: {enabled: false}, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.k3k.io
spec:
  group: k3k.io
  scope: Namespaced
  names: {kind: Cluster, plural: clusters}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              default: {}
              properties:
                phase: {type: string, default: Unknown}
                policyName: {type: string}
                policy:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    priorityClass: {type: string}
                    nodeSelector: {type: object, additionalProperties: {type: string}}
                    serverAffinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    agentAffinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    sync: {type: object, x-kubernetes-preserve-unknown-fields: true}
