package address

import (
	"net/netip"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// maxAddresses bounds each list of addresses in a record.
const maxAddresses = 16

// Record is what the ledger knows of one node. All that a verdict rests on is in
// one record, so that no part of it can be older than another.
//
// Its times are written by the API server, as a pod's creationTimestamp is, and are
// compared with nothing else. A node's clock plays no part.
type Record struct {
	Addresses Set       `json:"addresses"`
	Since     time.Time `json:"since"`
	// Replaced stands in place of Past in some stored ledgers. The next change moves it there.
	Replaced []replaced `json:"replaced,omitempty"`
	// Past has each address of the node's earlier lists once, oldest first. The node may still have it.
	Past []pastAddress `json:"past,omitempty"`
	// CompleteSince is set if Past lacks addresses that the node had before that time.
	CompleteSince time.Time   `json:"completeSince,omitzero"`
	Move          *moveRecord `json:"move,omitempty"`
	Missing       missing     `json:"missing,omitzero"`
	// GoneAt is set while no Node has this name.
	GoneAt time.Time `json:"goneAt,omitzero"`

	Node       id                     `json:"node,omitempty"`
	Boot       id                     `json:"boot,omitempty"`
	Pods       map[id]podRecord       `json:"pods,omitempty"`
	Containers map[id]containerRecord `json:"containers,omitempty"`

	// last and mayHaveRebooted tell what this run found, for the pods that it sees for the first time.
	last            candidates
	mayHaveRebooted bool
	// left are the addresses of a move that this run found, after it had listed its pods if movedUnderAllPods.
	left              Set
	movedUnderAllPods bool
	changed           bool
}

type replaced struct {
	Address  netip.Addr `json:"address"`
	LastSeen time.Time  `json:"lastSeen"`
}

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
	rankOnly
)

func rankIn(list Set, address netip.Addr) rank {
	switch family := list.familyOf(address); {
	case len(family) == 1:
		return rankOnly
	case family[0] == address:
		return rankFirst
	}
	return rankExtra
}

// past includes Replaced.
func (r *Record) past() []pastAddress {
	all := slices.Clone(r.Past)
	for _, old := range r.Replaced {
		all = withPast(all, pastAddress{Address: old.Address, Rank: rankOnly, Until: r.Since})
	}
	return all
}

// withPast puts an entry last, in place of an earlier one for its address.
func withPast(all []pastAddress, entry pastAddress) []pastAddress {
	i := slices.IndexFunc(all, func(other pastAddress) bool { return other.Address == entry.Address })
	if i >= 0 {
		entry.Rank = max(entry.Rank, all[i].Rank)
		all = slices.Delete(all, i, i+1)
	}
	return append(all, entry)
}

// wasOnlyExtra reports whether the address is known never to have come first, as a virtual IP usually does not.
func (r *Record) wasOnlyExtra(address netip.Addr) bool {
	return slices.ContainsFunc(r.Past, func(p pastAddress) bool { return p.Address == address && p.Rank == rankExtra })
}

// advance brings the record up to the node as it was listed. missedChanges says that
// earlier runs saw changes of address that this copy of the record may lack.
// now compares with a creationTimestamp, and clock times how long an address is missing.
func (r *Record) advance(node *cluster.Node, now, clock time.Time, missedChanges bool) {
	r.last = candidates{Addresses: r.Addresses, Unknown: missedChanges}
	if missedChanges {
		r.CompleteSince = now
		r.mayHaveRebooted = true
		r.editPods(func(pod *podRecord) { pod.Next.Unknown = true })
	}
	if bootID := shortID(node.BootID); node.BootID != "" && bootID != r.Boot {
		if r.Boot != "" {
			r.noteReboot()
		}
		r.Boot = bootID
		r.changed = true
	}
	if r.Move == nil && len(r.Replaced) > 0 {
		r.Move = &moveRecord{At: r.Since}
	}
	if !r.GoneAt.IsZero() {
		r.GoneAt = time.Time{}
		r.changed = true
	}

	current := Of(node)
	if len(current) == 0 {
		return
	}
	uid := shortID(string(node.UID))
	registeredAgain := r.Node != "" && r.Node != uid
	r.changed = r.changed || r.Node != uid
	r.Node = uid
	if registeredAgain && r.Move != nil {
		r.Move.NewNode = true
	}
	if previous, since := r.Addresses, r.Since; !slices.Equal(current, previous) {
		r.editPods(func(pod *podRecord) { pod.Next = pod.Next.with(r.Addresses) })
		r.closeList(now)
		r.Addresses = current
		r.Since = now
		r.noteMove(node, previous, since, registeredAgain, clock)
	}
	r.settleMissing(clock)
}

func (r *Record) noteReboot() {
	r.mayHaveRebooted = true
	r.editPods(func(pod *podRecord) { pod.Rebooted = true })
	for key, container := range r.Containers {
		container.Boot = earlierBoot
		r.Containers[key] = container
	}
}

// closeList moves the present addresses into Past. If that overflows, extra addresses go first.
func (r *Record) closeList(now time.Time) {
	r.Past = r.past()
	r.Replaced = nil
	for _, address := range r.Addresses {
		r.Past = withPast(r.Past, pastAddress{Address: address, Rank: rankIn(r.Addresses, address), Until: now})
	}
	for len(r.Past) > maxAddresses {
		i := slices.IndexFunc(r.Past, func(p pastAddress) bool { return p.Rank == rankExtra })
		if i < 0 {
			i = 0
			if r.Past[0].Until.After(r.CompleteSince) {
				r.CompleteSince = r.Past[0].Until
			}
		}
		r.Past = slices.Delete(r.Past, i, i+1)
	}
}

func (r *Record) editPods(edit func(*podRecord)) {
	r.changed = true
	for key, pod := range r.Pods {
		edit(&pod)
		r.Pods[key] = pod
	}
}
