package cluster

import (
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
)

// fieldSet says which fields of a protobuf message to keep, by number. A field
// that maps to nil is kept whole. Most of a Node or a Pod is never looked at, and
// to decode it anyway would be most of a clean run's CPU.
type fieldSet map[protowire.Number]fieldSet

// The numbers are those of k8s.io/api's generated.proto, and never change. A test
// fails if a projection reads a field that is missing here.
var (
	// name, namespace, uid, resourceVersion, creation and deletion time, labels, annotations, owners
	metadataFields  = fieldSet{1: nil, 3: nil, 5: nil, 6: nil, 8: nil, 9: nil, 11: nil, 12: nil, 13: nil}
	conditionFields = fieldSet{1: nil, 2: nil} // type, status

	nodeFields = fieldSet{1: metadataFields, 2: nil, 3: {
		4: conditionFields,
		5: nil,      // addresses
		7: {2: nil}, // nodeInfo.systemUUID
	}}

	containerFields       = fieldSet{1: nil, 7: {3: nil}} // name, env.valueFrom
	containerStatusFields = fieldSet{1: nil, 2: nil}      // name, state

	podFields = fieldSet{
		1: metadataFields,
		2: {2: containerFields, 20: containerFields, 10: nil, 11: nil},                                        // and nodeName, hostNetwork
		3: {1: nil, 2: conditionFields, 6: nil, 12: nil, 8: containerStatusFields, 10: containerStatusFields}, // and phase, podIP, podIPs
	}
)

// slimNode and slimPod decode from protobuf only what their projections read.
type (
	slimNode struct{ corev1.Node }
	slimPod  struct{ corev1.Pod }
)

func (n *slimNode) Unmarshal(data []byte) error { return nodeFields.decode(data, &n.Node) }
func (p *slimPod) Unmarshal(data []byte) error  { return podFields.decode(data, &p.Pod) }

func (s fieldSet) decode(data []byte, into message) error {
	kept, err := s.prune(data)
	if err != nil {
		return err
	}
	return into.Unmarshal(kept)
}

// prune drops the other fields in place: what is kept never grows, so it never overtakes what is unread.
func (s fieldSet) prune(data []byte) ([]byte, error) {
	kept := data[:0]
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return nil, errBadFraming
		}
		field := data[:size]
		data = data[size:]
		inner, wanted := s[number]
		switch {
		case !wanted:
		case inner == nil || kind != protowire.BytesType:
			kept = append(kept, field...)
		default:
			_, _, tagSize := protowire.ConsumeTag(field)
			content, _ := protowire.ConsumeBytes(field[tagSize:])
			content, err := inner.prune(content)
			if err != nil {
				return nil, err
			}
			kept = protowire.AppendBytes(protowire.AppendTag(kept, number, kind), content)
		}
	}
	return kept, nil
}

// interner keeps one copy of the strings that thousands of objects repeat.
type interner map[string]string

func (in interner) of(text string) string {
	if shared, known := in[text]; known {
		return shared
	}
	in[text] = text
	return text
}

func (in interner) share(entries map[string]string) {
	for key, value := range entries {
		entries[in.of(key)] = in.of(value)
	}
}
