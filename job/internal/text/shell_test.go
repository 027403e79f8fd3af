package text_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/text"
)

func TestSprintf(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ kind, name, want string }{
		{"daemonset", "agent-1.a", "describe daemonset agent-1.a"},
		{"fleet", "a; echo $(date)", "describe fleet 'a; echo $(date)'"},
		{"fleet", "it's", `describe fleet 'it'\''s'`},
		{"fleet", "", "describe fleet ''"},
		{"fleet", "=ls", "describe fleet '=ls'"},
		{"fleet", "--server=elsewhere", "describe fleet -- --server=elsewhere"},
		{"-a", "-b", "describe -- -a -b"},
	} {
		if got := text.Command("describe %s %s", c.kind, c.name); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestARealShellReadsEachWordBack(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("a1 \t\n'\"\\$`;&|<>(){}[]*?~#!=%-é")
	script := `printf '%s\0'`
	var want []string
	for range 500 {
		word := make([]rune, random.IntN(6))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		want = append(want, string(word))
		script += " " + text.ShellWord(string(word))
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir = t.TempDir()
	output, err := cmd.Output()
	if got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

// openCommand is a suggested command with a verb to fill in it, or that ends where a value is to be added.
var openCommand = regexp.MustCompile(
	`\b(kubectl( -n| [a-z]+ [a-z]+)|nodemend (restore|forget|approve|export|history|trace|explain|pause|resume))( --?[a-z-]+| [A-Z]+)*( [a-z/]*%| $)`)

func TestEverySuggestedCommandIsQuoted(t *testing.T) {
	t.Parallel()
	quoted := 0
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if isSprintf(node) {
				quoted++
				return false
			}
			if literal, is := node.(*ast.BasicLit); is {
				if text, _ := strconv.Unquote(literal.Value); openCommand.MatchString(text) {
					t.Errorf("%s: build this command with text.Command: %s", positions.Position(node.Pos()), text)
				}
			}
			return true
		})
		return nil
	})
	if err != nil || quoted == 0 {
		t.Fatalf("found %d calls of text.Command: %v", quoted, err)
	}
}

func isSprintf(node ast.Node) bool {
	call, isCall := node.(*ast.CallExpr)
	if !isCall {
		return false
	}
	function, isQualified := call.Fun.(*ast.SelectorExpr)
	if !isQualified {
		return false
	}
	from, isName := function.X.(*ast.Ident)
	return isName && from.Name == "text" && function.Sel.Name == "Command"
}
