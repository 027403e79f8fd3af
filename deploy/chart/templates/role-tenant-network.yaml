{{- if index .Values.checks "tenant-network" }}
{{ include "nodemend.clusterRole" (list . "tenant-network") }}
rules:
  {{- if .Values.readOnly }}
  - {apiGroups: [jovik31.dev], resources: [tenants], verbs: [list]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  {{- else }}
  - {apiGroups: [jovik31.dev], resources: [tenants], verbs: [list, patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  {{- end }}
{{- end }}
