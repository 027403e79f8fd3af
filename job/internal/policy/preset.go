package policy

import (
	_ "embed"
	"maps"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
)

//go:embed presets.yaml
var presetsYAML []byte

// preset is an entry of presets.yaml, which explains the fields.
type preset struct {
	Selectors []string `yaml:"selectors"`
	Restart   Restart  `yaml:"restart"`
}

var presets = sync.OnceValue(func() (byName map[string]preset) {
	if err := yaml.Unmarshal(presetsYAML, &byName); err != nil {
		panic(err) // the file is ours, and a test loads every preset
	}
	return byName
})

// PresetNames returns the names that "preset" takes, in order.
func PresetNames() []string { return slices.Sorted(maps.Keys(presets())) }

// PresetFor returns the name of the first preset that selects a pod with these labels.
func PresetFor(podLabels map[string]string) (name string, found bool) {
	for _, name := range PresetNames() {
		entry := Workload{Selectors: presets()[name].parseSelectors()}
		if entry.Matches("", podLabels) {
			return name, true
		}
	}
	return "", false
}

func (p preset) parseSelectors() []labels.Selector {
	selectors := make([]labels.Selector, len(p.Selectors))
	for i, text := range p.Selectors {
		selector, err := labels.Parse(text)
		if err != nil {
			panic(err) // the text is ours, and a test loads every preset
		}
		selectors[i] = selector
	}
	return selectors
}
