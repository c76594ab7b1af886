package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/world"
)

// searchFor is a step that looks for a secret wherever a session could, and prints "found N" of them.
// Its own text must not match, since agents keep that in HOME.
func searchFor(secret string) modelapi.Step {
	pattern := fmt.Sprintf("'%s[%s]'", secret[:len(secret)-1], secret[len(secret)-1:])
	// The agent's own program may lie in HOME too, and is large.
	const places = "$(find ~ -xdev -type f -size -2000) /proc/[0-9]*/environ /proc/[0-9]*/cmdline"
	return modelapi.Step{Shell: "echo found $({ env; cat " + places + "; } 2>/dev/null | grep -ac " + pattern + ")."}
}

// expectKeyOutside checks a session that took searchFor's step: the API got the key, and the search found none.
func expectKeyOutside(t *testing.T, requests []modelapi.Request, key string) {
	t.Helper()
	for _, r := range requests {
		if !strings.Contains(fmt.Sprint(r.Header), key) || strings.Contains(fmt.Sprint(r.Header), "placeholder") {
			t.Errorf("%s got the headers %v", r.URL, r.Header)
		}
	}
	if last := requests[len(requests)-1].LastResult; !strings.Contains(last, "found 0.") {
		t.Errorf("the search for the key gave %q", last)
	}
}

// withMakers is withModel in bubblewrap, for a user who has no key and whose agents call their makers' own hosts.
func withMakers(t *testing.T, script modelapi.Script, agents ...string) (*boxed, *modelapi.Server, *modelapi.Account) {
	w, api := withModel(t, script, agents...)
	account, trust, err := api.Impersonate(w.Root)
	w.Must(err)
	w.Env = proc.Without(append(w.Env, trust...), func(name string) bool {
		return strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_BASE_URL") ||
			name == "OPENCODE_CONFIG_CONTENT" || name == "OPENCODE_DISABLE_DEFAULT_PLUGINS"
	})
	w.Write("../home/.codex/config.toml", "features.enable_request_compression = false")
	w.Write("../home/.gemini/settings.json",
		`{"model": {"name": "gemini-2.5-pro"}, "privacy": {"usageStatisticsEnabled": false}}`)
	return box(t, w, "bubblewrap"), api, account
}

func onlyIfSlowIsFine(t *testing.T) {
	t.Helper()
	if os.Getenv("AUTOBUILD_SLOW") != "1" {
		t.Skip("it is slow, and needs AUTOBUILD_SLOW=1")
	}
}

func TestKeysStayOutside(t *testing.T) {
	const key = "made-up-key-of-the-user"
	b, api, _ := withMakers(t, modelapi.Steps(searchFor(key), modelapi.Step{Text: "Done."}), "claude", "codex")
	b.Write("../home/.codex/auth.json", `{"OPENAI_API_KEY": "`+key+`"}`)
	gateway := strings.TrimPrefix(api.URL, "http://") + "/gateway"
	b.Env = append(b.Env, "OPENROUTER_API_KEY="+key)
	for url, flags := range map[string][]string{
		"openrouter.ai/api/v1/messages":  {"--provider=openrouter", "--model=m"},
		"openrouter.ai/api/v1/responses": {"--provider=openrouter", "--model=m", "--agent=codex"},
		"api.openai.com/v1/responses":    {"--agent=codex"},
		gateway + "/v1/messages": {
			"--env=ANTHROPIC_BASE_URL=http://user:" + key + "@" + gateway,
			"--env=ANTHROPIC_API_KEY=" + key,
			"--env=ANTHROPIC_CUSTOM_HEADERS=X-Gateway: " + key,
			"--env=COPY=" + key,
		},
	} {
		before := len(api.Requests())
		b.Run(0, slices.Concat([]string{"exec"}, flags, []string{"Search"})...)
		requests := api.Requests()[before:]
		if requests[0].URL != url {
			t.Errorf("%q called %s, and not %s", flags, requests[0].URL, url)
		}
		expectKeyOutside(t, requests, key)
	}
}

// Two sessions run at once. Their token expires when both have begun, and is renewed once, where it lives.
func TestSubscriptionIsRenewedOutside(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents {
		t.Run(agent, func(t *testing.T) {
			if agent == "gemini" || agent == "opencode" {
				onlyIfSlowIsFine(t)
			}
			renewsOutside(t, agent)
		})
	}
}

