package cli

import (
	"path/filepath"
	"regexp"
	"strings"
)

const (
	pluginName = "kubectl-nodemend"
	// completerName is the program that kubectl asks to complete the plugin's arguments.
	completerName = "kubectl_complete-nodemend"
)

// isCalled goes by the name of a link, not of its target: krew installs a plugin as a link.
func (p Program) isCalled(name string) bool {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(p.Path)), ".exe") == name
}

func (p Program) isPlugin() bool { return p.isCalled(pluginName) }

// inOwnName writes the commands in a text as the user has to type them.
func (p Program) inOwnName(text string) string {
	if !p.isPlugin() {
		return text
	}
	typed := regexp.MustCompile(`(?:kubectl )?\bnodemend (` + strings.Join(CommandNames(), "|") + `)\b`)
	return typed.ReplaceAllString(text, "kubectl nodemend $1")
}
