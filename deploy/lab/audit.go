package lab

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
)

const auditLog = "audit.log"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - {level: Request, users: ["` + Account + `"]}
  - {level: None}
`

var errNoAudit = errors.New("the lab was started with NoAudit")

// Verb is what a request asks for, in the API server's terms.
type Verb string

// The verbs of requests for resources.
const (
	Get              Verb = "get"
	List             Verb = "list"
	Watch            Verb = "watch"
	Create           Verb = "create"
	Update           Verb = "update"
	Patch            Verb = "patch"
	Delete           Verb = "delete"
	DeleteCollection Verb = "deletecollection"
)

// Request is one request that nodemend's account made.
type Request struct {
	Verb Verb
	// Resource is empty for a path such as /version.
	Resource, Subresource string
	Namespace, Name       string
	URI, UserAgent        string
	// Code is the HTTP status of the reply.
	Code int
	// Body is what a write sent, as JSON even if it was sent as protobuf.
	Body json.RawMessage
}

// isWrite reports whether the request asked for a change, granted or not.
func (r Request) isWrite() bool { return r.Verb != Get && r.Verb != List && r.Verb != Watch }

// String has the form "create pods/eviction default/web 201".
func (r Request) String() string {
	if r.Resource == "" {
		return fmt.Sprintf("%s %s %d", r.Verb, r.URI, r.Code)
	}
	target := path.Join(r.Resource, r.Subresource)
	if object := path.Join(r.Namespace, r.Name); object != "" {
		target += " " + object
	}
	return fmt.Sprintf("%s %s %d", r.Verb, target, r.Code)
}

// Requests are in the order in which the server received them.
type Requests []Request

// Writes returns the requests that asked for a change.
func (rs Requests) Writes() Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !r.isWrite() })
}

// On returns the requests for a resource such as "pods", or for its subresources.
func (rs Requests) On(resource string) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return r.Resource != resource })
}

// Mark is a place in the audit log.
type Mark struct{ offset int64 }

// Mark returns the present end of the audit log.
func (c *Cluster) Mark() (Mark, error) {
	if c.options.NoAudit {
		return Mark{}, errNoAudit
	}
	info, err := os.Stat(c.path(auditLog))
	if err != nil {
		return Mark{}, err
	}
	return Mark{offset: info.Size()}, nil
}

// RequestsSince returns every request of nodemend's account that the server received
// after mark. None that was answered can be missing: the server logs a request before
// it handles it, and this waits for the outcome of each one logged.
func (c *Cluster) RequestsSince(ctx context.Context, mark Mark) (Requests, error) {
	if c.options.NoAudit {
		return nil, errNoAudit
	}
	var requests Requests
	err := WaitFor(ctx, "the outcome of every audited request", func(context.Context) (done bool, err error) {
		requests, done, err = readAudit(c.path(auditLog), mark)
		return done, err
	})
	return requests, err
}

func (c *Cluster) configureAudit() (args []string, err error) {
	policy := c.path("audit-policy.yaml")
	return []string{
		"--audit-policy-file=" + policy, "--audit-log-path=" + c.path(auditLog), "--audit-log-mode=blocking",
		"--audit-log-maxsize=100000", // Megabytes. A rotation would spoil the marks.
	}, os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

type auditEvent struct {
	AuditID, Stage, RequestURI, UserAgent string
	Verb                                  Verb
	ObjectRef                             struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus                        struct{ Code int }
	RequestObject                         json.RawMessage
}

func readAudit(logPath string, mark Mark) (requests Requests, allAnswered bool, err error) {
	file, err := os.Open(logPath)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(max(0, mark.offset-1), io.SeekStart); err != nil {
		return nil, false, err
	}
	lines := bufio.NewReader(file)
	if mark.offset > 0 {
		// The mark can fall inside a line that was being written. A failure shows in the next read.
		_, _ = lines.ReadBytes('\n')
	}
	unanswered := map[string]int{}
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return requests, len(unanswered) == 0, nil
		} else if err != nil {
			return nil, false, err
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, false, err
		}
		if event.Stage == "RequestReceived" {
			unanswered[event.AuditID] = len(requests)
			requests = append(requests, Request{})
		} else if index, ok := unanswered[event.AuditID]; ok {
			delete(unanswered, event.AuditID)
			object := event.ObjectRef
			requests[index] = Request{
				Verb: event.Verb, Resource: object.Resource, Subresource: object.Subresource,
				Namespace: object.Namespace, Name: object.Name, URI: event.RequestURI, UserAgent: event.UserAgent,
				Code: event.ResponseStatus.Code, Body: event.RequestObject,
			}
		}
	}
}
