# What differs between the two CronJobs. pod.yaml adds what they share.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nodemend
  namespace: nodemend
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      # Several minutes, so that a pod which never starts is still there to keep later runs off its node.
      activeDeadlineSeconds: 295
      ttlSecondsAfterFinished: 600
      template:
        spec:
          containers:
            - name: nodemend
---
# A template for kubectl create job --from, so its schedule never applies.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nodemend-maintenance
  namespace: nodemend
spec:
  schedule: "0 0 1 1 *"
  suspend: true
  jobTemplate:
    spec:
      activeDeadlineSeconds: 1920
      ttlSecondsAfterFinished: 86400
      template:
        spec:
          containers:
            - name: nodemend
              env:
                - {name: NODEMEND_FAIL_ON_DRIFT, value: "true"}
                - {name: NODEMEND_TIMEOUT, value: 30m}
                - {name: NODEMEND_UNTIL_CLEAN, value: "true"}
