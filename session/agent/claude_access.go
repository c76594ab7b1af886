package agent

import (
	"cmp"
	"slices"
	"strings"
)

const claudeHeaders = "ANTHROPIC_CUSTOM_HEADERS"

var claudeRenewal = Renewal{
	Args:  []string{"auth", "status"},
	Env:   []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
	Early: withinFiveMinutes,
}

func claudeToken(login table) Token {
	return tokenOf(login.find("claudeAiOauth"), "accessToken", "expiresAt")
}

func claudeAccess(a *Access) {
	own := readClaudeSettings(a)
	own.setVariables(a)
	a.setDefault("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
	a.Unwanted = append(a.Unwanted, "api.anthropic.com")
	settings := own.only("model")
	// It would ask Anthropic whether a page may be fetched, which the proxy decides here.
	settings["skipWebFetchPreflight"] = true
	if a.provider != nil {
		a.unset("ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN") // also those of sandbox_env must not reach the provider
	}
	if a.provider != nil || !claudeInCloud(a) {
		claudeHoldLogin(a, own, settings)
	}
	a.Files[".claude/settings.json"] = settings.json()
}

// claudeHoldLogin holds the keys in variables, and else the login that Claude Code would choose.
func claudeHoldLogin(a *Access, own claudeSettings, settings table) {
	r := a.serve(anthropicService).only("/v1")
	headers := a.get(claudeHeaders)
	if headers != "" {
		a.set(claudeHeaders, r.holdHeaderLines(headers))
	}
	if a.provider != nil || a.get("ANTHROPIC_AUTH_TOKEN ANTHROPIC_API_KEY") != "" {
		return
	}
	if own.text("apiKeyHelper") != "" && !a.from.Kept {
		settings["apiKeyHelper"] = own.holdHelper(r)
		return
	}
	if a.get("CLAUDE_CODE_OAUTH_TOKEN") != "" {
		return
	}
	login := a.storedLogin()
	if claudeToken(login).Value != "" {
		a.set("CLAUDE_CODE_OAUTH_TOKEN", a.holdToken(r))
		// The plan decides which model is the default.
		plan := login.find("claudeAiOauth")
		a.set("CLAUDE_CODE_SUBSCRIPTION_TYPE", plan.text("subscriptionType"))
		a.set("CLAUDE_CODE_RATE_LIMIT_TIER", plan.text("rateLimitTier"))
		return
	}
	key, where := claudeConsoleKey(a)
	if key != "" && !a.from.Kept {
		a.set("ANTHROPIC_API_KEY", r.hold(key))
		a.OtherLogin = "your Console login in " + where
	}
}

// holdHeaderLines is holdHeader for lines of "Name: value".
func (r route) holdHeaderLines(lines string) string {
	var held []string
	for line := range strings.Lines(lines) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			name = strings.TrimSpace(name)
			held = append(held, name+": "+r.holdHeader(name, strings.TrimSpace(value)))
		}
	}
	return strings.Join(held, "\n")
}

// claudeInCloud reports whether a cloud serves the model, and if so admits its hosts.
// The cloud's own client signs each request, so its keys go in.
func claudeInCloud(a *Access) bool {
	isOn := func(name string) bool { return !slices.Contains([]string{"", "0", "false"}, a.get(name)) }
	switch {
	case isOn("CLAUDE_CODE_USE_BEDROCK"):
		aws := cmp.Or(a.get("AWS_REGION AWS_DEFAULT_REGION"), "us-east-1") + ".amazonaws.com"
		a.admit(a.get("ANTHROPIC_BEDROCK_BASE_URL"), "bedrock-runtime."+aws, "bedrock."+aws, "sts."+aws)
	case isOn("CLAUDE_CODE_USE_VERTEX"):
		a.admit(a.get("ANTHROPIC_VERTEX_BASE_URL"))
		a.admitVertex(cmp.Or(a.get("CLOUD_ML_REGION"), "us-east5"))
	case isOn("CLAUDE_CODE_USE_FOUNDRY"):
		a.admit(a.get("ANTHROPIC_FOUNDRY_BASE_URL"), "login.microsoftonline.com")
		resource := a.get("ANTHROPIC_FOUNDRY_RESOURCE")
		if resource != "" {
			a.admit(resource + ".services.ai.azure.com")
		}
	default:
		return false
	}
	a.unset("ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_BASE_URL")
	for _, name := range []string{"ANTHROPIC_AUTH_TOKEN", claudeHeaders} { // for a gateway before the cloud
		if a.get(name) != "" {
			a.leaveVariable(name)
		}
	}
	a.leaveInside("the cloud's login")
	return true
}

// admitVertex admits Vertex AI in a region, and the hosts that give its tokens.
func (a *Access) admitVertex(region string) {
	switch region {
	case "", "global":
		a.admit("aiplatform.googleapis.com")
	case "us", "eu":
		a.admit("aiplatform." + region + ".rep.googleapis.com")
	default:
		a.admit(region + "-aiplatform.googleapis.com")
	}
	a.admit("oauth2.googleapis.com", "sts.googleapis.com", "www.googleapis.com")
}
