package policy

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// dataLink is the link that the kubelet swaps to update a mounted ConfigMap.
	dataLink = "..data"
	// maxFolderReads bounds the reads of a mount that keeps being updated.
	maxFolderReads = 5
)

// folder is a set of files, on disk or in a ConfigMap.
type folder struct {
	// names are those of the policy files, sorted.
	names []string
	// source returns the name by which the user knows a file.
	source func(name string) string
	read   func(name string) ([]fileValue, error)
	// subfolder reports false if the name is not that of a folder.
	subfolder func(name string) (folder, bool)
}

var extensions = []string{".yaml", ".yml", ".json"}

// readFolder reads one version of a mounted ConfigMap, never a mix of two. The
// kubelet deletes the old version after a swap, so a read during a swap may
// have missed files, and is made again.
func readFolder(path string) *reading {
	for range maxFolderReads {
		version := currentVersion(path)
		var r reading
		files, err := r.openFolder(version, path)
		if err != nil {
			r.fail(path, err)
		} else {
			r.addFolder(files, place{file: path})
		}
		if currentVersion(path) == version {
			return &r
		}
	}
	var r reading
	r.fail(path, errors.New("the folder kept changing while it was read"))
	return &r
}

// currentVersion returns the folder that really holds the files.
func currentVersion(folder string) string {
	target, err := os.Readlink(filepath.Join(folder, dataLink))
	switch {
	case err != nil:
		return folder
	case filepath.IsAbs(target):
		return target
	default:
		return filepath.Join(folder, target)
	}
}

// openFolder lists the folder at path, which the user knows as source.
func (r *reading) openFolder(path, source string) (folder, error) {
	files := folder{
		source: func(name string) string { return filepath.Join(source, name) },
		read:   func(name string) ([]fileValue, error) { return r.reader.readPath(filepath.Join(path, name)) },
		subfolder: func(name string) (folder, bool) {
			inner, err := r.openFolder(filepath.Join(path, name), filepath.Join(source, name))
			return inner, err == nil
		},
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() && isPolicyFile(entry.Name()) {
			files.names = append(files.names, entry.Name())
		}
	}
	return files, err
}

func (r *reading) addFolder(files folder, at place) {
	if len(files.names) == 0 {
		r.failAt(at, "the folder holds no .yaml, .yml or .json file")
		return
	}
	if name, root, found := findKustomization(files); found {
		r.addKustomized(files, name, root)
		return
	}
	for _, name := range files.names {
		r.addFileOf(files, name)
	}
}

func (r *reading) addFileOf(files folder, name string) {
	documents, err := files.read(name)
	r.addFile(files.source(name), documents, err)
}

func isPolicyFile(name string) bool {
	return !strings.HasPrefix(name, ".") && slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// folderOf is the folder that a mount makes of a ConfigMap's keys.
func folderOf[T any](files map[string]T, read func(T) ([]fileValue, error), source func(name string) string) folder {
	return folder{
		names:  slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !isPolicyFile(name) }),
		source: source,
		read: func(name string) ([]fileValue, error) {
			if content, found := files[name]; found {
				return read(content)
			}
			return nil, fs.ErrNotExist
		},
		subfolder: func(string) (folder, bool) { return folder{}, false },
	}
}
