apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodemend
  namespace: {{ .Release.Namespace | quote }}
rules:
  {{- if .Values.readOnly }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodemend], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [nodemend-pause], verbs: [get]}
  {{- else }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodemend], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [list, create]}
  # By name, so that nodemend cannot rewrite its own policy.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, update]
    resourceNames:
      - nodemend-pause
      {{- range until 32 }}
      - {{ printf "nodemend-ledger-%02d" . }}
      {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodemend
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodemend
subjects:
  - kind: ServiceAccount
    name: nodemend
    namespace: {{ .Release.Namespace | quote }}
