package config

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// formats holds the validators that a setting's format tag can name.
var formats = map[string]func(text string) error{
	"digest":     validateDigest,
	"namespace":  validateNamespace,
	"server-url": validateServerURL,
}

func validateDigest(text string) error {
	if len(text) != 12 || strings.Trim(text, "0123456789abcdef") != "" {
		return errors.New("must be a policyDigest, 12 lower-case hex digits as nodemend validate prints them")
	}
	return nil
}

func validateNamespace(text string) error {
	if len(validation.IsDNS1123Label(text)) > 0 {
		return errors.New("must be a namespace's name: up to 63 lower-case letters, digits and inner dashes")
	}
	return nil
}

// validateServerURL refuses credentials, which the client would repeat in its errors.
// It drops url.Parse's error for the same reason.
func validateServerURL(text string) error {
	if strings.ContainsAny(text, "@?#") {
		return errors.New("must have no user, password, query or fragment; credentials belong in the kubeconfig")
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return errors.New("must be a URL such as https://192.0.2.10:6443, with an IPv6 address in brackets")
	}
	return validatePort(u)
}

func validatePort(u *url.URL) error {
	if u.Port() != "" {
		if port, err := strconv.ParseUint(u.Port(), 10, 16); err != nil || port == 0 {
			return errors.New("the port must be from 1 to 65535")
		}
	}
	return nil
}
