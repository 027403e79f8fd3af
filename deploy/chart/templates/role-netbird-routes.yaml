{{- if index .Values.checks "netbird-routes" }}
{{ include "nodemend.clusterRole" (list . "netbird-routes") }}
rules:
  - {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses, gateways], verbs: [list]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [list{{ if not .Values.readOnly }}, patch{{ end }}]}
  - {apiGroups: [netbird.io], resources: [networkrouters], verbs: [list]}
  - {apiGroups: [netbird.io], resources: [networkresources], verbs: [list{{ if not .Values.readOnly }}, create, patch, delete{{ end }}]}
  - {apiGroups: [""], resources: [services, namespaces, pods], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
{{- end }}
