{{- if not .Values.readOnly }}
{{ include "nodemend.clusterRole" (list . "events") }}
rules:
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
{{- end }}
