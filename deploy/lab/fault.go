package lab

import (
	"bytes"
	"net/http"
	"net/http/httptest"

	"google.golang.org/protobuf/encoding/protowire"
)

// Fault does something wrong with one request. next would forward it.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Refuse answers with an HTTP status, and forwards nothing.
func Refuse(code int) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, http.StatusText(code), code)
	}
}

// Throttle answers 429 with a Retry-After of one second.
func Throttle(w http.ResponseWriter, r *http.Request, next http.Handler) {
	w.Header().Set("Retry-After", "1")
	Refuse(http.StatusTooManyRequests)(w, r, next)
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = new(bytes.Buffer).ReadFrom(r.Body) // a server notices a closed connection only after the body
	<-r.Context().Done()
}

// LoseReply lets the request take effect, calls then, which may be nil, and cuts the connection.
func LoseReply(then func()) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if next.ServeHTTP(httptest.NewRecorder(), r); then != nil {
			then()
		}
		// A first byte keeps Go's client from silently repeating a GET.
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = conn.Write([]byte("H"))
			_ = conn.Close()
		}
	}
}

// AnswerJSON makes the server answer in JSON, whatever was asked for.
func AnswerJSON(w http.ResponseWriter, r *http.Request, next http.Handler) {
	r.Header.Set("Accept", "application/json")
	next.ServeHTTP(w, r)
}

// AnswerHTML answers 200 with a login page, and forwards nothing.
func AnswerHTML(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Content-Type", "text/html")
	_, _ = w.Write([]byte("<html><body>Please sign in</body></html>"))
}

// CutList ends a protobuf list that many bytes after its first item, with no sign of it in HTTP.
func CutList(extra int) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		body := whole.Body.Bytes()
		skipField := func(at int) int { _, _, n := protowire.ConsumeField(body[at:]); return at + n }

		at := skipField(len("k8s\x00"))              // the envelope's type
		_, n := protowire.ConsumeVarint(body[at+1:]) // the length of its content
		at = skipField(skipField(at + 1 + n))        // the list's metadata, and one item
		w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
		_, _ = w.Write(body[:at+extra])
	}
}
