{{- if index .Values.checks "node-metadata" }}
{{ include "nodemend.clusterRole" (list . "node-metadata") }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: {{ ternary "[list]" "[get, list, patch]" .Values.readOnly }}
{{- end }}
