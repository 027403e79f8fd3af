package main

import (
	"encoding/pem"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// roots returns Mozilla's CA roots, at the first path where Go looks for them on Linux.
func roots() file {
	var data []byte
	for root := range bundle.Roots() {
		// PEM cannot carry a constraint, and without it the root would be trusted too far.
		if root.Constraint == nil {
			data = append(data, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return file{name: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, data: data}
}
