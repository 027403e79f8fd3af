rule_files: [../rules/kube-state-metrics.yaml]
evaluation_interval: 1m
tests:
  - name: the CronJob stops succeeding and recovers
    interval: 1m
    input_series:
      - series: 'kube_cronjob_status_last_successful_time{namespace="nodemend", cronjob="nodemend"}'
        values: 0x14 900+60x5
      - series: 'kube_cronjob_status_last_successful_time{namespace="nodemend", cronjob="nodemend-maintenance"}'
        values: 0x20
    alert_rule_test:
      - {eval_time: 10m, alertname: NodemendCronJobSuccessTooOld, exp_alerts: []}
      - eval_time: 11m
        alertname: NodemendCronJobSuccessTooOld
        exp_alerts:
          - exp_labels: {namespace: nodemend, cronjob: nodemend, severity: critical}
            exp_annotations:
              summary: "No Job of the nodemend CronJob has succeeded for over 10 minutes."
              runbook: docs/runbook.md#nodemendcronjobsuccesstooold
      - {eval_time: 15m, alertname: NodemendCronJobSuccessTooOld, exp_alerts: []}
      - {eval_time: 15m, alertname: NodemendCronJobSuccessMissing, exp_alerts: []}

  - name: the maintenance CronJob does not stand in
    interval: 1m
    input_series:
      - series: 'kube_cronjob_status_last_successful_time{namespace="nodemend", cronjob="nodemend-maintenance"}'
        values: 0+60x20
    alert_rule_test:
      - {eval_time: 9m, alertname: NodemendCronJobSuccessMissing, exp_alerts: []}
      - eval_time: 10m
        alertname: NodemendCronJobSuccessMissing
        exp_alerts:
          - exp_labels: {namespace: nodemend, cronjob: nodemend, severity: critical}
            exp_annotations:
              summary: "Prometheus knows of no successful Job of the nodemend CronJob."
              runbook: docs/runbook.md#nodemendcronjobsuccessmissing
