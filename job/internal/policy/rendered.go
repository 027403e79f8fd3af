package policy

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/nodemend/nodemend/job/internal/text"
)

// hasPolicyName allows for the prefix, suffix and hash that kustomize adds to the shipped ConfigMap's name.
func hasPolicyName(name fileValue) bool {
	return strings.Contains(textOf(name), "nodemend-policy")
}

// policyConfigMaps finds the policy among rendered manifests: by its name, or failing that by what it holds.
func policyConfigMaps(documents []fileValue) []fileValue {
	var named, holding []fileValue
	for _, root := range documents {
		switch {
		case textOf(fieldOf(root, "kind")) != "ConfigMap":
		case hasPolicyName(fieldOf(fieldOf(root, "metadata"), "name")):
			named = append(named, root)
		case holdsPolicy(root):
			holding = append(holding, root)
		}
	}
	if len(named) > 0 {
		return named
	}
	return holding
}

func holdsPolicy(configMap fileValue) bool {
	data, _ := fieldOf(configMap, "data").Mapping()
	return slices.ContainsFunc(data.Entries, func(file fileEntry) bool {
		if !isPolicyFile(file.Key) {
			return false
		}
		documents, err := new(fileReader).readEmbedded(file.Value)
		if err != nil {
			return strings.Contains(textOf(file.Value), APIVersion)
		}
		return slices.ContainsFunc(withoutLists(documents), isPolicyDocument)
	})
}

func isPolicyDocument(root fileValue) bool {
	fields, _ := root.Mapping()
	return hasPolicyVersion(fields) || isNode(fields) || isMetis(fields)
}

// coreKinds knows the kinds that have the apiVersion v1.
var coreKinds = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	return scheme
})

// checkSpelling refuses a document that would pass for another program's only through a mistake in its header.
func checkSpelling(root fileValue) error {
	fields, _ := root.Mapping()
	version, kind := textOf(fields.Get("apiVersion")), textOf(fields.Get("kind"))
	switch {
	case !root.IsMapping(), isMetis(fields):
		return nil
	case version == "", kind == "", strings.Contains(strings.ToLower(version), "nodemend"), text.IsTypo(version, APIVersion):
		return checkHeader(fields)
	case strings.Contains(version, "/"):
		return nil
	case version != "v1":
		return expectText(fields, "apiVersion", "v1")
	case !coreKinds().Recognizes(corev1.SchemeGroupVersion.WithKind(kind)):
		return fields.Get("kind").Errorf("apiVersion v1 has no kind %.80q", kind)
	}
	return nil
}

// addRendered reads the policy's ConfigMap and nothing else, as the job does that mounts it.
func (r *reading) addRendered(source string, configMaps, documents []fileValue) {
	at := place{source, configMaps[0].Line()}
	for _, other := range configMaps[1:] {
		r.failAt(place{source, other.Line()}, "a second ConfigMap holds a policy, after that on line %d; a job mounts only one", at.line)
	}
	for _, root := range documents {
		if err := checkSpelling(root); err != nil {
			r.fail(source, err)
		} else if isPolicyDocument(root) {
			r.leftOut = append(r.leftOut, place{source, root.Line()}.errorf("this document is left out, because it is not in the policy's ConfigMap"))
		}
	}
	files, err := renderedFolder(source, configMaps[0])
	switch {
	case err != nil:
		r.fail(source, err)
	case len(files.names) == 0:
		r.failAt(at, "the ConfigMap holds no .yaml, .yml or .json file")
	default:
		r.inConfigMap = true
		r.addFolder(files, at)
		r.inConfigMap = false
	}
}

// renderedFolder gives the files that a mount of the ConfigMap would hold.
func renderedFolder(source string, configMap fileValue) (folder, error) {
	var reader fileReader // of its own, since the outer file has counted these bytes
	data, binaryData := fieldOf(configMap, "data"), fieldOf(configMap, "binaryData")
	files := map[string]fileEntry{}
	add := func(file fileEntry) error {
		files[file.Key] = file
		_, err := file.Value.OptionalText()
		return err
	}
	err := errors.Join(eachEntry(data, add), eachEntry(binaryData, add))
	read := func(file fileEntry) ([]fileValue, error) {
		if fieldOf(binaryData, file.Key).IsAbsent() {
			return reader.readEmbedded(file.Value)
		}
		// kustomize puts a file there if it is not UTF-8.
		return reader.read(base64.NewDecoder(base64.StdEncoding, strings.NewReader(textOf(file.Value))), 0)
	}
	return folderOf(files, read, func(name string) string {
		if fieldOf(data, name).IsBlock() {
			return source
		}
		return source + "[" + name + "]" // its lines are not those of the outer file
	}), err
}
