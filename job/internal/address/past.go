package address

import (
	"net/netip"
	"slices"
	"time"
)

// pastList has each address of a node's earlier lists once, oldest first. The node may still have it.
type pastList []pastAddress

type pastAddress struct {
	Address netip.Addr `json:"address"`
	// Rank is the highest that it has had.
	Rank rank `json:"rank,omitempty"`
	// Until is when a run saw that its last list was over.
	Until time.Time `json:"until"`
}

// rank is an address's place among those of its family. A kubelet gives pods only the first.
type rank int

const (
	rankExtra rank = iota
	rankFirst
	// rankOwn has shown itself to be no virtual IP. To lose it is a move.
	rankOwn
)

func rankIn(list Set, address netip.Addr) rank {
	switch family := list.familyOf(address); {
	case len(family) == 1:
		return rankOwn
	case family[0] == address:
		return rankFirst
	}
	return rankExtra
}

func (p pastList) ofRank(wanted rank) (found Set) {
	for _, past := range p {
		if past.Rank == wanted {
			found = append(found, past.Address)
		}
	}
	return found
}

// with puts an entry last, in place of an earlier one for its address.
func (p pastList) with(entry pastAddress) pastList {
	i := slices.IndexFunc(p, func(other pastAddress) bool { return other.Address == entry.Address })
	if i >= 0 {
		entry.Rank = max(entry.Rank, p[i].Rank)
		p = slices.Delete(p, i, i+1)
	}
	return append(p, entry)
}

// withList takes in a list that the next one has replaced.
func (p pastList) withList(list, next Set, now time.Time) pastList {
	own := p.ofRank(rankOwn)
	for _, address := range list {
		entry := pastAddress{Address: address, Rank: rankIn(list, address), Until: now}
		if isRenumbered(address, list.familyOf(address), next.familyOf(address), own) {
			entry.Rank = rankOwn
		}
		p = p.with(entry)
	}
	return p
}

// isRenumbered tells the loss of one of several addresses from a virtual IP that goes. before and after are its family.
func isRenumbered(address netip.Addr, before, after, own Set) bool {
	kept := before.Where(after.Has)
	switch {
	case len(kept) == 0 && len(after) >= len(before):
		return true // each has a successor
	case address != before[0], after.Has(address), slices.ContainsFunc(before, own.Has):
		return false
	}
	// Nothing but its place shows which was the node's own. A new address must have taken that place, or none be left.
	return len(after) == 0 || !before.Has(after[0])
}

// trimmed drops extra addresses first. completeSince is set if it had to drop others.
func (p pastList) trimmed() (kept pastList, completeSince time.Time) {
	for len(p) > maxAddresses {
		i := slices.IndexFunc(p, func(past pastAddress) bool { return past.Rank == rankExtra })
		if i < 0 {
			i = 0
			completeSince = p[0].Until
		}
		p = slices.Delete(p, i, i+1)
	}
	return p, completeSince
}
