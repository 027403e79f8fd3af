package roles

// component has the fields of a Component or Kustomization that the generated ones use.
type component struct {
	APIVersion   string        `yaml:"apiVersion"`
	Kind         string        `yaml:"kind"`
	Resources    []string      `yaml:"resources,omitempty"`
	Patches      []patch       `yaml:"patches,omitempty"`
	Replacements []replacement `yaml:"replacements,omitempty"`
}

func newComponent() component {
	return component{APIVersion: "kustomize.config.k8s.io/v1alpha1", Kind: "Component"}
}

// patch does nothing if its target is not installed.
type patch struct {
	Target reference `yaml:"target,flow"`
	Patch  embedded  `yaml:"patch"`
}

// embedded is a YAML document that is written as a string in another.
type embedded struct{ document any }

func (e embedded) MarshalYAML() (any, error) { return encode(e.document) }

// operation is one step of a JSON patch.
type operation struct {
	Op    string `yaml:"op"`
	Path  string `yaml:"path"`
	Value any    `yaml:"value,omitempty"`
}

func jsonPatch(of object, operations ...operation) patch {
	return patch{Target: reference{Kind: of.Kind, Name: of.Metadata.Name}, Patch: embedded{operations}}
}

func mergePatch(with object) patch {
	return patch{Target: reference{Kind: with.Kind, Name: with.Metadata.Name}, Patch: embedded{with}}
}

func removal(of object) patch {
	return mergePatch(object{Directive: "delete", APIVersion: of.APIVersion, Kind: of.Kind, Metadata: reference{Name: of.Metadata.Name}})
}

type replacement struct {
	Source  source   `yaml:"source"`
	Targets []target `yaml:"targets"`
}

type source struct {
	Kind    string `yaml:"kind"`
	Name    string `yaml:"name"`
	Options part   `yaml:"options,flow"`
}

type target struct {
	Select     reference `yaml:"select,flow"`
	FieldPaths []string  `yaml:"fieldPaths"`
	Options    part      `yaml:"options,flow"`
}

// part picks one piece of a string that is split at a delimiter.
type part struct {
	Delimiter string `yaml:"delimiter"`
	Index     int    `yaml:"index"`
}
