package config

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodemend/nodemend/report"
)

// Group is a subject, by which a command chooses the settings that its help lists.
type Group string

// The groups, as the tags of [Settings] name them. kubectl's flags are in GroupCluster.
const (
	GroupCommand  Group = "command"
	GroupCluster  Group = "cluster"
	GroupRun      Group = "run"
	GroupPods     Group = "pods"
	GroupNodes    Group = "nodes"
	GroupLimits   Group = "limits"
	GroupOutput   Group = "output"
	GroupAlerting Group = "alerting"
	GroupOptIn    Group = "opt-in"
)

// RunGroups are all groups but the flags of single commands.
func RunGroups() []Group {
	return []Group{GroupCluster, GroupRun, GroupPods, GroupNodes, GroupLimits, GroupOutput, GroupAlerting, GroupOptIn}
}

// Flag is a flag with what help and completion need to know of it.
type Flag struct {
	*pflag.Flag
	Group Group
	// Choices are the words that it accepts, if it accepts no others.
	Choices []string
	IsPath  bool
}

// Flags describes every setting, and then kubectl's flags.
func Flags(knownChecks []report.CheckName) (flags []Flag) {
	own := settingFlags()
	for _, s := range allSettings() {
		flags = append(flags, Flag{Flag: own.Lookup(s.flag()), Group: s.group(), Choices: s.choices(knownChecks), IsPath: s.isPath()})
	}
	kubectlFlags(&clientcmd.ConfigOverrides{}).VisitAll(func(flag *pflag.Flag) {
		flags = append(flags, Flag{Flag: flag, Group: GroupCluster, IsPath: takesPath(flag)})
	})
	return flags
}

func takesPath(kubectlFlag *pflag.Flag) bool { return strings.HasPrefix(kubectlFlag.Usage, "Path to") }

// kubectlFlags leaves out the two that are settings: --namespace is nodemend's own, not a context's.
func kubectlFlags(overrides *clientcmd.ConfigOverrides) *pflag.FlagSet {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.CurrentContext = clientcmd.FlagInfo{}
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	clientcmd.BindOverrideFlags(overrides, flags, names)
	return flags
}

func settingFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("nodemend", pflag.ContinueOnError)
	for _, s := range allSettings() {
		if s.isSwitch() {
			flags.BoolP(s.flag(), s.Tag.Get("short"), false, s.usage())
		} else {
			flags.VarP(valueName(cmp.Or(s.Tag.Get("arg"), s.Tag.Get("oneof"))), s.flag(), s.Tag.Get("short"), s.usage())
		}
	}
	return flags
}

// valueName is what the help calls a flag's value. It stores none: [Load] decodes flags and variables alike.
type valueName string

func (v valueName) Type() string   { return string(v) }
func (valueName) String() string   { return "" }
func (valueName) Set(string) error { return nil }

func (s setting) usage() string {
	usage := s.Tag.Get("help")
	if text := s.Tag.Get("default"); text != "" && !s.isSwitch() {
		usage += " (default " + text + ")"
	}
	if s.hasVariable() {
		usage += " [$" + s.variable() + "]"
	}
	return usage
}

func (s setting) choices(knownChecks []report.CheckName) (words []string) {
	if s.Type == reflect.TypeOf(knownChecks) {
		for _, name := range knownChecks {
			words = append(words, string(name))
		}
		return words
	}
	return strings.FieldsFunc(s.Tag.Get("oneof"), func(r rune) bool { return r == '|' })
}
