package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"
)

// createCredentials writes the server's keys and sets up the administrator's clients.
func (c *Cluster) createCredentials(url string) error {
	certificate, key, err := selfSignedCertificate()
	if err != nil {
		return err
	}
	accountsKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"server.crt": certificate, "server.key": key, "accounts.key": accountsKey,
		"tokens.csv": []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	c.AdminConfig = &rest.Config{
		Host: url, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS: -1, WarningHandler: rest.NoWarnings{},
	}
	if c.AdminKubeconfig, err = c.WriteKubeconfig(adminName, c.AdminConfig); err != nil {
		return err
	}
	return c.connectAdmin()
}

func (c *Cluster) connectAdmin() (err error) {
	// The server names a writer after its user agent, which would be the test's binary.
	admin := rest.CopyConfig(c.AdminConfig)
	admin.UserAgent = adminManager
	if c.dynamic, err = dynamic.NewForConfig(admin); err != nil {
		return err
	}
	admin.ContentType = runtime.ContentTypeProtobuf
	c.Admin, err = kubernetes.NewForConfig(admin)
	return err
}

// selfSignedCertificate returns a certificate for the loopback address and its key, as PEM.
// client-go's helper makes two RSA keys, which adds a tenth to the cost of a start.
func selfSignedCertificate() (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "lab"},
		IPAddresses:           []net.IP{net.ParseIP(loopback)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, nil, err
	}
	key, err = keyutil.MarshalPrivateKeyToPEM(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key, err
}
