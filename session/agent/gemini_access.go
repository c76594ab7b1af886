package agent

// Gemini CLI's kinds of login.
const (
	geminiByKey     = "gemini-api-key"
	geminiByAccount = "oauth-personal"
	geminiByVertex  = "vertex-ai"
)

// geminiSettings are those that a session gets. Others may hold the secrets of MCP servers, hooks or telemetry.
const geminiSettings = "model general context experimental security.auth security.disable* " +
	"tools.core tools.exclude tools.allowed tools.shell tools.useRipgrep tools.truncate*"

var (
	geminiRenewal = Renewal{
		Args:  []string{"--list-sessions"},
		Env:   []string{"GOOGLE_GENAI_USE_GCA=true", "NO_BROWSER=true"},
		Early: withinFiveMinutes,
	}
	vertexService = service{
		KeyVars: "GOOGLE_API_KEY",
		URLVars: "GOOGLE_VERTEX_BASE_URL",
		URL:     "https://aiplatform.googleapis.com",
	}
	codeAssistService = service{
		KeyVars: "GOOGLE_CLOUD_ACCESS_TOKEN",
		URLVars: "CODE_ASSIST_ENDPOINT",
		URL:     "https://cloudcode-pa.googleapis.com",
	}
)

func geminiToken(login table) Token { return tokenOf(login, "access_token", "expiry_date") }

func geminiAccess(a *Access) {
	settings := a.readJSON(ProfileOf(a.from.Agent).HostFile("settings.json")).only(geminiSettings)
	auth := settings.at("security", "auth")
	kind := geminiLoginKind(a, auth.text("selectedType"))
	if kind != "" { // or the proxy's address would make it choose a gateway's
		auth["selectedType"] = kind
	}
	switch {
	case kind == geminiByAccount:
		geminiHoldAccount(a)
	case kind == geminiByVertex && a.get(vertexService.KeyVars) != "":
		a.serve(vertexService)
	case kind == geminiByVertex:
		a.admit(a.get(vertexService.URLVars))
		a.admitVertex(a.get("GOOGLE_CLOUD_LOCATION"))
		a.leaveInside("the cloud's login")
	case a.isUsed(geminiService):
		a.serve(geminiService)
	}
	settings.at("privacy")["usageStatisticsEnabled"] = false
	settings.at("general")["enableAutoUpdate"] = false
	settings.at("general")["enableAutoUpdateNotification"] = false
	a.Files[".gemini/settings.json"] = settings.json()
}

// geminiLoginKind chooses as Gemini CLI does. It is "" if there is no login.
func geminiLoginKind(a *Access, selected string) string {
	switch {
	case a.from.Kept:
		return geminiByAccount
	case selected != "":
		return selected
	case a.get("GOOGLE_GENAI_USE_GCA") == "true":
		return geminiByAccount
	case a.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return geminiByVertex
	case a.get("GEMINI_API_KEY") != "":
		return geminiByKey
	case geminiToken(a.storedLogin()).Value != "":
		return geminiByAccount
	}
	return ""
}

func geminiHoldAccount(a *Access) {
	a.unset(geminiService.KeyVars + " " + geminiService.URLVars)
	token := a.get(codeAssistService.KeyVars)
	r := a.serve(codeAssistService)
	if token == "" && geminiToken(a.storedLogin()).Value != "" {
		a.set(codeAssistService.KeyVars, a.holdToken(r))
	}
	a.set("GOOGLE_GENAI_USE_GCA", "true")
	a.set("NO_BROWSER", "true")                           // with no login it then fails, and does not wait for one
	a.Unwanted = append(a.Unwanted, "www.googleapis.com") // for the account's name
}
