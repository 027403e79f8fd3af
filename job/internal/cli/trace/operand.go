package trace

import (
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
)

// Operand is one of an address, a range and a node's name.
type Operand struct {
	Address netip.Addr
	Range   netip.Prefix
	Node    string
}

// ParseOperand takes what could be both for an address. Such a node is named as in node/10.0.0.1.
func ParseOperand(text string) (Operand, error) {
	if prefix, err := netip.ParsePrefix(text); err == nil && !prefix.Addr().Is4In6() {
		return Operand{Range: prefix.Masked()}, nil
	}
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
		return Operand{}, check.BadInput(fmt.Errorf("%q is not an IP address, a CIDR or a node's name; give an address without its port, as in 10.0.0.11 or 10.0.0.0/24", text))
	}
	return Operand{Node: name}, nil
}
