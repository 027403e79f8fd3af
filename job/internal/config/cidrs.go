package config

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

// CIDRs are address ranges.
type CIDRs []netip.Prefix

// Set parses ranges separated by commas. It refuses /0, which a NetworkPolicy cannot except.
func (c *CIDRs) Set(text string) error {
	for item := range strings.FieldsFuncSeq(text, isListSeparator) {
		prefix, err := netip.ParsePrefix(item)
		if err != nil || prefix.Bits() == 0 || prefix.Addr().Is4In6() {
			return fmt.Errorf("%q must be a range such as 10.42.0.0/16 or fd00:42::/56", item)
		}
		*c = append(*c, prefix.Masked())
	}
	if len(*c) == 0 {
		return errors.New("must hold at least one range")
	}
	return nil
}
