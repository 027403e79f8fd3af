package memory

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// identityMatch is how a new Node relates to an earlier one of its name.
type identityMatch int

const (
	matchSameMachine identityMatch = iota
	// matchAwaitingProviderID waits for the cloud provider to fill in the providerID.
	matchAwaitingProviderID
	// matchNameReused seems to be another instance, to which a cloud has given the name.
	matchNameReused
	// matchIdentityChanged may be the same machine, reflashed. Only a person knows.
	matchIdentityChanged
)

// cloudID returns a providerID if a cloud gave it. k3s and RKE2 make theirs of the
// node's name, so it says nothing of the machine, and they set no zone.
func cloudID(providerID string) string {
	if strings.HasPrefix(providerID, "k3s://") || strings.HasPrefix(providerID, "rke2://") {
		return ""
	}
	return providerID
}

// placeholderUUIDs are what firmware reports when its maker set none, in both byte orders where they differ.
var placeholderUUIDs = []string{
	"00000000000000000000000000000000", "ffffffffffffffffffffffffffffffff", "fefefefefefefefefefefefefefefefe",
	"03000200040005000006000700080009", "00020003000400050006000700080009",
	"123456781234567890abcddeefaabbcc", "785634123412785690abcddeefaabbcc",
	"4c4c4544000010108010c04f202020a0", "4c4c454400002010802080c04f202020", "44454c4c00001020802080c04f202020",
	"not settable", "not present", "not specified", "uninitialized",
}

// machineUUID returns a systemUUID in one spelling, or nothing for a placeholder.
func machineUUID(systemUUID string) string {
	uuid := strings.ToLower(strings.ReplaceAll(systemUUID, "-", ""))
	if slices.Contains(placeholderUUIDs, uuid) {
		return ""
	}
	return uuid
}

// matchIdentity takes whether a node of another name has this node's systemUUID.
func matchIdentity(former Snapshot, node *cluster.Node, byName, uuidShared bool) identityMatch {
	oldID := cloudID(former.ProviderID)
	newID := cloudID(node.ProviderID)
	uuid := machineUUID(node.SystemUUID)
	sameUUID := uuid != "" && uuid == machineUUID(former.SystemUUID)
	switch {
	case node.Initializing():
		return matchAwaitingProviderID
	case byName, oldID != "" && oldID == newID:
		return matchSameMachine
	case sameUUID && !uuidShared && !former.Cloned:
		return matchSameMachine
	case oldID != "" && newID != "":
		return matchNameReused
	}
	return matchIdentityChanged
}
