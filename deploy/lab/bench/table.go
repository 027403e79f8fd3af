package main

import (
	"fmt"
	"strings"
)

func heading(format string, args ...any) { fmt.Printf("\n## "+format+"\n", args...) }

func columns(names ...string) {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(names, " | "), strings.Repeat(" --- |", len(names)))
}

func row(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
