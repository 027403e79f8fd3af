package report

// A person's key that a restore did not bring back.
const (
	CodeNotRestored Code   = "not-restored"
	ReasonLeftOff   Reason = "left-off"
)
