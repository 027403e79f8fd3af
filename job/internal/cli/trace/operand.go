package trace

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/text"
)

const giveTheAddress = "if you know the old address, run: nodemend trace ADDRESS"

// Operand is either an address or a node's name.
type Operand struct {
	Address netip.Addr
	Node    string
}

// ParseOperand takes what could be both for an address. Such a node is named as in node/10.0.0.1.
func ParseOperand(text string) (Operand, error) {
	bare := text
	if strings.Contains(text, ":") {
		bare, _, _ = strings.Cut(strings.Trim(text, "[]"), "%")
	}
	if parsed := address.Parse(bare); parsed.IsValid() {
		return Operand{Address: parsed}, nil
	}
	name := strings.TrimPrefix(text, "node/")
	isMistypedAddress := name == text && strings.Contains(text, ".") && strings.Trim(text, "0123456789.") == ""
	if isMistypedAddress || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return Operand{}, check.BadInput(fmt.Errorf("%q is neither an IP address nor a node's name; give one address, without a port or a prefix length", text))
	}
	return Operand{Node: name}, nil
}

// Addresses returns what to search for. Only a node needs the ledger.
func (o Operand) Addresses(ctx context.Context, s *engine.Session, log *slog.Logger) (address.Set, error) {
	if o.Node == "" {
		return address.Set{o.Address}, nil
	}
	record, nodes, err := readRecord(ctx, s, o.Node)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, giveTheAddress)
	}
	node := nodes.Find(o.Node)
	lost := record.Lost(node)
	if len(lost) == 0 {
		return nil, whyNothingIsLost(s, o.Node, nodes, record)
	}

	if !record.CompleteSince.IsZero() {
		log.Warn("the node may have lost other addresses, which the ledger no longer has", "node", o.Node)
	}
	for _, other := range nodes {
		if taken := lost.Where(address.Of(other).Has); len(taken) > 0 {
			log.Warn("another node has this address, so some objects may hold it rightly", "address", taken.String(), "node", other.Name)
		}
	}
	return lost, nil
}

// readRecord includes a move that no run has stored. The ledger changes only in memory.
func readRecord(ctx context.Context, s *engine.Session, name string) (*address.Record, cluster.NodeList, error) {
	if err := s.ReadLedger(ctx); err != nil {
		return nil, nil, err
	}
	if !s.Ledger.Readable(name) {
		return nil, nil, s.Ledger.Damage()
	}
	handle := s.NewHandle(check.NodeFilter{})
	nodes, err := handle.Scope.Nodes(ctx)
	if err != nil {
		return nil, nil, err
	}
	// An error is a record that did not fit, which matters only if it is this node's.
	if err := handle.Addresses.Update(nodes); err != nil && isBehind(handle.Addresses.Record(name), nodes.Find(name)) {
		return nil, nil, err
	}
	return handle.Addresses.Record(name), nodes, nil
}

func isBehind(record *address.Record, node *cluster.Node) bool {
	return node != nil && !record.Addresses.SameAs(address.Of(node))
}

func whyNothingIsLost(s *engine.Session, name string, nodes cluster.NodeList, record *address.Record) error {
	var why string
	switch registered := nodes.Find(name) != nil; {
	case !registered && len(record.Addresses) == 0:
		return check.BadInput(fmt.Errorf("%w; %s", check.Unknown("node", name, knownNodes(s, nodes)), giveTheAddress))
	case !registered:
		why = fmt.Sprintf("node %s is not registered, and was last seen with %s; to search for that, run: %s",
			name, record.Addresses, text.Command("nodemend trace %s", record.Addresses[0].String()))
	case s.NeverRan():
		why = fmt.Sprintf("no run is on record in namespace %s, so the past of node %s is not known; if nodemend is installed in another, name that with --namespace; %s",
			s.Client.Namespace, name, giveTheAddress)
	default:
		why = fmt.Sprintf("node %s has lost no address since a run first saw it; %s", name, giveTheAddress)
	}
	return check.BadInput(errors.New(why))
}

func knownNodes(s *engine.Session, nodes cluster.NodeList) []string {
	names := ledger.Open[address.Record](s.Ledger, address.Section).Names()
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
