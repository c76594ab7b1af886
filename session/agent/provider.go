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
	{
		name:         "openrouter",
		keyVar:       "OPENROUTER_API_KEY",
		messagesURL:  "https://openrouter.ai/api",
		responsesURL: "https://openrouter.ai/api/v1",
		opencode:     "openrouter",
		litellm:      "openrouter",
	},
	{
		name:         "fireworks",
		keyVar:       "FIREWORKS_API_KEY",
		messagesURL:  "https://api.fireworks.ai/inference",
		responsesURL: "https://api.fireworks.ai/inference/v1",
		opencode:     "fireworks-ai",
		litellm:      "fireworks_ai",
	},
	{
		name:     "together",
		keyVar:   "TOGETHER_API_KEY",
		opencode: "togetherai",
		litellm:  "together_ai",
	},
	{
		name:         "groq",
		keyVar:       "GROQ_API_KEY",
		responsesURL: "https://api.groq.com/openai/v1",
		opencode:     "groq",
		litellm:      "groq",
	},
}

// Providers returns the names of the presets.
func Providers() []string {
	var names []string
	for _, p := range providers {
		names = append(names, p.name)
	}
	return names
}

func anyProvider(*provider) bool { return true }

func (a *Agent) canUse(p *provider) bool { return a.serves != nil && a.serves(p) }

// provider returns the request's preset, or nil when it names none.
func (a *Agent) provider(r Request) (*provider, error) {
	if r.Provider == "" {
		return nil, nil
	}
	names := Providers()
	i := slices.Index(names, r.Provider)
	if i < 0 {
		return nil, fmt.Errorf("unknown provider %q: choose one of %s", r.Provider, strings.Join(names, ", "))
	}
	p := &providers[i]
	switch {
	case !a.canUse(p):
		able := NamesOf(func(other *Agent) bool { return other.canUse(p) })
		return nil, fmt.Errorf("agent %s cannot use provider %s: drop the provider, or choose one of %s",
			a.Name, p.name, strings.Join(able, ", "))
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
