package netbirdlab

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// spec is NetBird's OpenAPI file.
type spec struct {
	// routes only matches: an OpenAPI path is a valid pattern as it stands.
	routes *http.ServeMux
	// bodies has the schema of each pattern that takes a body.
	bodies map[string]*jsonschema.Schema
}

func loadSpec(folder string) (*spec, error) {
	text, err := os.ReadFile(filepath.Join(folder, "netbird", "reverse-proxy.openapi.yaml"))
	if err != nil {
		return nil, fmt.Errorf("SCHEMAS: %w", err)
	}
	if text, err = yaml.ToJSON(text); err != nil {
		return nil, err
	}
	var file struct {
		Paths map[string]map[string]struct{ RequestBody json.RawMessage }
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	const location = "urn:netbird:openapi"
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(location, mustDecode[any](text)); err != nil {
		return nil, err
	}
	s := &spec{routes: http.NewServeMux(), bodies: map[string]*jsonschema.Schema{}}
	escape := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace
	for path, methods := range file.Paths {
		for method, described := range methods {
			pattern := strings.ToUpper(method) + " " + path
			s.routes.Handle(pattern, http.NotFoundHandler())
			if described.RequestBody == nil {
				continue
			}
			pointer := "#/paths/" + escape(path) + "/" + method + "/requestBody/content/application~1json/schema"
			if s.bodies[pattern], err = compiler.Compile(location + pointer); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *spec) check(r *http.Request, body []byte) error {
	if err := s.violation(r, body); err != nil {
		return fmt.Errorf("%s %s: %w", r.Method, r.URL.Path, err)
	}
	return nil
}

func (s *spec) violation(r *http.Request, body []byte) error {
	_, pattern := s.routes.Handler(r)
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	schema := s.bodies[pattern]
	switch {
	case !strings.HasPrefix(pattern, r.Method+" ") || r.URL.RawQuery != "":
		return errors.New("no such operation")
	case token == "" || (scheme != "Token" && scheme != "Bearer"):
		return errors.New("no token in the Authorization header")
	case schema == nil && len(body) > 0:
		return errors.New("the operation takes no body")
	case schema == nil:
		return nil
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return errors.New("the body is not sent as application/json")
	}
	sent, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(sent)
}
