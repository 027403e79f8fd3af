package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodemend/nodemend/job/internal/text"
)

// kubectlSecrets are those of kubectl's flags whose value is never shown.
var kubectlSecrets = []string{clientcmd.FlagBearerToken, clientcmd.FlagPassword, clientcmd.FlagProxyURL}

// loadKubectlFlags fills in Overrides and KubectlFlags.
func (l *Loaded) loadKubectlFlags(line *commandLine) (err error) {
	overrides := &clientcmd.ConfigOverrides{}
	flags := kubectlFlags(overrides)
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, value := range line.values[flag.Name] {
			l.Overrides = overrides
			if cause := setKubectlFlag(flag, value); cause != nil {
				err = errors.Join(err, fmt.Errorf("--%s: %w", flag.Name, cause))
			}
			if slices.Contains(kubectlSecrets, flag.Name) {
				value = Hidden
			}
			l.KubectlFlags = append(l.KubectlFlags, "--"+flag.Name+"="+text.ShellWord(value))
		}
	})
	if overrides.ClusterInfo.Server != "" {
		l.APIServer = "" // a flag beats a variable
		if line.values["api-server"] != nil {
			err = errors.Join(err, errors.New("--server: --api-server is set too; keep one of them"))
		}
	}
	return err
}

func setKubectlFlag(flag *pflag.Flag, value string) error {
	switch {
	case value == "":
		return errEmptyFlag // --as "$UNSET" must not act with the caller's own rights
	case flag.Name == clientcmd.FlagAPIServer && strings.ContainsAny(value, "@?#"):
		return validateServerURL(value)
	case takesPath(flag) && isTooLarge(value):
		return errFileTooLarge
	case flag.Name == clientcmd.FlagBearerToken:
		if err := new(Token).Set(value); err != nil {
			return err
		}
	}
	if flag.Value.Set(value) != nil {
		return errors.New("must be true or false") // the others take any text
	}
	return nil
}
