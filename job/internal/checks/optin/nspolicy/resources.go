package nspolicy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func resourceQuotaKind() childKind {
	return &typedKind[corev1.ResourceQuotaSpec]{
		Resource: resourceQuotas,
		wanted: func(bound *policy, _ string, _ *corev1.ResourceQuotaSpec) *corev1.ResourceQuotaSpec {
			quota := bound.Spec.Quota.DeepCopy()
			if quota != nil {
				roundUp(quota.Hard)
			}
			return quota
		},
		mustReplace: func(live, wanted corev1.ResourceQuotaSpec) bool {
			return !slices.Equal(asSet(live.Scopes), asSet(wanted.Scopes))
		},
	}
}

func limitRangeKind() childKind {
	return &typedKind[corev1.LimitRangeSpec]{
		Resource: limitRanges,
		wanted: func(bound *policy, _ string, _ *corev1.LimitRangeSpec) *corev1.LimitRangeSpec {
			limit := bound.Spec.Limit.DeepCopy()
			if limit != nil {
				for i := range limit.Limits {
					applyServerDefaults(&limit.Limits[i])
				}
			}
			return limit
		},
	}
}

// applyServerDefaults makes the item what the server will store, or it would differ for ever.
func applyServerDefaults(item *corev1.LimitRangeItem) {
	if item.Type == corev1.LimitTypeContainer {
		item.Default = filledFrom(item.Default, item.Max)
		item.DefaultRequest = filledFrom(item.DefaultRequest, item.Default, item.Min)
	}
	roundUp(item.Max, item.Min, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio)
}

// filledFrom takes each resource from the first list that has it.
func filledFrom(lists ...corev1.ResourceList) corev1.ResourceList {
	filled := corev1.ResourceList{}
	for _, list := range slices.Backward(lists) {
		for name, quantity := range list {
			filled[name] = quantity.DeepCopy()
		}
	}
	return filled
}

func roundUp(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			quantity.RoundUp(resource.Milli)
			list[name] = quantity
		}
	}
}
