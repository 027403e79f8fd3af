package report

// CodeMaybeStaleEnv is a pod whose container may have taken an address that its node has lost.
const CodeMaybeStaleEnv Code = "maybe-stale-env"

// ReasonTemplateHoldsAddress is a pod whose replacement would be given the lost address again.
const ReasonTemplateHoldsAddress Reason = "template-holds-address"
