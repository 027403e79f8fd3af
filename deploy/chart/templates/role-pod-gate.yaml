{{- if and (index .Values.checks "pod-ip") .Values.settings.POD_GATE }}
{{- $gate := splitList "/" .Values.settings.POD_GATE }}
{{- $resource := splitList "." (first $gate) }}
{{ include "nodemend.clusterRole" (list . "pod-gate") }}
rules:
  - apiGroups: [{{ rest $resource | join "." | quote }}]
    resources: [{{ first $resource | quote }}]
    resourceNames: [{{ last $gate | quote }}]
    verbs: [get]
{{- end }}
