# The fields of TenantCNI's Tenant that tenant-network reads. Like the real one, it checks no values.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenants.jovik31.dev
spec:
  group: jovik31.dev
  names: {kind: Tenant, plural: tenants}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                name: {type: string}
                prefix: {type: integer}
                vni: {type: integer}
                nodes:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
