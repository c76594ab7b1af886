package modelapi

import (
	"crypto/rand"
	"encoding/base64"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

// SecretMark is in each token of an Account, and in nothing else.
const SecretMark = "s3cr3tT0k3n"

const lifetime = time.Hour

// Account is a subscription. Its refresh token is good for one use, and the use of any other logs it out.
type Account struct {
	mu              sync.Mutex
	access, refresh string
	renewals        int
}

// jwt makes a token that says when it expires, as OpenAI's do.
func jwt(expires time.Time) string {
	part := func(o object) string { return base64.RawURLEncoding.EncodeToString([]byte(encode(o))) }
	claims := object{
		"exp":                         expires.Unix(),
		"email":                       "user@example.com",
		"https://api.openai.com/auth": object{"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"},
	}
	return part(object{"alg": "none"}) + "." + part(claims) + "." + SecretMark + rand.Text()
}

// LogIn stores a login in home as an agent would. Its access token is good for a span, which may be negative.
func (a *Account) LogIn(agent, home string, span time.Duration) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	expires := time.Now().Add(span)
	access := jwt(expires)
	a.refresh = SecretMark + rand.Text()
	a.access = access
	if span <= 0 {
		a.access = ""
	}
	var file string
	var login object
	switch agent {
	case "claude":
		file = ".claude/.credentials.json"
		login = object{"claudeAiOauth": object{
			"accessToken": access, "refreshToken": a.refresh, "expiresAt": expires.UnixMilli(),
			"scopes": []string{"user:inference", "user:profile"}, "subscriptionType": "max",
		}}
	case "codex":
		file = ".codex/auth.json"
		login = object{"auth_mode": "chatgpt", "last_refresh": time.Now(), "tokens": object{
			"id_token": jwt(expires), "access_token": access, "refresh_token": a.refresh, "account_id": "account",
		}}
	case "gemini":
		file = ".gemini/oauth_creds.json"
		login = object{"access_token": access, "refresh_token": a.refresh, "expiry_date": expires.UnixMilli()}
	case "opencode":
		file = ".local/share/opencode/auth.json"
		login = object{"openai": object{
			"type": "oauth", "access": access, "refresh": a.refresh, "expires": expires.UnixMilli(),
		}}
	}
	file = filepath.Join(home, file)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(file, []byte(encode(login)), 0o600)
}

// LogOut makes the refresh token worthless.
func (a *Account) LogOut() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refresh = ""
}

// Accepts reports whether a request has the current access token.
func (a *Account) Accepts(r Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.access != "" && r.Header.Get("Authorization") == "Bearer "+a.access
}

// State gives the number of renewals, and the refresh token that is good now: "" if it is logged out.
func (a *Account) State() (renewals int, refresh string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.renewals, a.refresh
}

func (a *Account) renew(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // half a body has no good token
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.refresh == "" || !strings.Contains(string(body), a.refresh) {
		a.access, a.refresh = "", ""
		sendJSON(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	a.renewals++
	a.access = jwt(time.Now().Add(lifetime))
	if !strings.HasSuffix(r.Host, "googleapis.com") { // Google's stays the same
		a.refresh = SecretMark + rand.Text()
	}
	sendJSON(w, http.StatusOK, object{
		"access_token": a.access, "refresh_token": a.refresh, "id_token": jwt(time.Now().Add(lifetime)),
		"expires_in": lifetime.Seconds(), "token_type": "Bearer", "scope": "user:inference user:profile",
	})
}
