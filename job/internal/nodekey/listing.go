package nodekey

import (
	"bytes"
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/report"
)

// Class is whose a key is, by the built-in list.
type Class int

const (
	// People is for keys that are restored unless a program wrote them, and for those that the list lacks.
	People Class = iota
	// Others is for keys that are left off unless an operator's tool wrote them.
	Others
	// Passing keys are left off whoever wrote them. They mean "installed", mark a passing state, or describe the machine.
	Passing
)

// Listing is what the built-in list says of a key.
type Listing struct {
	Class Class
	// Rewritten is set if the kubelet, the control plane, a cloud or a discovery agent is sure to write it again.
	Rewritten bool
	// Reason says why it is left off, as in "it marks a node that is being removed". It is empty for People's keys.
	Reason string
	// OptOut is the value with which the key is People's after all, or empty.
	OptOut string
}

// Listed looks a key up. onCloud says whether the node has a cloud provider. It does not allocate.
func (k Key) Listed(onCloud bool) Listing {
	found := list().find(k, onCloud)
	if found.Class == People {
		return Listing{}
	}
	return Listing{Class: found.Class, Rewritten: found.Rewritten, Reason: found.Reason, OptOut: found.OptOut}
}

// System reports whether Kubernetes or another known system writes or reads the key, so that
// an exclusive rule must spare it. It does not allocate.
func (k Key) System(onCloud bool) bool {
	found := list().find(k, onCloud)
	return found.Class != People || found.Spared
}

// HoldsNodeIdentity reports whether the key's value is the node's own address or
// member name, so that an old value may be a wrong one.
func (k Key) HoldsNodeIdentity() bool { return list().find(k, false).Identity }

//go:embed keys.yaml
var keysYAML []byte

// entry is one item of keys.yaml, which explains the fields.
type entry struct {
	Names, Labels, Annotations, Taints glob.List
	Domains                            []string
	OnCloudOnly                        bool `yaml:"onCloudOnly"`

	Class                       Class
	Rewritten, Identity, Spared bool
	Reason, Source              string
	OptOut                      string `yaml:"optOut"`
}

var classesByName = map[string]Class{"people": People, "others": Others, "passing": Passing}

// UnmarshalYAML reads the name that keys.yaml has for a class.
func (c *Class) UnmarshalYAML(name *yaml.Node) error {
	class, known := classesByName[name.Value]
	if !known {
		return fmt.Errorf("line %d: unknown class %q", name.Line, name.Value)
	}
	*c = class
	return nil
}

func readEntries() (entries []entry) {
	decoder := yaml.NewDecoder(bytes.NewReader(keysYAML))
	decoder.KnownFields(true)
	if err := decoder.Decode(&entries); err != nil {
		panic(err) // the file is ours, and a test reads it
	}
	return entries
}

// index finds the most specific entry for a key, in the order that keys.yaml gives.
type index struct {
	byName   map[string][]matcher
	byPrefix map[string][]matcher
	loose    []matcher
	byDomain map[string]*entry
}

type matcher struct {
	pattern glob.Pattern
	// field is empty for any.
	field report.Field
	entry *entry
}

var (
	list     = sync.OnceValue(func() *index { return indexOf(readEntries()) })
	unlisted = &entry{Class: People}
)

func indexOf(entries []entry) *index {
	x := &index{byName: map[string][]matcher{}, byPrefix: map[string][]matcher{}, byDomain: map[string]*entry{}}
	for i := range entries {
		e := &entries[i]
		x.add(e, "", e.Names)
		x.add(e, report.FieldLabel, e.Labels)
		x.add(e, report.FieldAnnotation, e.Annotations)
		x.add(e, report.FieldTaint, e.Taints)
		for _, domain := range e.Domains {
			x.byDomain[domain] = e
		}
	}
	return x
}

func (x *index) add(e *entry, field report.Field, patterns glob.List) {
	for _, pattern := range patterns {
		m := matcher{pattern, field, e}
		prefix, _, hasPrefix := strings.Cut(string(pattern), "/")
		switch {
		case pattern.IsLiteral():
			x.byName[string(pattern)] = append(x.byName[string(pattern)], m)
		case hasPrefix && glob.Pattern(prefix).IsLiteral():
			x.byPrefix[prefix] = append(x.byPrefix[prefix], m)
		default:
			x.loose = append(x.loose, m)
		}
	}
}

func (x *index) find(key Key, onCloud bool) *entry {
	for _, m := range x.byName[key.Name] {
		if m.applies(key.Field, onCloud) {
			return m.entry
		}
	}
	domain, _, hasDomain := strings.Cut(key.Name, "/")
	for _, matchers := range [...][]matcher{x.byPrefix[domain], x.loose} {
		for _, m := range matchers {
			if m.applies(key.Field, onCloud) && m.pattern.Match(key.Name) {
				return m.entry
			}
		}
	}
	for hasDomain {
		if found, listed := x.byDomain[domain]; listed {
			return found
		}
		_, domain, hasDomain = strings.Cut(domain, ".")
	}
	return unlisted
}

func (m matcher) applies(field report.Field, onCloud bool) bool {
	return (m.field == "" || m.field == field) && (onCloud || !m.entry.OnCloudOnly)
}
