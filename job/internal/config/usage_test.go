package config

import (
	"regexp"
	"strings"
	"testing"
)

func TestUsage(t *testing.T) {
	usage := Usage()
	patterns := []string{`--kubeconfig FILE\n`, `-o, --output json\|text `, `Default: 35s\n`, `-h, --help\n`}
	for _, name := range Names() {
		patterns = append(patterns, `--`+flagName(name)+` .* NODEMEND_`+name+`\n +\w`)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(usage) {
			t.Errorf("nothing matches %s", pattern)
		}
	}
	for line := range strings.Lines(usage) {
		if len(line) > usageWidth {
			t.Errorf("too wide: %s", line)
		}
	}
	t.Log("\n" + usage)
}
