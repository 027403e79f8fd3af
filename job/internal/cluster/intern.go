package cluster

import (
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/nodemend/nodemend/job/internal/cluster/decode"
)

// maxRecentEntries bounds the search for a node with the same writers. A pool's nodes are listed together.
const maxRecentEntries = 16

// maxTexts keeps the values that only one node has from piling up. Those that repeat soon come back.
const maxTexts = 4096

// interner keeps one copy of what thousands of objects repeat.
type interner struct {
	texts map[string]string
	// names holds the parsed form of each set of fields, by its text.
	names map[string][]string
	// recentEntries holds the latest distinct lists of writers.
	recentEntries [][]managedKeys
}

func newInterner() *interner {
	return &interner{texts: map[string]string{}, names: map[string][]string{}}
}

func (in *interner) of(text string) string {
	if shared, known := in.texts[text]; known {
		return shared
	}
	if len(in.texts) == maxTexts {
		clear(in.texts)
	}
	in.texts[text] = text
	return text
}

func (in *interner) share(entries map[string]string) {
	for key, value := range entries {
		entries[in.of(key)] = in.of(value)
	}
}

// entriesLike returns an equal list that nobody may change, and does not keep the one given.
func (in *interner) entriesLike(entries []managedKeys) []managedKeys {
	for _, shared := range in.recentEntries {
		if slices.EqualFunc(shared, entries, managedKeys.equal) {
			return shared
		}
	}
	if len(in.recentEntries) == maxRecentEntries {
		in.recentEntries = in.recentEntries[1:]
	}
	shared := append([]managedKeys(nil), entries...)
	in.recentEntries = append(in.recentEntries, shared)
	return shared
}

// namesIn parses a set the first time that it is seen.
func (in *interner) namesIn(set decode.FieldNames) []string {
	names, known := in.names[string(set)]
	if known {
		return names
	}
	names = set.Sorted()
	for i, name := range names {
		names[i] = in.of(name)
	}
	in.names[string(set)] = names
	return names
}

// annotationsIn keeps nothing of the names that a large node has dropped.
func (in *interner) annotationsIn(set decode.FieldNames, node *Node) (names []string) {
	if !node.Trimmed {
		return in.namesIn(set)
	}
	for _, name := range set.Sorted() {
		if _, kept := node.Annotations[name]; kept {
			names = append(names, in.of(name))
		}
	}
	return names
}

// ShortDigest stands for a long id, of which thousands are kept. That of an empty id is empty.
func ShortDigest(id string) string {
	if id == "" {
		return ""
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(id))
	return strconv.FormatUint(hash.Sum64(), 36)
}
