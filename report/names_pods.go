package report

// CodeReplacementUnready is an owner whose evicted pod has long had no available replacement.
const CodeReplacementUnready Code = "replacement-unready"

// ReasonOtherRevision is a pod whose replacement would be made from another version of the template.
const ReasonOtherRevision Reason = "other-revision"
