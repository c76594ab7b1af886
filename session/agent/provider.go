package agent

import (
	"fmt"
	"slices"
	"strings"
)

// provider is a preset for a service that hosts models.
type provider struct {
	name, keyVar string
	messagesURL  string // its Anthropic Messages API, if it has one
	responsesURL string // its OpenAI Responses API, if it has one
	opencode     string // its name in OpenCode
	litellm      string // its name in LiteLLM, which Aider and OpenHands use
}

var providers = []provider{
	{"openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api", "https://openrouter.ai/api/v1", "openrouter", "openrouter"},
	{"fireworks", "FIREWORKS_API_KEY", "https://api.fireworks.ai/inference", "https://api.fireworks.ai/inference/v1", "fireworks-ai", "fireworks_ai"},
	{"together", "TOGETHER_API_KEY", "", "", "togetherai", "together_ai"},
	{"groq", "GROQ_API_KEY", "", "https://api.groq.com/openai/v1", "groq", "groq"},
}

func anyProvider(*provider) bool { return true }

// provider returns the request's preset, or nil when it names none.
func (a *Agent) provider(r Request) (*provider, error) {
	if r.Provider == "" {
		return nil, nil
	}
	var names []string
	for _, p := range providers {
		names = append(names, p.name)
	}
	i := slices.Index(names, r.Provider)
	if i < 0 {
		return nil, fmt.Errorf("unknown provider %q: choose one of %s", r.Provider, strings.Join(names, ", "))
	}
	p := &providers[i]
	switch {
	case a.serves == nil || !a.serves(p):
		var able []string
		for _, other := range All() {
			if other.serves != nil && other.serves(p) {
				able = append(able, other.Name)
			}
		}
		return nil, fmt.Errorf("agent %s cannot use provider %s: drop the provider, or choose one of %s", a.Name, p.name, strings.Join(able, ", "))
	case r.Model == "":
		return nil, fmt.Errorf("provider %s needs a model: set model to one that %s serves", p.name, p.name)
	case getenv(r.Env, p.keyVar) == "":
		return nil, fmt.Errorf("provider %s needs a key: set %s in the environment", p.name, p.keyVar)
	}
	return p, nil
}

// qualified is "prefix/model", whether or not the model was given that way.
func qualified(prefix, model string) string {
	return prefix + "/" + strings.TrimPrefix(model, prefix+"/")
}
