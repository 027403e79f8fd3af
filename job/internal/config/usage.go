package config

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	usageWidth     = 100
	variableColumn = 44
	meaningIndent  = "        "
)

// Usage returns the part of --help that lists the flags, each with its variable,
// meaning and default. It has no heading.
func Usage() string {
	var b strings.Builder
	for _, s := range allSettings() {
		if s.hasVariable() {
			fmt.Fprintf(&b, "  %-*s %s\n", variableColumn, s.synopsis(), s.variable())
		} else {
			fmt.Fprintf(&b, "  %s\n", s.synopsis())
		}
		words := strings.Fields(s.Tag.Get("help"))
		if text := s.Tag.Get("default"); text != "" && !s.isSwitch() {
			words = append(words, "Default: "+text)
		}
		writeWrapped(&b, words)
	}
	b.WriteString("  -h, --help\n" + meaningIndent + "Print this help.\n")
	b.WriteString("  --version\n" + meaningIndent + "Print the version.\n")
	return b.String()
}

func (s setting) synopsis() string {
	synopsis := "--" + s.flag()
	if short := s.Tag.Get("short"); short != "" {
		synopsis = "-" + short + ", " + synopsis
	}
	if s.isSwitch() {
		return synopsis
	}
	return synopsis + " " + cmp.Or(s.Tag.Get("arg"), s.Tag.Get("oneof"))
}

func writeWrapped(b *strings.Builder, words []string) {
	line := meaningIndent + words[0]
	for _, word := range words[1:] {
		if len(line)+1+len(word) < usageWidth {
			line += " " + word
			continue
		}
		b.WriteString(line + "\n")
		line = meaningIndent + word
	}
	b.WriteString(line + "\n")
}
