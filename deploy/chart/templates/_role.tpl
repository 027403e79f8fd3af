{{/* A ClusterRole and its binding. Takes a list: the root context and the name. The rules follow the call. */}}
{{- define "nodemend.clusterRole" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-{{ last . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemend-{{ last . }}
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: {{ (first .).Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-{{ last . }}
{{- end }}