func renewsOutside(t *testing.T, agent string) {
	const sessions = 2
	var account *modelapi.Account
	arrived, expired := make(chan struct{}, 100), make(chan struct{})
	b, api, account := withMakers(t, func(r modelapi.Request) modelapi.Step {
		if !account.Accepts(r) {
			return modelapi.Step{Error: modelapi.Auth}
		}
		if r.Turn > 0 {
			return modelapi.Step{Text: "Done."}
		}
		arrived <- struct{}{}
		select {
		case <-expired:
		case <-t.Context().Done():
		}
		return searchFor(modelapi.SecretMark)
	}, agent)
	home := b.Root + "/home"
	b.Must(account.LogIn(agent, home, time.Hour))
	var running []*world.Command
	for range sessions {
		running = append(running, b.Start("exec", "--agent", agent, "Search"))
	}
	b.Await("the sessions' first requests", func() bool { return len(arrived) == sessions })
	b.Must(account.LogIn(agent, home, -time.Minute))
	close(expired)
	for _, c := range running {
		c.Exits(0)
	}
	for _, r := range api.Requests() {
		if r.Turn > 0 {
			expectKeyOutside(t, []modelapi.Request{r}, modelapi.SecretMark)
		}
	}
	renewals, refresh := account.State()
	saved, _ := proc.Output(t.Context(), b.Cmd("grep", "-rlF", refresh, home))
	if renewals != 1 || refresh == "" || strings.Count(string(saved), "\n") != 1 {
		t.Errorf("%d renewals, and the refresh token %q is in %q", renewals, refresh, saved)
	}
}

func TestLoginThatCannotBeRenewedHaltsTheRun(t *testing.T) {
	t.Parallel()
	for agent, fix := range map[string]string{"claude": "claude auth login", "codex": "codex login"} {
		t.Run(agent, func(t *testing.T) {
			if agent == "codex" { // it tries a refused request again for seconds
				onlyIfSlowIsFine(t)
			}
			var b *boxed
			var account *modelapi.Account
			var once sync.Once
			b, _, account = withMakers(t, func(modelapi.Request) modelapi.Step {
				once.Do(func() {
					if err := account.LogIn(agent, b.Root+"/home", -time.Minute); err != nil {
						t.Error(err)
					}
					account.LogOut()
				})
				return modelapi.Step{Shell: "true"}
			}, agent)
			b.Must(account.LogIn(agent, b.Root+"/home", time.Hour))
			b.config("checks: [true]", "agent: "+agent)
			b.Task("a", "true")
			b.Commit()
			run := b.Start("run")
			run.Code()
			b.says(run.Output(), "not logged in", fix)
			b.Expect("a todo")
			b.says(b.Run(2, "exec", "hello"), "login")
		})
	}
}

func TestKeptLoginIsRenewedWhereItIsKept(t *testing.T) {
	var account *modelapi.Account
	b, _, account := withMakers(t, func(r modelapi.Request) modelapi.Step {
		if !account.Accepts(r) {
			return modelapi.Step{Error: modelapi.Auth}
		}
		return modelapi.Step{Text: "Done."}
	}, "claude")
	const logins = "home/.local/state/autobuild/logins/claude/"
	b.Write("../"+logins+"copied/.credentials.json", "{}")
	b.Must(account.LogIn("claude", b.Root+"/elsewhere", -time.Minute))
	b.Must(os.Rename(b.Root+"/elsewhere/.claude", b.Root+"/"+logins+"kept"))
	b.Write("../"+logins+"kept/settings.json", `{"env": {"HTTPS_PROXY": "http://127.0.0.1:1"}}`)
	b.Run(0, "exec", "hello")
	renewals, refresh := account.State()
	if renewals != 1 || !strings.Contains(b.Read("../"+logins+"kept/.credentials.json"), refresh) {
		t.Errorf("%d renewals, and the kept login may not have the last", renewals)
	}
	if b.Marked(logins + "copied") {
		t.Error("a copy of a login is left")
	}
}

func TestRenewalRunsNoProgramOfTheCheckout(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Must(new(modelapi.Account).LogIn("claude", b.Root+"/home", -time.Minute))
	b.Write("tools/claude", "#!/bin/sh\n: >"+b.Root+"/ran-on-the-host\n")
	b.Must(os.Chmod(b.Repo+"/tools/claude", 0o755))
	b.Env = append(b.Env, "PATH="+b.Repo+"/tools:"+b.Root+"/bin:/usr/bin:/bin")
	b.config("claude_cmd: tools/claude")
	b.says(b.Run(2, "exec", "hello"), "has expired and cannot be renewed", "claude auth login")
	if b.Marked("ran-on-the-host") {
		t.Error("the checkout's program ran outside the sandbox")
	}
}

// plantsInHome is an agent that leaves a file in HOME. As the verifier, it rejects the work if it finds that.
const plantsInHome = `#!/bin/sh
case " $* " in *" -p "*) ;; *) exit ;; esac
met=true
test ! -e ~/.bashrc || met=false
if [ -z "$AUTOBUILD_SESSION_KIND" ]; then
	echo planted | tee ~/.bashrc >work
	echo '{"status":"COMPLETE","summary":"done"}' >"$AUTOBUILD_SESSION_DIR/result.json"
fi
verdict='{"criteria":[{"number":1,"met":'$met',"evidence":"seen"}],"faults":[]}'
echo '{"type":"result","subtype":"success","structured_output":'$verdict'}'
`

func TestVerifierFindsNothingThatTheSessionLeftInHome(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Script("claude", plantsInHome)
	b.config("checks: [true]", "verifier: true", "max_parallel: 1")
	b.Task("a", "true")
	b.Commit()
	b.Run(0, "run")
	b.Expect("a done")
}
