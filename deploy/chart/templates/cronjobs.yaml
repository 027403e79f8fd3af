{{- $values := .Values }}
{{- $maintenance := merge (dict "schedule" "0 0 1 1 *" "suspend" true) .Values.maintenance }}
{{- range $name, $job := dict "nodemend" .Values.cronJob "nodemend-maintenance" $maintenance }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
spec:
  schedule: {{ quote $job.schedule }}
  {{- if $job.suspend }}
  suspend: true
  {{- end }}
  concurrencyPolicy: Allow
  startingDeadlineSeconds: 30
  successfulJobsHistoryLimit: 10
  failedJobsHistoryLimit: 10
  jobTemplate:
    metadata:
      labels: {app.kubernetes.io/name: nodemend}
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: {{ int $job.activeDeadlineSeconds }}
      ttlSecondsAfterFinished: {{ int $job.ttlSecondsAfterFinished }}
      template:
        metadata:
          labels: {{ merge (dict "app.kubernetes.io/name" "nodemend") $values.podLabels | toJson }}
          {{- with $values.podAnnotations }}
          annotations: {{ toJson . }}
          {{- end }}
        spec:
          serviceAccountName: nodemend
          priorityClassName: {{ $values.priorityClassName | default "nodemend" | quote }}
          restartPolicy: Never
          terminationGracePeriodSeconds: 15
          hostNetwork: {{ $values.hostNetwork }}
          dnsPolicy: {{ $values.dnsPolicy }}
          enableServiceLinks: false
          {{- with $values.imagePullSecrets }}
          imagePullSecrets: {{ toJson . }}
          {{- end }}
          nodeSelector: {{ toJson $values.nodeSelector }}
          tolerations: {{ concat $values.tolerations (ternary $values.hostNetworkTolerations list $values.hostNetwork) | toJson }}
          affinity: {{ toJson $values.affinity }}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: nodemend
              image: {{ list $values.image.repository $values.image.tag | compact | join ":" | quote }}
              imagePullPolicy: {{ $values.image.pullPolicy }}
              args: [run]
              env:
                {{- include "nodemend.env" (list $values $job) | nindent 16 }}
              envFrom:
                {{- /* First, so that a POD_SELECTOR of the user's wins wherever it is set. */}}
                {{- if include "nodemend.isCalico" $values }}
                - configMapRef: {name: nodemend-calico}
                {{- end }}
                {{- with $values.sinksSecret }}
                - secretRef: {name: {{ quote . }}, optional: true}
                {{- end }}
              resources: {{ toJson $values.resources }}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: policy, mountPath: /etc/nodemend/policy, readOnly: true}
                {{- range $values.extraVolumeMounts }}
                - {{ toJson . }}
                {{- end }}
          volumes:
            - name: policy
              configMap: {name: {{ $values.policyConfigMap | default "nodemend-policy" | quote }}}
            {{- range $values.extraVolumes }}
            - {{ toJson . }}
            {{- end }}
{{- end }}
