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

func kinshipOf(former incarnation, node *cluster.Node, byName bool) kinship {
	switch {
	case node.Initializing():
		return undecided
	case byName:
		return sameMachine
	case former.ProviderID != "" && former.ProviderID == node.ProviderID:
		return sameMachine
	case former.ProviderID != "" && node.ProviderID != "":
		return nameReused
	case former.SystemUUID != "" && strings.EqualFold(former.SystemUUID, node.SystemUUID):
		return sameMachine
	}
	return identityChanged
}
