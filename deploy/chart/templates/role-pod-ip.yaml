{{- if index .Values.checks "pod-ip" }}
{{ include "nodemend.clusterRole" (list . "pod-ip") }}
rules:
  {{- if .Values.readOnly }}
  - {apiGroups: [""], resources: [pods, nodes], verbs: [list]}
  {{- else }}
  - {apiGroups: [""], resources: [pods, nodes], verbs: [get, list]}
  {{- if eq (.Values.settings.POD_ACTION | default "evict") "delete" }}
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  {{- else }}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  {{- end }}
  {{- end }}
  - {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [get]}
{{- end }}
