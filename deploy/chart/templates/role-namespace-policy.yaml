{{- if index .Values.checks "namespace-policy" }}
{{ include "nodemend.clusterRole" (list . "namespace-policy") }}
rules:
  {{- if .Values.readOnly }}
  - {apiGroups: [k3k.io], resources: [virtualclusterpolicies, clusters], verbs: [list]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list]}
  - {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list]}
  {{- else }}
  - {apiGroups: [k3k.io], resources: [virtualclusterpolicies, clusters], verbs: [list]}
  - {apiGroups: [k3k.io], resources: [virtualclusterpolicies/finalizers], verbs: [update]}
  - {apiGroups: [k3k.io], resources: [clusters/status], verbs: [patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, patch]}
  - {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list, create, update, delete]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, create, update, delete]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list]}
  {{- end }}
{{- end }}
