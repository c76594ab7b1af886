package githubtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"autobuild/internal/testkit/tools"
)

const descriptionFile = "api.github.com.json"

// description loads the paths in use and what they refer to; the whole is slow to load.
var description = sync.OnceValues(func() (*openapi3.T, error) {
	path, err := tools.Find(descriptionFile)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	type section = map[string]json.RawMessage
	type document struct {
		OpenAPI    string             `json:"openapi"`
		Paths      section            `json:"paths"`
		Components map[string]section `json:"components"`
	}
	var whole document
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}
	cut := document{whole.OpenAPI, section{}, map[string]section{}}
	for kind := range whole.Components {
		cut.Components[kind] = section{}
	}
	reference := regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)"`)
	var follow func(json.RawMessage)
	follow = func(part json.RawMessage) {
		for _, match := range reference.FindAllSubmatch(part, -1) {
			kind, name := string(match[1]), string(match[2])
			if cut.Components[kind][name] != nil {
				continue
			}
			cut.Components[kind][name] = whole.Components[kind][name]
			follow(whole.Components[kind][name])
		}
	}
	for pattern := range operations() {
		_, path, _ := strings.Cut(pattern, " ")
		cut.Paths[path] = whole.Paths[path]
		if cut.Paths[path] == nil {
			return nil, fmt.Errorf("GitHub's description has no %s", path)
		}
		follow(cut.Paths[path])
	}
	data, err = json.Marshal(cut)
	if err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromData(data)
})

func route(doc *openapi3.T, pattern string) *routers.Route {
	method, path, _ := strings.Cut(pattern, " ")
	item := doc.Paths.Value(path)
	return &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
}

// serveAPI logs the caller in, and holds the request and the reply to the description.
func (r *Repo) serveAPI(route *routers.Route, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
		c := &call{
			Request: req,
			login:   r.loginOf(token),
			reply:   http.Header{"Content-Type": w.Header()["Content-Type"]},
		}
		body, err := io.ReadAll(req.Body)
		switch {
		case err != nil: // the client has gone
			return
		case c.login == "":
			send(w, http.StatusUnauthorized, []byte(`{"message":"Bad credentials"}`))
			return
		case req.PathValue("repo") != "" && req.PathValue("owner")+"/"+req.PathValue("repo") != fullName:
			send(w, http.StatusNotFound, []byte(`{"message":"Not Found"}`))
			return
		}
		input, err := checkRequest(route, req, body)
		if err == nil && len(body) > 0 {
			err = json.Unmarshal(body, &c.in)
		}
		var status int
		if err == nil {
			var value any
			unlock := r.lock()
			status, value = r.dispatch(c, handle)
			unlock()
			body, err = checkReply(input, status, c.reply, value)
		}
		if err != nil {
			r.t.Errorf("%s %s departs from GitHub's description: %v", req.Method, req.URL, err)
			send(w, http.StatusBadRequest, []byte(`{"message":"departs from the description"}`))
			return
		}
		if req.Method == http.MethodGet && status == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
			w.Header().Set("ETag", etag)
			if req.Header.Get("If-None-Match") == etag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
		w.Header()["Link"] = c.reply["Link"]
		send(w, status, body)
	}
}

func send(w http.ResponseWriter, status int, body []byte) {
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client may have been killed
}

// checkedRequest is a request with its part of the description.
type checkedRequest = openapi3filter.RequestValidationInput

// checkRequest is stricter than the description, which allows names that it does not list.
func checkRequest(route *routers.Route, req *http.Request, body []byte) (*checkedRequest, error) {
	input := &checkedRequest{
		Request:    req,
		Route:      route,
		PathParams: map[string]string{},
		Options:    &openapi3filter.Options{SkipSettingDefaults: true},
	}
	for _, parameter := range route.Operation.Parameters {
		input.PathParams[parameter.Value.Name] = req.PathValue(parameter.Value.Name)
	}
	for key := range req.URL.Query() {
		if route.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, key) == nil {
			return nil, fmt.Errorf("unknown parameter %q", key)
		}
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	if err := openapi3filter.ValidateRequest(req.Context(), input); err != nil || len(body) == 0 {
		return input, err
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return nil, err
	}
	return input, complete(route.Operation.RequestBody.Value.Content.Get("application/json").Schema.Value, value)
}

// checkReply encodes a reply, with a blank for each required field that the stand-in does not model.
func checkReply(input *checkedRequest, status int, header http.Header, given any) ([]byte, error) {
	described := input.Route.Operation.Responses.Status(status)
	if described == nil && status == http.StatusNotFound {
		// Any path can be missing, though few operations say so.
		return json.Marshal(given)
	}
	if described == nil {
		return nil, fmt.Errorf("status %d is not described", status)
	}
	body, err := json.Marshal(given)
	if err != nil {
		return nil, err
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return nil, err
	}
	if err := complete(described.Value.Content.Get("application/json").Schema.Value, value); err != nil {
		return nil, err
	}
	body, err = json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return body, openapi3filter.ValidateResponse(input.Request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: status, Header: header, Body: io.NopCloser(bytes.NewReader(body)),
	})
}

// listsAll reports whether a schema has a property for each field.
func listsAll(schema *openapi3.Schema, fields object) bool {
	for key := range fields {
		if schema.Properties[key] == nil {
			return false
		}
	}
	return true
}

// complete refuses the fields of value that schema does not list, and adds the required ones that are missing.
func complete(schema *openapi3.Schema, value any) error {
	if choices := slices.Concat(schema.OneOf, schema.AnyOf); len(choices) > 0 {
		// The last choice that lists every field, or else the last.
		schema = choices[len(choices)-1].Value
		fields, _ := value.(object)
		for _, choice := range choices {
			if listsAll(choice.Value, fields) {
				schema = choice.Value
			}
		}
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := complete(cmp.Or(schema.Items, openapi3.NewSchemaRef("", schema)).Value, item); err != nil {
				return err
			}
		}
	case object:
		for _, key := range schema.Required {
			if _, given := value[key]; !given && schema.Properties[key] != nil {
				value[key] = blank(schema.Properties[key].Value)
			}
		}
		for key, field := range value {
			if schema.Properties[key] == nil {
				return fmt.Errorf("unknown field %q", key)
			}
			if err := complete(schema.Properties[key].Value, field); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	return nil
}

func blank(schema *openapi3.Schema) any {
	switch {
	case schema.Nullable:
		return nil
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Format == "date-time":
		return "2020-01-01T00:00:00Z"
	case schema.Type.Is("string"):
		return ""
	case schema.Type.Is("boolean"):
		return false
	case schema.Type.Is("array"):
		return []any{}
	case schema.Type.Is("object"):
		return object{}
	}
	return 0
}
