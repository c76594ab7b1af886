package modelapi

import (
	"cmp"
	"net/http"
	"path"
	"strings"
)

// gemini is a generateContent request, from Gemini CLI.
type gemini struct {
	path string
	// Wrapped is the request itself, where a Google account pays.
	Wrapped  *gemini `json:"request"`
	Tools    []object
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse *struct {
				Response struct{ Output, Error string }
			}
		}
	}
}

func (g *gemini) read(r *Request) bool {
	if g.Wrapped != nil {
		return g.Wrapped.read(r)
	}
	r.Model, _, _ = strings.Cut(path.Base(g.path), ":")
	for _, content := range g.Contents {
		if content.Role == "model" {
			r.Turn++
		}
		for _, part := range content.Parts {
			if f := part.FunctionResponse; f != nil {
				r.LastResult = cmp.Or(f.Response.Output, f.Response.Error)
			}
			r.userText(part.Text)
		}
	}
	return len(g.Tools) > 0
}

func (g *gemini) reply(w http.ResponseWriter, step Step, _ int64) {
	var parts []object
	if step.Text != "" {
		parts = append(parts, object{"text": step.Text})
	}
	if name, input := step.call("run_shell_command", "command"); name != "" {
		parts = append(parts, object{"functionCall": object{"name": name, "args": input}})
	}
	body := object{
		"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount":        1300,
			"cachedContentTokenCount": 300,
			"candidatesTokenCount":    50,
			"totalTokenCount":         1350,
		},
	}
	if g.Wrapped != nil {
		body = object{"response": body}
	}
	if strings.Contains(g.path, ":stream") {
		sendEvent(w, "", body)
		return
	}
	sendJSON(w, http.StatusOK, body)
}

var geminiErrors = map[Error]apiError{
	Auth:       {401, "UNAUTHENTICATED", "API key not valid"},
	Rate:       {429, "RESOURCE_EXHAUSTED", "Too many requests this minute"},
	Quota:      {429, "RESOURCE_EXHAUSTED", "The plan's limit is reached"},
	Credit:     {402, "FAILED_PRECONDITION", "No credit is left"},
	Overloaded: {503, "UNAVAILABLE", "Overloaded"},
	Context:    {400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed"},
}

func (*gemini) fail(w http.ResponseWriter, step Step) {
	e := geminiErrors[step.Error]
	detail := object{"code": e.status, "status": e.kind, "message": e.message}
	if step.Error == Quota {
		detail["details"] = []object{{
			"@type":      "type.googleapis.com/google.rpc.QuotaFailure",
			"violations": []object{{"quotaId": "RequestsPerDay"}},
		}}
	}
	sendJSON(w, e.status, object{"error": detail})
}
