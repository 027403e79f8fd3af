package address

import (
	"net/netip"
	"slices"
	"strings"

	netutils "k8s.io/utils/net"
)

// maxSpelling is more than any address and its port take up.
const maxSpelling = 64

// Wanted says which addresses a search is for. [Set.Has], [Set.Index] and [netip.Prefix.Contains] all serve.
type Wanted func(netip.Addr) bool

// Index is as Has, but takes no longer for thousands of addresses than for one.
func (s Set) Index() Wanted {
	members := make(map[netip.Addr]bool, len(s))
	for _, address := range s {
		members[address] = true
	}
	return func(address netip.Addr) bool { return members[address] }
}

// FindIn returns those of the wanted addresses that the text holds as whole addresses, in the
// order of wanted. The text may be anything, such as a URL, a command line, JSON or a sentence.
func FindIn(text string, wanted Set) Set {
	if len(wanted) == 0 {
		return nil
	}
	return wanted.Where(FindWanted(text, wanted.Has).Has)
}

// FindWanted is as [FindIn], but returns the addresses in ascending order.
func FindWanted(text string, wanted Wanted) (found Set) {
	for at := 0; at < len(text); {
		address, length := readWord(text[at:])
		at += length
		if address.IsValid() && wanted(address) {
			found = append(found, address)
		}
	}
	slices.SortFunc(found, netip.Addr.Compare)
	return slices.Compact(found)
}

// readWord reads what the text starts with: an address, another word, or a separator.
// It takes words whole, so the next call never starts in the middle of a name or a number.
func readWord(text string) (address netip.Addr, length int) {
	word := prefixOf(text, isAlphanumeric)
	rest := text[len(word):]
	if strings.HasPrefix(rest, ":") && prefixOf(word, isHex) == word {
		if address, length = readIPv6(text); address.IsValid() {
			return address, length
		}
	}
	if word == "" {
		return netip.Addr{}, separatorLength(text)
	}

	// A dot between digits goes on with the number, as in 10.0.0.1.5 and v1.10.0.0.1.
	length = len(word)
	dots := 0
	for length+1 < len(text) && text[length] == '.' && isDigit(text[length-1]) && isDigit(text[length+1]) {
		length += 1 + len(prefixOf(text[length+1:], isAlphanumeric))
		dots++
	}
	if dots == 3 {
		address = Parse(text[:length])
	}
	if strings.HasPrefix(text[length:], ":") {
		length++ // this colon is not the start of a "::"
	}
	return address, length
}

// readIPv6 reads the longest address that the text starts with. A port or a full stop may follow it.
func readIPv6(text string) (address netip.Addr, length int) {
	run := prefixOf(text[:min(len(text), maxSpelling)], func(c byte) bool { return isHex(c) || c == ':' || c == '.' })
	if len(run) < len(text) && isAlphanumeric(text[len(run)]) {
		run = run[:strings.LastIndexAny(run, ":.")+1] // its end is the start of another word
	}
	if !strings.Contains(run, "::") && strings.Count(run, ":") < 6 {
		return netip.Addr{}, 0
	}
	run = strings.TrimRight(run, ".")
	if strings.Count(run, ".") < 3 {
		run, _, _ = strings.Cut(run, ".") // it does not end in an IPv4 address
	}
	if address = Parse(run); address.IsValid() {
		return address, len(run)
	}
	withoutPort := run[:max(0, strings.LastIndexByte(run, ':'))]
	return Parse(withoutPort), len(withoutPort)
}

// separatorLength takes an escape such as \n, \u003d or %2F as one separator, so that
// its letters do not join the address after it.
func separatorLength(text string) int {
	switch {
	case len(text) >= 2 && text[0] == '\\' && strings.IndexByte("nrt", text[1]) >= 0:
		return 2
	case len(text) >= 6 && text[0] == '\\' && text[1] == 'u' && prefixOf(text[2:6], isHex) == text[2:6]:
		return 6
	case len(text) >= 4 && text[0] == '%' && '2' <= text[1] && text[1] <= '7' && isHex(text[2]) && isHex(text[3]):
		return 3
	}
	return 1
}

// Parse reads an address as Kubernetes does. The result is not valid if the text is no address.
func Parse(text string) netip.Addr {
	address, _ := netip.AddrFromSlice(netutils.ParseIPSloppy(text))
	return address.Unmap()
}

func prefixOf(text string, allowed func(byte) bool) string {
	for i := range len(text) {
		if !allowed(text[i]) {
			return text[:i]
		}
	}
	return text
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isHex(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
