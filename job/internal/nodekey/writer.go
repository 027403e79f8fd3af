package nodekey

import (
	"strings"
	"unicode"
)

// Writer is a field manager. It is empty if nobody is known.
type Writer string

const (
	// Self is nodemend.
	Self Writer = "nodemend"
	// OnRequest is recorded for a key that a person had nodemend take from its history.
	OnRequest Writer = "nodemend-restore"
	// Kubelet is also recorded for a taint that a Node had from its start.
	Kubelet Writer = "kubelet"
	// Merged is what the API server makes of an object's oldest managers, once it has more than ten.
	Merged Writer = "ancient-changes"
	// Outage is recorded for a taint that came while its node was down.
	Outage Writer = "(outage)"
)

// MaxWriterBytes bounds a name, which any client chooses for itself and the ledger stores.
const MaxWriterBytes = 64

// WriterNamed returns a manager's name, cut to [MaxWriterBytes] and fit to print.
func WriterNamed(manager string) Writer {
	cut := manager[:min(len(manager), MaxWriterBytes)]
	if !strings.ContainsFunc(manager, unprintable) && cut == manager {
		return Writer(manager)
	}
	return Writer(strings.Join(strings.FieldsFunc(cut, unprintable), "?"))
}

func unprintable(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsPrint(r) }

// Kind says what a writer's name tells about its keys.
type Kind int

const (
	// Undecided leaves it to the built-in list: nobody known, the control plane, or nodemend.
	Undecided Kind = iota
	// Tool is what an operator uses, such as kubectl or Flux. Its keys are restored.
	Tool
	// Program is any other. Its keys are its own to write again.
	Program
	// Agent is a program of a cloud, or a discovery agent, that is sure to do so.
	Agent
	// Registration is the kubelet, or what embeds it. Its keys come from the node's configuration.
	Registration
)

// Kind does not allocate.
func (n Writer) Kind() Kind {
	// k3s and RKE2 add "@host", and client-go takes the name of a Windows binary whole.
	name, _, _ := strings.Cut(string(n), "@")
	name = strings.TrimSuffix(name, ".exe")
	if kind, known := kindsByName[name]; known {
		return kind
	}
	for _, family := range families {
		if family.pattern.Match(name) {
			return family.kind
		}
	}
	return Program
}

// MayApply reports whether the writer may use server-side apply, which fails on a key that another manager has.
// Each other command of kubectl has a name that starts with "kubectl-".
func (n Writer) MayApply() bool {
	return n.Kind() == Tool && n != OnRequest && !strings.HasPrefix(string(n), "kubectl-")
}
