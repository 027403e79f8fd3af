package nodemeta

import (
	"strings"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// kinship is how a new Node relates to an earlier one of its name.
type kinship int

const (
	sameMachine kinship = iota
	// undecided waits for the cloud provider to fill in the providerID.
	undecided
	// nameReused is another instance, to which a cloud has given the name.
	nameReused
	// identityChanged may be the same machine, reflashed. Only a person knows.
	identityChanged
)

// cloudID returns a providerID if a cloud gave it. k3s and RKE2 make theirs of the
// node's name, so it says nothing of the machine, and they set no zone.
func cloudID(providerID string) string {
	if strings.HasPrefix(providerID, "k3s://") || strings.HasPrefix(providerID, "rke2://") {
		return ""
	}
	return providerID
}

func kinshipOf(former incarnation, node *cluster.Node, byName bool) kinship {
	was, is := cloudID(former.ProviderID), cloudID(node.ProviderID)
	switch {
	case node.Initializing():
		return undecided
	case byName:
		return sameMachine
	case was != "" && was == is:
		return sameMachine
	case was != "" && is != "":
		return nameReused
	case former.SystemUUID != "" && strings.EqualFold(former.SystemUUID, node.SystemUUID):
		return sameMachine
	}
	return identityChanged
}
