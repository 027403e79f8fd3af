apiVersion: v1
kind: ConfigMap
metadata:
  name: nodemend-calico
  namespace: nodemend
data:
  # The binary's default, and Calico's own label.
  NODEMEND_POD_SELECTOR: nodemend.io/repair=true;operator.tigera.io/host-networked=true;k8s-app in (calico-node,calico-typha)
