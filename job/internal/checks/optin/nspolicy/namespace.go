package nspolicy

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// namespaceEdit changes a Namespace's labels and their record in one patch. nil removes.
type namespaceEdit struct {
	namespace *metav1.ObjectMeta
	labels    map[string]*string
	record    *string
	// resourceVersion guards the next patch.
	resourceVersion string
}

func namespaceRef(namespace *metav1.ObjectMeta) cluster.Ref {
	return namespaces.Named("", namespace.Name).WithUID(namespace.UID)
}

func bindingEdit(namespace *metav1.ObjectMeta, bound *policy, stored record) *namespaceEdit {
	labels, records := securityLabelEdits(bound.Spec.Level, namespace, stored)
	text := string(cluster.JSON(record{Policy: bound.Name, Labels: records}))
	return &namespaceEdit{namespace: namespace, labels: labels, record: &text, resourceVersion: namespace.ResourceVersion}
}

func unbindingEdit(namespace *metav1.ObjectMeta, stored record, removeBinding bool) *namespaceEdit {
	labels, _ := securityLabelEdits("", namespace, stored)
	if removeBinding {
		labels[bindingLabel] = nil
	}
	return &namespaceEdit{namespace: namespace, labels: labels, resourceVersion: namespace.ResourceVersion}
}

func (e *namespaceEdit) changesRecord() bool {
	return !ptr.Equal(e.record, valueOf(e.namespace.Annotations, recordAnnotation))
}

func (e *namespaceEdit) write(code report.Code, message string) write {
	ref := namespaceRef(e.namespace)
	finding := newFinding(ref, code, message)
	for _, key := range slices.Sorted(maps.Keys(e.labels)) {
		finding.Changes = append(finding.Changes, report.Change{Field: report.FieldLabel, Key: key, From: valueOf(e.namespace.Labels, key), To: e.labels[key]})
	}
	return write{object: ref, finding: finding, desiredDigest: check.Digest(e.record), send: func(ctx context.Context, client *cluster.Client) error {
		return e.patch(ctx, client, e.labels, e.record)
	}}
}

// storeInterimRecord stores a record that lasts until the edit itself is sent.
func (e *namespaceEdit) storeInterimRecord(interim record) sendFunc {
	return func(ctx context.Context, client *cluster.Client) error {
		return e.patch(ctx, client, nil, new(string(cluster.JSON(interim))))
	}
}

func (e *namespaceEdit) patch(ctx context.Context, client *cluster.Client, labels map[string]*string, recordText *string) error {
	metadata := cluster.MetadataPatch{ResourceVersion: e.resourceVersion, Labels: labels, Annotations: map[string]*string{recordAnnotation: recordText}}
	patched, err := cluster.Patch[corev1.Namespace](ctx, client, namespaceRef(e.namespace), types.MergePatchType, map[string]cluster.MetadataPatch{"metadata": metadata})
	if err == nil {
		e.resourceVersion = patched.ResourceVersion
	}
	return err
}
