package agent

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// service is a model's API as a program finds it in its environment. Spaces separate the items of each list.
type service struct {
	KeyVars string // the variables that hold its key
	URLVars string // and those that move it, the strongest first
	URL     string // where it is otherwise
}

// The services as their makers' own clients find them.
var (
	anthropicService = service{
		KeyVars: "ANTHROPIC_AUTH_TOKEN ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN",
		URLVars: "ANTHROPIC_BASE_URL",
		URL:     "https://api.anthropic.com",
	}
	openaiService = service{
		KeyVars: "CODEX_API_KEY OPENAI_API_KEY",
		URLVars: "OPENAI_BASE_URL",
		URL:     "https://api.openai.com/v1",
	}
	geminiService = service{
		KeyVars: "GEMINI_API_KEY GOOGLE_API_KEY",
		URLVars: "GOOGLE_GEMINI_BASE_URL",
		URL:     "https://generativelanguage.googleapis.com",
	}
	clientServices = []service{anthropicService, openaiService, geminiService}
)

// vendor is a service that the agents for many models know by name. Its variables are LiteLLM's.
type vendor struct {
	service
	opencode string // its name in OpenCode
	litellm  string // its name in LiteLLM, which Aider and OpenHands use
}

// vendors returns the makers of models, and the providers.
func vendors() []vendor {
	all := []vendor{
		{service{"ANTHROPIC_API_KEY", anthropicURLVars, anthropicService.URL}, "anthropic", "anthropic"},
		{service{"OPENAI_API_KEY", "OPENAI_BASE_URL OPENAI_API_BASE", openaiService.URL}, "openai", "openai"},
		{service{googleKeyVars, "GEMINI_API_BASE", geminiService.URL + "/v1beta"}, "google", "gemini"},
		{service{"DEEPSEEK_API_KEY", "DEEPSEEK_API_BASE", "https://api.deepseek.com"}, "deepseek", "deepseek"},
		{service{"MISTRAL_API_KEY", "MISTRAL_API_BASE", "https://api.mistral.ai/v1"}, "mistral", "mistral"},
		{service{"XAI_API_KEY", "XAI_API_BASE", "https://api.x.ai/v1"}, "xai", "xai"},
	}
	for _, p := range providers {
		all = append(all, p.vendor)
	}
	return all
}

const (
	anthropicURLVars = "ANTHROPIC_API_BASE ANTHROPIC_BASE_URL"
	googleKeyVars    = "GOOGLE_GENERATIVE_AI_API_KEY GEMINI_API_KEY"
)

func (s service) takes(keyVar string) bool { return slices.Contains(strings.Fields(s.KeyVars), keyVar) }

// atUsersURL is the service where the user's own environment puts it, for a command that does not inherit that.
func (s service) atUsersURL() service {
	name, _ := firstSet(os.Environ(), strings.Fields(s.URLVars)...)
	s.URL = cmp.Or(os.Getenv(name), s.URL)
	return s
}

// isUsed reports whether the environment has a key or an address for a service.
func (a *Access) isUsed(s service) bool { return a.get(s.KeyVars+" "+s.URLVars) != "" }

// serve opens a service at the proxy, and rewrites its variables.
func (a *Access) serve(s service) route {
	source, _ := firstSet(a.Env, strings.Fields(s.URLVars)...)
	r := a.open(cmp.Or(a.get(s.URLVars), s.URL), cmp.Or(source, s.URLVars))
	r.holdVariables(s.KeyVars)
	for name := range strings.FieldsSeq(s.URLVars) {
		a.set(name, r.address())
	}
	return r
}
