package job_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/nodemend/nodemend/job/internal/cli"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

// publicNames returns the names that users write or read, by kind.
func publicNames(t *testing.T) map[string][]string {
	t.Helper()
	found := func(pattern, text string) (names []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
		return names
	}
	source, sinks := checktest.ReadAll(t, "../report/*.go", "internal/checks/*/*.go", "internal/checks/*/*/*.go"), checktest.ReadAll(t, "internal/sink/*.go")
	names := map[string][]string{
		"setting": config.Names(),
		"flag":    found(`(?m)^  (?:-\w,|   ) (--[\w-]+)`, allHelp(t)),
		"check":   found(`CheckName += "(.+)"`, source),
		"code":    found(`Code += "(.+)"`, source),
		"reason":  found(`Reason += "(.+)"`, source),
		"word":    found(`(?:Status|CheckState|Outcome|Field) += "(.+)"`, source),
		"export":  exportedNames(t, ".", "../report"),
		"metric":  found(`gauge\("(\w+)"`, sinks),
		"alert":   append(found(`alertName += "(\w+)"`, sinks), found(`alert: (\w+)`, checktest.ReadAll(t, "../deploy/monitoring/rules/*"))...),
		"value":   valuePaths(t, checktest.ReadAll(t, "../deploy/chart/values.yaml")),
	}
	names["command"] = cli.CommandNames()
	return names
}

// allHelp is the overview and the help of every command.
func allHelp(t *testing.T) string {
	s := checktest.NewWithoutCluster(t)
	text := s.Invoke(t.Context(), "help").Stdout
	for _, command := range cli.CommandNames() {
		text += s.Invoke(t.Context(), "help", command).Stdout
	}
	return text
}

// exportedNames lists what the packages in these folders export, fields and methods included.
func exportedNames(t *testing.T, folders ...string) (names []string) {
	t.Helper()
	for _, folder := range folders {
		paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
		for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			ast.FileExports(file)
			for _, name := range declaredIn(file) {
				names = append(names, file.Name.Name+"."+name)
			}
		}
	}
	return names
}

func declaredIn(file *ast.File) (names []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				names = append(names, node.Name.Name)
			} else if receiver := strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"); ast.IsExported(receiver) {
				names = append(names, receiver+"."+node.Name.Name)
			}
			return false
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
			if structure, is := node.Type.(*ast.StructType); is {
				for _, field := range structure.Fields.List {
					for _, name := range field.Names {
						names = append(names, node.Name.Name+"."+name.Name)
					}
				}
			}
		}
		return true
	})
	return names
}

// valuePaths lists the chart's values, two levels deep.
func valuePaths(t *testing.T, text string) (paths []string) {
	t.Helper()
	var values map[string]json.RawMessage
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	for name, value := range values {
		paths = append(paths, name)
		var inner map[string]json.RawMessage
		_ = json.Unmarshal(value, &inner) // most values are no mapping
		for innerName := range inner {
			paths = append(paths, name+"."+innerName)
		}
	}
	return paths
}

func TestNoPublicNameDisappears(t *testing.T) {
	t.Parallel()
	var current []string
	for kind, names := range publicNames(t) {
		for _, name := range names {
			current = append(current, kind+" "+name)
		}
	}
	pinned := strings.Split(strings.TrimSpace(checktest.ReadAll(t, "testdata/names.txt")), "\n")
	for _, name := range pinned {
		if !slices.Contains(current, name) {
			t.Errorf("gone, though users may depend on it: %s", name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(current))) {
		if !slices.Contains(pinned, name) {
			t.Errorf("add to testdata/names.txt: %s", name)
		}
	}
}

func TestTheChartKnowsEverySetting(t *testing.T) {
	t.Parallel()
	listed := regexp.MustCompile(`"nodemend.settingNames" -}}([^{]*)`).FindStringSubmatch(checktest.ReadAll(t, "../deploy/chart/templates/_settings.tpl"))
	checktest.WantEqual(t, "settings", strings.Fields(listed[1]), slices.Sorted(slices.Values(config.Names())))
}
