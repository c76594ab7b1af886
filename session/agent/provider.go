package agent

import (
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/proc"
)

// provider is a preset for a service that hosts models.
type provider struct {
	name         string
	vendor              // with its OpenAI Chat Completions API, and one variable for its key
	messagesURL  string // its Anthropic Messages API, if it has one
	responsesURL string // its OpenAI Responses API, if it has one
}

var providers = []provider{
	{
		name: "openrouter",
		vendor: vendor{
			service:  service{"OPENROUTER_API_KEY", "OPENROUTER_API_BASE", "https://openrouter.ai/api/v1"},
			opencode: "openrouter",
			litellm:  "openrouter",
		},
		messagesURL:  "https://openrouter.ai/api",
		responsesURL: "https://openrouter.ai/api/v1",
	},
	{
		name: "fireworks",
		vendor: vendor{
			service:  service{"FIREWORKS_API_KEY", "FIREWORKS_API_BASE", "https://api.fireworks.ai/inference/v1"},
			opencode: "fireworks-ai",
			litellm:  "fireworks_ai",
		},
		messagesURL:  "https://api.fireworks.ai/inference",
		responsesURL: "https://api.fireworks.ai/inference/v1",
	},
	{
		name: "together",
		vendor: vendor{
			service:  service{"TOGETHER_API_KEY", "TOGETHER_AI_API_BASE", "https://api.together.xyz/v1"},
			opencode: "togetherai",
			litellm:  "together_ai",
		},
	},
	{
		name: "groq",
		vendor: vendor{
			service:  service{"GROQ_API_KEY", "GROQ_API_BASE", "https://api.groq.com/openai/v1"},
			opencode: "groq",
			litellm:  "groq",
		},
		responsesURL: "https://api.groq.com/openai/v1",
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

// providerNamed returns a preset, or nil if none has that name.
func providerNamed(name string) *provider {
	i := slices.Index(Providers(), name)
	if i < 0 {
		return nil
	}
	return &providers[i]
}

// KeyVars lists the variables that log an agent in: its own, or with a provider that one's.
func KeyVars(agent, provider string) string {
	if p := providerNamed(provider); p != nil {
		return p.KeyVars
	}
	return ProfileOf(agent).KeyVars
}

func anyProvider(*provider) bool { return true }

func (a *Agent) canUse(p *provider) bool { return a.serves != nil && a.serves(p) }

// provider returns the request's preset, or nil when it names none.
func (a *Agent) provider(r Request) (*provider, error) {
	if r.Provider == "" {
		return nil, nil
	}
	p := providerNamed(r.Provider)
	if p == nil {
		return nil, fmt.Errorf("unknown provider %q: choose one of %s", r.Provider, strings.Join(Providers(), ", "))
	}
	switch {
	case !a.canUse(p):
		able := NamesOf(func(other *Agent) bool { return other.canUse(p) })
		return nil, fmt.Errorf("agent %s cannot use provider %s: drop the provider, or choose one of %s",
			a.Name, p.name, strings.Join(able, ", "))
	case r.Model == "":
		return nil, fmt.Errorf("provider %s needs a model: set model to one that %s serves", p.name, p.name)
	case proc.Getenv(r.Env, p.KeyVars) == "":
		return nil, fmt.Errorf("provider %s needs a key: set %s in the environment", p.name, p.KeyVars)
	}
	return p, nil
}

// qualified is "prefix/model", whether or not the model was given that way.
func qualified(prefix, model string) string {
	return prefix + "/" + strings.TrimPrefix(model, prefix+"/")
}
