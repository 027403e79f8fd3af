package main

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
)

// agents are the DaemonSets, each with a pod on every node.
var agents = []string{"network-agent", "metrics-agent"}

func (b *bench) pods() int { return b.nodes * len(agents) }

func podName(agent string, node int) string { return fmt.Sprintf("%s-%05d", agent, node) }

func anHourAgo() metav1.Time { return metav1.NewTime(time.Now().Add(-time.Hour)) }

func newDaemonSet(name string) *appsv1.DaemonSet {
	container := corev1.Container{
		Name: "agent", Image: "images.acme.example/platform/" + name + ":v3.29.1", Args: []string{"--config=/etc/agent/config.yaml"},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("250m"), "memory": resource.MustParse("128Mi")}},
		Env: []corev1.EnvVar{
			{Name: "NODE_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}},
			{Name: "HOST_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.hostIP"}}},
		},
		ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"/bin/agent", "ready"}}}},
	}
	for i := range 16 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprintf("AGENT_FEATURE_%02d_MODE", i), Value: "Enabled"})
	}
	spec := corev1.PodSpec{HostNetwork: true, NodeSelector: map[string]string{"kubernetes.io/os": "linux"}}
	for _, path := range []string{"lib/modules", "var/run/agent", "var/lib/agent", "var/log/agent", "sys/fs/bpf", "opt/cni/bin", "etc/agent", "proc"} {
		volume := strings.ReplaceAll(path, "/", "-")
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/" + path}}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: "/host/" + path})
	}
	for _, key := range []string{"not-ready", "unreachable", "disk-pressure", "memory-pressure", "pid-pressure", "unschedulable", "network-unavailable"} {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: "node.kubernetes.io/" + key, Operator: corev1.TolerationOpExists})
	}
	sidecar := *container.DeepCopy()
	sidecar.Name, sidecar.Env = "exporter", sidecar.Env[:6]
	spec.Containers = []corev1.Container{container, sidecar}
	labels := map[string]string{lab.OwnerLabel: name, lab.RepairLabel: "true", "controller-revision-hash": digest(name, 0)[:10], "pod-template-generation": "1"}
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{lab.OwnerLabel: name}},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{"prometheus.io/scrape": "true", "prometheus.io/port": "9091"}},
				Spec:       spec,
			},
		},
	}
}

func newPod(owner *appsv1.DaemonSet, node int) *corev1.Pod {
	template := owner.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name, pod.GenerateName, pod.Spec.NodeName = podName(owner.Name, node), owner.Name+"-", nodeName(node)
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	return pod
}

func markRunning(pod *corev1.Pod, node int) {
	status, ip, started := &pod.Status, address(homeNetwork, node), anHourAgo()
	status.Phase, status.StartTime = corev1.PodRunning, &started
	status.PodIP, status.PodIPs, status.HostIP, status.HostIPs = ip, []corev1.PodIP{{IP: ip}}, ip, []corev1.HostIP{{IP: ip}}
	for _, kind := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: started})
	}
	for _, container := range pod.Spec.Containers {
		running := corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ImageID: container.Image + "@sha256:" + digest(container.Image, 0),
			ContainerID: "containerd://" + digest(pod.Name+container.Name, 0), Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
		}
		for _, mount := range container.VolumeMounts {
			running.VolumeMounts = append(running.VolumeMounts, corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath})
		}
		status.ContainerStatuses = append(status.ContainerStatuses, running)
	}
}
