package cluster

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
)

// withFastGzip takes the place of net/http's own gzip, which would be a quarter of a run's CPU.
func withFastGzip(next http.RoundTripper) http.RoundTripper {
	return gzhttp.Transport(next, gzhttp.TransportEnableZstd(false))
}
