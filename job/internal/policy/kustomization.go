package policy

import (
	"path/filepath"
	"slices"
	"strings"
)

// maxFolderDepth ends a kustomization that leads back to itself.
const maxFolderDepth = 8

const renderHint = `give nodemend the output of "kustomize build" instead`

var (
	kustomizationNames = []string{"kustomization.yaml", "kustomization.yml"}
	// idleFields change nothing in a Node or a policy.
	idleFields = []string{"apiVersion", "kind", "metadata", "namespace", "generatorOptions", "sortOptions", "buildMetadata"}
)

// findKustomization goes by content too, since a policy may have any file name.
func findKustomization(files folder) (name string, root fileMapping, found bool) {
	for _, name := range kustomizationNames {
		if !slices.Contains(files.names, name) {
			continue
		}
		documents, err := files.read(name)
		if err != nil || len(documents) != 1 {
			continue // it is read again as a policy, which reports the fault
		}
		root, err := documents[0].Mapping()
		kind := textOf(root.Get("kind"))
		if err == nil && (kind == "Kustomization" || kind == "" && !isMetis(root)) {
			return name, root, true
		}
	}
	return "", fileMapping{}, false
}

// addKustomized reads the files that a kustomization lists. It refuses whatever
// would change them, since the policy would then not be what git says.
func (r *reading) addKustomized(files folder, own string, root fileMapping) {
	source := files.source(own)
	var listed []fileValue
	for _, entry := range root.Entries {
		switch {
		case entry.Key == "resources", entry.Key == "bases":
			listed = append(listed, entry.Value.Items()...)
		case entry.Key == "configMapGenerator":
			generated, err := generatorFiles(entry.Value)
			listed = append(listed, generated...)
			r.errs.Add(inFile(source, err))
		case !slices.Contains(idleFields, entry.Key) && !isEmpty(entry.Value):
			r.errs.Add(inFile(source, entry.Errorf("nodemend does not apply a kustomization's %.80q; %s", entry.Key, renderHint)))
		}
	}
	if len(listed) == 0 {
		r.failAt(place{file: source}, "the kustomization lists no files under resources; %s", retireHint)
	}
	seen := map[string]bool{own: true}
	for _, item := range listed {
		// A generator's file may be written KEY=PATH.
		text := textOf(item)
		name := filepath.Clean(text[strings.Index(text, "=")+1:])
		if !seen[name] {
			r.addListed(files, name, place{source, item.Line()})
		}
		seen[name] = true
	}
	for _, name := range files.names {
		if !seen[name] {
			r.leftOut = append(r.leftOut, place{file: files.source(name)}.errorf("this file is left out, because %s does not list it", own))
		}
	}
}

func (r *reading) addListed(files folder, name string, at place) {
	// The path comes from a file, and must not lead an error to quote some other one, such as a token.
	if !filepath.IsLocal(name) || name == "." || strings.Contains(name, ":") {
		r.failAt(at, "%.200q is not inside this folder; %s", name, renderHint)
		return
	}
	inner, isFolder := files.subfolder(name)
	switch {
	case isFolder && r.depth == maxFolderDepth:
		r.failAt(at, "the kustomizations nest deeper than the limit of %d folders", maxFolderDepth)
	case isFolder:
		r.depth++
		r.addFolder(inner, at)
		r.depth--
	case isPolicyFile(filepath.Base(name)):
		r.addFileOf(files, name)
	default:
		r.failAt(at, "%.200q is neither a folder here nor a .yaml, .yml or .json file", name)
	}
}

// generatorFiles returns the files from which a kustomization makes the policy's ConfigMap.
func generatorFiles(generators fileValue) (files []fileValue, err error) {
	err = each(generators.Items(), func(generator fileValue) error {
		if len(generators.Items()) > 1 && !hasPolicyName(fieldOf(generator, "name")) {
			return nil
		}
		files = append(files, fieldOf(generator, "files").Items()...)
		if literals := fieldOf(generator, "literals"); !isEmpty(literals) {
			return literals.Errorf("nodemend does not read a generator's literals; %s", renderHint)
		}
		return nil
	})
	return files, err
}

func isEmpty(value fileValue) bool {
	fields, err := value.Mapping()
	return len(value.Items()) == 0 || err == nil && len(fields.Entries) == 0
}
