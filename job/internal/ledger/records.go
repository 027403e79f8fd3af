package ledger

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	jsoniter "github.com/json-iterator/go"
)

// records are one section's records in one shard, sorted by name.
type records []namedText

// namedText is a record as JSON, which is never empty.
type namedText struct{ name, text string }

func (r records) search(name string) (index int, found bool) {
	return slices.BinarySearchFunc(r, name, func(one namedText, name string) int { return strings.Compare(one.name, name) })
}

// find returns the empty text if there is no such record.
func (r records) find(name string) string {
	if i, found := r.search(name); found {
		return r[i].text
	}
	return ""
}

// with stores a record, or removes it if its text is empty.
func (r records) with(name, text string) records {
	i, found := r.search(name)
	switch {
	case found && text == "":
		return slices.Delete(r, i, i+1)
	case text == "":
		return r
	}
	// The name may be a part of the old record, and would keep that in memory.
	record := namedText{strings.Clone(name), text}
	if found {
		r[i] = record
		return r
	}
	return slices.Insert(r, i, record)
}

func (r records) bytes() (total int) {
	for _, one := range r {
		total += sizeOf(one.name, one.text)
	}
	return total
}

// sizeOf counts a record with its name and punctuation.
func sizeOf(name, text string) int {
	if text == "" {
		return 0
	}
	return len(name) + len(text) + len("\"\":,\n")
}

// encode puts each record on a line of its own, so that a person can find and mend one.
func (r records) encode() string {
	var out strings.Builder
	out.Grow(r.bytes() + len("{\n}\n"))
	separator := "{\n"
	for _, one := range r {
		out.WriteString(separator)
		quoted, _ := json.Marshal(one.name) // a string always encodes
		out.Write(quoted)
		out.WriteByte(':')
		out.WriteString(one.text)
		separator = ",\n"
	}
	out.WriteString("\n}\n")
	return out.String()
}

// fastJSON decodes what encoding/json has found valid. Every run decodes the whole ledger, which is too slow with that.
var fastJSON = jsoniter.ConfigCompatibleWithStandardLibrary

// rawText is a [json.RawMessage] that needs no second copy to become a string.
type rawText string

func (r *rawText) UnmarshalJSON(text []byte) error {
	*r = rawText(text)
	return nil
}

// parseRecords fails unless the text is a JSON object.
func parseRecords(text string) (all records, ok bool) {
	var byName map[string]rawText
	raw := []byte(text)
	if !json.Valid(raw) || fastJSON.Unmarshal(raw, &byName) != nil || byName == nil {
		return nil, false
	}
	all = make(records, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, namedText{name, string(byName[name])})
	}
	return all, true
}
