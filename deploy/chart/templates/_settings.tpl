{{/* Every setting. A run only warns of a misspelt one, so the chart refuses it. */}}
{{- define "nodemend.settingNames" -}}
ALERTMANAGER_TOKEN ALERTMANAGER_TOKEN_FILE ALERTMANAGER_URL ALERTMANAGER_URL_FILE API_SERVER APPROVE
BATCH_SIZE BRAKE BRAKE_PODS CA_FILE CHECKS CLUSTER_CIDRS CLUSTER_NAME DRY_RUN FAIL_ON_DRIFT HEARTBEAT_TOKEN
HEARTBEAT_TOKEN_FILE HEARTBEAT_URL HEARTBEAT_URL_FILE K3K_SELECTOR LOCK_WAIT LOG_FORMAT LOG_LEVEL
MAX_FIXES MAX_UNAVAILABLE NAMESPACE NETBIRD_ADOPT NETBIRD_TOKEN NETBIRD_TOKEN_FILE NETBIRD_URL
NETBIRD_URL_FILE NODES NODE_SELECTOR NOTIFY_DRY_RUN OUTPUT POD_ACTION POD_GATE POD_SELECTOR POLICY
PUSHGATEWAY_TOKEN PUSHGATEWAY_TOKEN_FILE PUSHGATEWAY_URL PUSHGATEWAY_URL_FILE RUNBOOK_URL SETTLE
SLACK_TOKEN SLACK_TOKEN_FILE SLACK_URL SLACK_URL_FILE SUMMARY_BYTES TENANT_GRACE TIMEOUT
UNTIL_CLEAN WEBHOOK_TOKEN WEBHOOK_TOKEN_FILE WEBHOOK_URL WEBHOOK_URL_FILE
{{- end }}

{{/* Takes a list: the values, and the settings of one CronJob. */}}
{{- define "nodemend.checkSettings" -}}
{{- $values := first . }}
{{- $plain := keys $values.settings (last .) }}
{{- $known := regexSplit "\\s+" (include "nodemend.settingNames" .) -1 }}
{{- range concat $plain (keys $values.secretSettings) | sortAlpha }}
{{- if not (has . $known) }}
{{- fail (printf "%s is not a setting; write a name from docs/settings.md, without NODEMEND_" .) }}
{{- end }}
{{- if has . (list "CHECKS" "NAMESPACE" "POLICY") }}
{{- fail (printf "the chart sets %s itself; use the values checks and policy, and helm's --namespace" .) }}
{{- end }}
{{- end }}
{{- range $plain | sortAlpha }}
{{- if regexMatch "(_TOKEN|^SLACK_URL)$" . }}
{{- fail (printf "%s is a secret; keep it in a Secret, and name that in secretSettings" .) }}
{{- end }}
{{- end }}
{{- end }}
