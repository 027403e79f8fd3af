# The built-in list: whose a node's labels, annotations and taints are. The most specific entry decides. A whole name
# comes first, then a pattern with a literal prefix, then any other pattern, then the longest domain. Among equals the
# first listed wins.
#
#   names                        globs that match in any field
#   labels, annotations, taints  globs that match in that field only
#   domains                      match every key under them or their subdomains, in any field
#   onCloudOnly                  limits the entry to nodes that have a cloud provider
#   class                        people (restored unless a program wrote it), others (left off unless an
#                                operator's tool wrote it) or passing (left off whoever wrote it)
#   optOut                       the value with which people turn the system off for a node; the key is then people's
#   rewritten                    the kubelet, the control plane, a cloud or a discovery agent is sure to write it again
#   identity                     its value is the node's own address or member name
#   spared                       an exclusive rule leaves this people's key alone, as it does the other classes
#   reason                       why it has that class, as a finding says it
#   source                       the GitHub repository or the manual that defines the keys

# PEOPLE: the keys that vendors tell people to set. Most would otherwise count as their domain does.

# Kubernetes
- names: [node-role.kubernetes.io/*]
  class: people
  reason: people assign roles, except those that an installer does
  source: kubernetes/website
- domains: [node-restriction.kubernetes.io]
  class: people
  reason: only an administrator can set it
  source: kubernetes/website
- names: [topology.kubernetes.io/zone, topology.kubernetes.io/region]
  class: others
  onCloudOnly: true
  rewritten: true
  reason: the cloud provider sets it
  source: kubernetes/cloud-provider
- names: [topology.kubernetes.io/zone, topology.kubernetes.io/region]
  class: people
  reason: without a cloud provider, people say where a node stands
  source: kubernetes/website
- labels: [node.kubernetes.io/exclude-from-external-load-balancers, node.kubernetes.io/exclude-disruption]
  class: people
  spared: true
  reason: it keeps a node out of load balancers, or out of the count of unhealthy nodes
  source: kubernetes/website, kubernetes/kubernetes
- annotations: [cluster-autoscaler.kubernetes.io/scale-down-disabled]
  class: people
  spared: true
  reason: it keeps the autoscaler from removing a node
  source: kubernetes/autoscaler
- annotations: [karpenter.sh/do-not-disrupt]
  class: people
  spared: true
  reason: it keeps Karpenter from removing a node
  source: kubernetes-sigs/karpenter
- labels: [remediation.medik8s.io/exclude-from-remediation]
  class: people
  reason: it keeps medik8s from repairing a node
  source: medik8s/self-node-remediation

# Hardware
- labels: [
    nvidia.com/mig.config, nvidia.com/device-plugin.config, nvidia.com/vgpu.config, nvidia.com/cc.mode,
    nvidia.com/gpu.workload.config, nvidia.com/gpu.deploy.operands, nvidia.com/gpu-driver-upgrade.skip]
  taints: [nvidia.com/gpu]
  class: people
  spared: true
  reason: it reserves a node for GPU work, or chooses how its GPUs are set up
  source: NVIDIA/cloud-native-docs

# Storage
- labels: [cluster.ocs.openshift.io/openshift-storage]
  taints: [node.ocs.openshift.io/storage]
  class: people
  spared: true
  reason: it gives a node to OpenShift Data Foundation
  source: red-hat-storage/ocs-operator
- labels: [node.longhorn.io/create-default-disk]
  annotations: [node.longhorn.io/default-disks-config, node.longhorn.io/default-node-tags]
  class: people
  reason: it tells Longhorn which disks and tags a new node gets
  source: longhorn/longhorn-manager
- labels: [topology.rook.io/*]
  class: people
  reason: it places a node in Ceph's failure domains
  source: rook/rook

# Networks
- labels: [
    svccontroller.k3s.cattle.io/enablelb, svccontroller.k3s.cattle.io/lbpool, svccontroller.rke2.cattle.io/enablelb,
    svccontroller.rke2.cattle.io/lbpool]
  class: people
  spared: true
  reason: it chooses the nodes of the built-in load balancer
  source: k3s-io/k3s
- labels: [k8s.ovn.org/egress-assignable]
  class: people
  spared: true
  reason: it lets a node carry egress traffic
  source: ovn-kubernetes/ovn-kubernetes
- labels: [submariner.io/gateway]
  class: people
  reason: it makes a node a gateway to other clusters
  source: submariner-io/submariner
- annotations: [projectcalico.org/RouteReflectorClusterID, projectcalico.org/ASNumber]
  class: people
  spared: true
  reason: it sets a node's part in BGP
  source: projectcalico/calico
- annotations: [flannel.alpha.coreos.com/public-ip*-overwrite, flannel.alpha.coreos.com/node-public-ip*]
  class: people
  identity: true
  spared: true
  reason: it tells flannel which address to use for a node
  source: flannel-io/flannel
- names: [k8s.amazonaws.com/eniConfig]
  class: people
  reason: it chooses the network settings of a node's pods
  source: aws/amazon-vpc-cni-k8s

# PASSING: the keys that were true of the old Node only, whoever wrote them.

# Something is installed. On a rebuilt machine it is not, and pods would land too early.
- labels: [katacontainers.io/kata-runtime]
  class: passing
  reason: it means that Kata Containers is installed
  source: kata-containers/kata-containers
- labels: [nvidia.com/gpu.deploy.*]
  class: passing
  optOut: "false"
  reason: the GPU Operator sets it as it installs each part
  source: NVIDIA/cloud-native-docs
- labels: [kwasm.sh/kwasm-provisioned]
  class: passing
  reason: it means that a WebAssembly runtime is installed
  source: KWasm/kwasm-operator
- labels: [sandbox.gke.io/runtime]
  class: passing
  reason: it means that gVisor is installed
  source: the RuntimeClass and node pools of GKE clusters
- labels: [sysbox-runtime, crio-runtime]
  taints: [sysbox-runtime]
  class: passing
  reason: it means that Sysbox is installed
  source: nestybox/sysbox
- labels: [kmm.node.kubernetes.io/*ready]
  class: passing
  reason: it means that a kernel module is loaded
  source: kubernetes-sigs/kernel-module-management
- labels: [kubevirt.io/schedulable]
  annotations: [kubevirt.io/heartbeat]
  class: passing
  rewritten: true
  reason: it means that KubeVirt's agent is running
  source: kubevirt/kubevirt
- names: [jovik31.dev.tenantcni.*]
  class: passing
  rewritten: true
  reason: it follows the node's tenants, by TenantCNI's agent or the check tenant-network
  source: jovik31/tenantcni

# The node is starting.
- taints: [nodemend.io/pending]
  class: passing
  rewritten: true
  reason: nodemend removes it once a node's metadata is right
  source: nodemend/nodemend
- taints: ["*/agent-not-ready"]
  class: passing
  rewritten: true
  reason: it holds pods back until an agent has started
  source: cilium/cilium
- taints: [cni.istio.io/not-ready]
  class: passing
  rewritten: true
  reason: it holds pods back until Istio's agent has started
  source: Istio's release notes
- taints: [karpenter.sh/unregistered]
  class: passing
  rewritten: true
  reason: it holds pods back until the node is registered
  source: kubernetes-sigs/karpenter
- taints: [node.cluster.x-k8s.io/uninitialized]
  class: passing
  rewritten: true
  reason: it holds pods back until the node is set up
  source: kubernetes-sigs/cluster-api
- taints: [startup-taint.cluster-autoscaler.kubernetes.io/*, ignore-taint.cluster-autoscaler.kubernetes.io/*]
  class: passing
  reason: it holds pods back until the node is set up
  source: kubernetes/autoscaler
- taints: [readiness.k8s.io/*]
  class: passing
  reason: it holds pods back until the node is set up
  source: kubernetes-sigs/node-readiness-controller

# The node is unwell.
- taints: [
    node.kubernetes.io/not-ready, node.kubernetes.io/unreachable, node.kubernetes.io/unschedulable,
    node.kubernetes.io/network-unavailable, node.kubernetes.io/memory-pressure, node.kubernetes.io/disk-pressure,
    node.kubernetes.io/pid-pressure]
  class: passing
  rewritten: true
  reason: Kubernetes adds and removes it as the node's state changes
  source: kubernetes/api
- taints: [node.cloudprovider.kubernetes.io/uninitialized, node.cloudprovider.kubernetes.io/shutdown]
  class: passing
  rewritten: true
  reason: the cloud provider adds and removes it as the node's state changes
  source: kubernetes/cloud-provider
- taints: [status-taint.cluster-autoscaler.kubernetes.io/*]
  class: passing
  reason: it marks a node that is out of use for a while
  source: kubernetes/autoscaler
- names: [node.kubernetes.io/out-of-service]
  class: passing
  reason: it marks a node that is shut down
  source: kubernetes/api
- names: [medik8s.io/fence-agents-remediation, remediation.medik8s.io/*]
  class: passing
  reason: it marks a node that is being fenced or repaired
  source: medik8s/fence-agents-remediation
- taints: [medik8s.io/*]
  class: passing
  reason: it marks a node that is being drained
  source: medik8s/node-maintenance-operator
- annotations: [self-node-remediation.medik8s.io/*]
  class: passing
  reason: it says whether the machine's watchdog is set up
  source: medik8s/self-node-remediation

# The node is on its way out.
- names: [node.dell.com/drain]
  class: passing
  reason: it marks a node that is being removed
  source: dell/csi-baremetal-operator
- taints: [ToBeDeletedByClusterAutoscaler, DeletionCandidateOfClusterAutoscaler]
  class: passing
  reason: it marks a node that is being removed
  source: kubernetes/autoscaler
- taints: [karpenter.sh/disrupted, karpenter.sh/disruption]
  class: passing
  reason: it marks a node that is being removed
  source: kubernetes-sigs/karpenter
- taints: [node.cluster.x-k8s.io/outdated-revision]
  class: passing
  reason: it marks a node that is being replaced
  source: kubernetes-sigs/cluster-api
- labels: [aws-node-termination-handler/action*, aws-node-termination-handler/event-id]
  taints: [aws-node-termination-handler/*]
  class: passing
  reason: it marks a node that the cloud is about to stop
  source: aws/aws-node-termination-handler
- taints: [cloud.google.com/impending-node-termination]
  class: passing
  reason: it marks a node that the cloud is about to stop
  source: GoogleCloudPlatform/k8s-node-termination-handler
- annotations: [
    etcd.k3s.cattle.io/remove, etcd.k3s.cattle.io/removed-node-name, etcd.rke2.cattle.io/remove,
    etcd.rke2.cattle.io/removed-node-name]
  class: passing
  reason: it marks a member that is being removed from etcd
  source: k3s-io/k3s

# The node is being drained, rebooted or upgraded.
- names: [weave.works/kured-*]
  class: passing
  reason: it marks a node that is being rebooted
  source: kubereboot/kured
- names: [
    flatcar-linux-update.v1.flatcar-linux.net/reboot-needed, flatcar-linux-update.v1.flatcar-linux.net/reboot-in-progress,
    flatcar-linux-update.v1.flatcar-linux.net/reboot-ok, flatcar-linux-update.v1.flatcar-linux.net/*-reboot]
  annotations: [flatcar-linux-update.v1.flatcar-linux.net/agent-made-unschedulable]
  class: passing
  reason: it marks a node that is being updated
  source: flatcar/flatcar-linux-update-operator
- labels: [plan.upgrade.cattle.io/*]
  class: passing
  optOut: disabled
  reason: it says which upgrade the machine has had
  source: rancher/system-upgrade-controller
- taints: [UpdateInProgress]
  class: passing
  reason: it marks a node that is being updated
  source: openshift/machine-config-operator
- annotations: [
    machineconfiguration.openshift.io/*Config, machineconfiguration.openshift.io/*Drain, machineconfiguration.openshift.io/state,
    machineconfiguration.openshift.io/reason]
  class: passing
  rewritten: true
  reason: it says which configuration the machine has
  source: openshift/machine-config-operator
- taints: [kops.k8s.io/scheduled-for-update]
  class: passing
  reason: it marks a node that is being updated
  source: kubernetes/kops
- labels: [nvidia.com/gpu-driver-upgrade-state, nvidia.com/mig.config.state, nvidia.com/vgpu.config.state]
  class: passing
  reason: it says how far a change to the node's GPUs has come
  source: NVIDIA/cloud-native-docs
- taints: [kubevirt.io/drain]
  class: passing
  reason: it marks a node that is being drained
  source: kubevirt/kubevirt
- annotations: [talos.dev/cordoned]
  class: passing
  reason: it marks a node that Talos has cordoned
  source: siderolabs/talos

# A person asks for an action, once. On a rebuilt node it would happen again.
- annotations: [node.machine.sapcloud.io/trigger-deletion-by-mcm]
  class: passing
  reason: it triggers the deletion of the machine
  source: gardener/machine-controller-manager
- annotations: [worker.gardener.cloud/restart-systemd-services]
  class: passing
  reason: it triggers a restart of the node's services
  source: gardener/gardener
- annotations: [harvesterhci.io/drain-*, harvesterhci.io/maintain-status]
  class: passing
  reason: it triggers a drain, or marks one
  source: harvester/harvester
- annotations: [draino/drain-retry*]
  class: passing
  reason: it triggers a drain
  source: planetlabs/draino
- annotations: [update.node.deckhouse.io/*]
  class: passing
  reason: it triggers an update or a drain, or marks one
  source: deckhouse/deckhouse
- annotations: [nvidia.com/gpu-driver-upgrade-requested]
  class: passing
  reason: it triggers an upgrade of the GPU driver
  source: NVIDIA/gpu-operator

# An operator's tool keeps notes of its own.
- annotations: [management.cattle.io/pod-limits, management.cattle.io/pod-requests]
  class: passing
  rewritten: true
  reason: Rancher counts the node's pods in it
  source: rancher/rancher
- annotations: [kubectl.kubernetes.io/last-applied-configuration]
  class: passing
  rewritten: true
  reason: it is kubectl's note of the last apply
  source: kubernetes/api

# A storage driver says where the machine is, and cannot register if the Node says otherwise.
- names: [topology.csi.*]
  class: passing
  rewritten: true
  reason: a storage driver sets it to say where the machine is
  source: kubernetes-sigs/vsphere-csi-driver
- names: [topology.*.csi.*]
  class: passing
  rewritten: true
  reason: a storage driver sets it to say where the machine is
  source: kubernetes-sigs/aws-ebs-csi-driver
- labels: [topology.gke.io/zone]
  class: passing
  rewritten: true
  reason: a storage driver sets it to say where the machine is
  source: kubernetes-sigs/gcp-compute-persistent-disk-csi-driver
- labels: [csi.hetzner.cloud/location]
  class: passing
  rewritten: true
  reason: a storage driver sets it to say where the machine is
  source: hetznercloud/csi-driver
- labels: [topology.topolvm.io/node, topology.topolvm.cybozu.com/node]
  class: passing
  rewritten: true
  reason: a storage driver sets it to say where the machine is
  source: topolvm/topolvm
- labels: [topology.hostpath.csi/node]
  class: passing
  rewritten: true
  reason: a storage driver sets it to say where the machine is
  source: kubernetes-csi/csi-driver-host-path
- annotations: [csi.volume.kubernetes.io/nodeid]
  class: passing
  rewritten: true
  reason: the kubelet sets it as storage drivers register
  source: kubernetes/kubernetes

# IDENTITY: the keys in which an agent publishes its node's address or name. An old value sends peers to the wrong place.
- names: [kubernetes.io/hostname, alpha.kubernetes.io/provided-node-ip]
  class: passing
  rewritten: true
  identity: true
  reason: the kubelet sets it
  source: kubernetes/website, kubernetes/cloud-provider
- names: [
    k3s.io/hostname, k3s.io/internal-ip, k3s.io/external-ip, k3s.io/internal-dns, k3s.io/external-dns,
    etcd.k3s.cattle.io/node-address, etcd.k3s.cattle.io/node-name, rke2.io/hostname, rke2.io/internal-ip, rke2.io/external-ip,
    rke2.io/internal-dns, rke2.io/external-dns, etcd.rke2.cattle.io/node-address, etcd.rke2.cattle.io/node-name,
    p2p.k3s.cattle.io/node-address, p2p.k3s.cattle.io/node-addresses, p2p.rke2.cattle.io/node-address,
    p2p.rke2.cattle.io/node-addresses]
  class: passing
  rewritten: true
  identity: true
  reason: it holds the node's own address or name
  source: k3s-io/k3s
- annotations: [networking.talos.dev/self-ips, networking.talos.dev/kubespan-ip, networking.talos.dev/kubespan-endpoints]
  class: passing
  rewritten: true
  identity: true
  reason: it holds the node's own address
  source: siderolabs/talos
- annotations: [rke.cattle.io/internal-ip, rke.cattle.io/external-ip]
  class: passing
  identity: true
  reason: it holds the node's own address
  source: rancher/rke
- annotations: [
    flannel.alpha.coreos.com/public-ip, flannel.alpha.coreos.com/public-ipv6, flannel.alpha.coreos.com/backend-data,
    flannel.alpha.coreos.com/backend-v6-data]
  class: passing
  rewritten: true
  identity: true
  reason: it holds the node's own address
  source: flannel-io/flannel
- annotations: [
    "projectcalico.org/IPv?Address", projectcalico.org/IPv*Addr, projectcalico.org/VXLANTunnelMACAddr*,
    projectcalico.org/Interfaces]
  class: passing
  rewritten: true
  identity: true
  reason: it holds the node's own address
  source: "projectcalico/calico; Interfaces is from published Nodes"
- annotations: [network.cilium.io/ipv*, io.cilium.network.ipv*]
  class: passing
  rewritten: true
  identity: true
  reason: it holds the node's own address
  source: cilium/cilium
- annotations: [
    k8s.ovn.org/host-cidrs, k8s.ovn.org/node-primary-ifaddr, k8s.ovn.org/l3-gateway-config, k8s.ovn.org/node-encap-ips,
    k8s.ovn.org/node-chassis-id]
  class: passing
  rewritten: true
  identity: true
  reason: it holds the node's own address
  source: ovn-kubernetes/ovn-kubernetes
- annotations: [ovn.kubernetes.io/ip_address, ovn.kubernetes.io/mac_address]
  class: passing
  rewritten: true
  identity: true
  reason: it holds the node's own address
  source: kubeovn/kube-ovn
- annotations: [kilo.squat.ai/endpoint, kilo.squat.ai/internal-ip, kilo.squat.ai/wireguard-ip]
  class: passing
  rewritten: true
  identity: true
  reason: it holds the node's own address
  source: squat/kilo

# REWRITTEN: other systems' keys that an ordinary rebuild brings back, so a restore need not name them.

# Kubernetes
- names: [kubernetes.io/os, kubernetes.io/arch, beta.kubernetes.io/os, beta.kubernetes.io/arch]
  class: passing
  rewritten: true
  reason: the kubelet sets it
  source: kubernetes/website
- labels: [node.kubernetes.io/windows-build]
  annotations: [
    volumes.kubernetes.io/controller-managed-attach-detach, node.alpha.kubernetes.io/ttl, kubeadm.alpha.kubernetes.io/cri-socket]
  class: others
  rewritten: true
  reason: the kubelet or the control plane sets it
  source: kubernetes/website, kubernetes/api
- labels: [node.kubernetes.io/instance-type, beta.kubernetes.io/instance-type]
  class: others
  rewritten: true
  reason: the cloud provider sets it
  source: kubernetes/website
- labels: [failure-domain.beta.kubernetes.io/zone, failure-domain.beta.kubernetes.io/region]
  class: others
  onCloudOnly: true
  rewritten: true
  reason: the cloud provider sets it
  source: kubernetes/website

# Distributions
- names: [p2p.k3s.cattle.io/*, p2p.rke2.cattle.io/*]
  labels: [egress.k3s.io/cluster, egress.rke2.io/cluster]
  annotations: [
    k3s.io/node-args, k3s.io/node-env, k3s.io/node-config-hash, k3s.io/encryption-config-hash,
    etcd.k3s.cattle.io/local-snapshots-timestamp, etcd.k3s.cattle.io/s3-snapshots-timestamp, rke2.io/node-args, rke2.io/node-env,
    rke2.io/node-config-hash, rke2.io/encryption-config-hash, etcd.rke2.cattle.io/local-snapshots-timestamp,
    etcd.rke2.cattle.io/s3-snapshots-timestamp]
  class: others
  rewritten: true
  reason: k3s or RKE2 sets it
  source: k3s-io/k3s
- names: [extensions.talos.dev/*]
  annotations: [talos.dev/owned-*, cluster.talos.dev/node-id, networking.talos.dev/*]
  class: others
  rewritten: true
  reason: Talos sets it
  source: siderolabs/talos
- labels: [node.openshift.io/os_id]
  annotations: [machine.openshift.io/machine, machineconfiguration.openshift.io/controlPlaneTopology]
  class: others
  rewritten: true
  reason: OpenShift sets it
  source: openshift/machine-config-operator

# Clouds and provisioners
- labels: [
    eks.amazonaws.com/nodegroup, eks.amazonaws.com/nodegroup-image, eks.amazonaws.com/capacityType,
    eks.amazonaws.com/compute-type, eks.amazonaws.com/sourceLaunchTemplate*, eks.amazonaws.com/instance-*]
  class: others
  rewritten: true
  reason: EKS sets it
  source: awsdocs/amazon-eks-user-guide
- labels: [vpc.amazonaws.com/has-trunk-attached, vpc.amazonaws.com/eniConfig]
  class: others
  rewritten: true
  reason: the network plugin sets it
  source: aws/amazon-vpc-cni-k8s
- labels: [alpha.eksctl.io/cluster-name, alpha.eksctl.io/nodegroup-name, alpha.eksctl.io/instance-id]
  class: others
  rewritten: true
  reason: eksctl sets it
  source: eksctl-io/eksctl, and published Nodes
- labels: [k8s.io/cloud-provider-aws, topology.k8s.aws/*]
  class: others
  rewritten: true
  reason: the cloud provider sets it
  source: kubernetes/cloud-provider-aws
- labels: [
    cloud.google.com/gke-*, cloud.google.com/machine-family, cloud.google.com/private-node,
    iam.gke.io/gke-metadata-server-enabled, addon.gke.io/*-ds-ready, node.kubernetes.io/*-ds-ready, disk-type.gke.io/*]
  annotations: [container.googleapis.com/instance_id, node.gke.io/last-applied-node-*]
  class: others
  rewritten: true
  reason: GKE sets it
  source: published Nodes of GKE clusters
- names: [agentpool, storageprofile, storagetier]
  labels: [
    kubernetes.azure.com/agentpool, kubernetes.azure.com/cluster, kubernetes.azure.com/mode, kubernetes.azure.com/role,
    kubernetes.azure.com/nodepool-type, kubernetes.azure.com/node-image-version, kubernetes.azure.com/os-sku*,
    kubernetes.azure.com/sku-*, kubernetes.azure.com/storageprofile, kubernetes.azure.com/storagetier,
    kubernetes.azure.com/kubelet-*, kubernetes.azure.com/consolidated-additional-properties, kubernetes.azure.com/*network-*,
    kubernetes.azure.com/azure-cni-overlay, kubernetes.azure.com/ebpf-dataplane, kubernetes.azure.com/localdns-*,
    kubernetes.azure.com/accelerator, kubernetes.azure.com/scalesetpriority, kubernetes.azure.com/priority,
    kubernetes.azure.com/fips_enabled]
  class: others
  rewritten: true
  reason: AKS sets it
  source: MicrosoftDocs/azure-aks-docs, Azure/karpenter-provider-azure, and published Nodes
- labels: [
    doks.digitalocean.com/node-id, doks.digitalocean.com/node-pool, doks.digitalocean.com/node-pool-id,
    doks.digitalocean.com/version]
  class: others
  rewritten: true
  reason: DigitalOcean sets it
  source: published Nodes of DigitalOcean clusters
- labels: [instance.hetzner.cloud/provided-by]
  class: others
  rewritten: true
  reason: the cloud provider sets it
  source: hetznercloud/hcloud-cloud-controller-manager
- labels: [
    karpenter.sh/nodepool, karpenter.sh/capacity-type, karpenter.sh/registered, karpenter.sh/initialized,
    karpenter.sh/do-not-sync-taints]
  annotations: [karpenter.sh/nodepool-hash*, karpenter.sh/nodeclaim-min-values-relaxed]
  class: others
  rewritten: true
  reason: Karpenter sets it
  source: kubernetes-sigs/karpenter
- names: [karpenter.k8s.aws/instance-*, karpenter.k8s.aws/ec2nodeclass*]
  class: others
  rewritten: true
  reason: Karpenter sets it
  source: aws/karpenter-provider-aws
- annotations: [
    cluster.x-k8s.io/cluster-name, cluster.x-k8s.io/cluster-namespace, cluster.x-k8s.io/machine, cluster.x-k8s.io/owner-*,
    cluster.x-k8s.io/*-from-machine]
  class: others
  rewritten: true
  reason: Cluster API sets it
  source: kubernetes-sigs/cluster-api

# Networks
- annotations: [flannel.alpha.coreos.com/backend-type, flannel.alpha.coreos.com/kube-subnet-manager]
  class: others
  rewritten: true
  reason: flannel sets it at each start
  source: flannel-io/flannel
- annotations: [projectcalico.org/WireguardPublicKey*]
  class: others
  rewritten: true
  reason: Calico sets it at each start
  source: projectcalico/calico
- annotations: [network.cilium.io/encryption-key]
  class: others
  rewritten: true
  reason: Cilium sets it at each start
  source: cilium/cilium
- annotations: [k8s.ovn.org/node-*, k8s.ovn.org/network-ids, k8s.ovn.org/zone-name]
  class: others
  rewritten: true
  reason: OVN-Kubernetes sets it
  source: ovn-kubernetes/ovn-kubernetes

# Discovery
- names: [feature.node.kubernetes.io/*, nfd.node.kubernetes.io/*]
  class: others
  rewritten: true
  reason: Node Feature Discovery sets it
  source: kubernetes-sigs/node-feature-discovery
- labels: [
    nvidia.com/cuda.*, nvidia.com/gfd.timestamp, nvidia.com/gpu.present, nvidia.com/gpu.count, nvidia.com/gpu.product,
    nvidia.com/gpu.memory, nvidia.com/gpu.family, nvidia.com/gpu.machine, nvidia.com/gpu.mode, nvidia.com/gpu.replicas,
    nvidia.com/gpu.compute.*, nvidia.com/gpu.sharing-strategy, nvidia.com/mig.capable, nvidia.com/mig.strategy,
    nvidia.com/mps.capable, nvidia.com/vgpu.present]
  class: others
  rewritten: true
  reason: GPU feature discovery sets it
  source: NVIDIA/k8s-device-plugin
- names: [cpumanager]
  labels: [kubevirt.io/cpumanager]
  domains: [node.kubevirt.io]
  class: others
  rewritten: true
  reason: KubeVirt sets it to describe the processor
  source: "kubevirt/kubevirt; kubevirt.io/cpumanager is from published Nodes"

# OTHERS: the rest of other systems' keys. Nothing is known of who writes them again.
- names: [node-role.kubernetes.io/control-plane, node-role.kubernetes.io/master, node-role.kubernetes.io/etcd]
  class: others
  reason: an installer assigns it
  source: kubernetes/website
- domains: [kubernetes.io, k8s.io]
  class: others
  reason: it is in a domain of Kubernetes
  source: kubernetes/website
- domains: [
    eks.amazonaws.com, alpha.eksctl.io, k8s.aws, cloud.google.com, gke.io, container.googleapis.com, kubernetes.azure.com,
    doks.digitalocean.com, hetzner.cloud]
  class: others
  reason: it is in a cloud's domain
  source: the domain's owner
- domains: [k3s.io, rke2.io, cattle.io, talos.dev, openshift.io]
  class: others
  reason: it is in a distribution's domain
  source: the domain's owner
- domains: [cluster.x-k8s.io, karpenter.sh, karpenter.k8s.aws, karpenter.azure.com]
  class: others
  reason: it is in a provisioner's domain
  source: the domain's owner
- domains: [projectcalico.org, cilium.io, flannel.alpha.coreos.com, k8s.ovn.org]
  class: others
  reason: it is in a network plugin's domain
  source: the domain's owner
- domains: [nvidia.com, kubevirt.io, kured.dev]
  class: others
  reason: it is in the domain of an agent on the node
  source: the domain's owner
- names: [csi.*]
  class: others
  reason: it belongs to a storage driver
  source: kubernetes-csi/docs
