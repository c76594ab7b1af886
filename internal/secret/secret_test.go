package secret

import (
	"encoding/base64"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// random is n made-up letters. Keys are put together from them, so that no scanner takes this file for a leak.
func random(n int) string { return strings.Repeat("Zq7Lw2Rz6Tn4Vb8Xc1Md5Kf9Hg3Js0P", n/31+1)[:n] }

const header = pemStart + "RSA " + privateKeyHeader + "-----"

func pem(separator string) string {
	lines := []string{header, random(64), "M" + random(63), "Lw2Rz6T=", "-----END"}
	return strings.Join(lines, separator)
}

// sureValues are those that the gate would look for.
func sureValues(found []credential) (values []string) {
	for _, c := range found {
		if !c.doubtful && !slices.Contains(values, c.value) {
			values = append(values, c.value)
		}
	}
	return values
}

func TestWhichVariablesAreCredentials(t *testing.T) {
	const uuid = "6a174c20-f6de-a53c-" + "74d2-6018fcceff64"
	for entry, want := range map[string]string{
		"API_KEY=twelve-bytes":                           "twelve-bytes",
		"PGPASSWORD=Xk9pQ2vL":                            "Xk9pQ2vL",
		"npm_config__authToken=" + random(20):            random(20),
		"AWS_SECRET_ACCESS_KEY=/" + random(39):           "/" + random(39),
		"PIP_INDEX_URL=https://me:Xk9pQ2vL@host/simple":  "Xk9pQ2vL",
		"GOPROXY=https://" + random(30) + "@host,off":    random(30),
		"ANY_NAME=ghp_" + random(36):                     "ghp_" + random(36),
		"X_HEADERS=Authorization: Bearer " + random(20):  random(20),
		`X={"provider":{"apiKey":"` + random(20) + `"}}`: random(20),

		"SECRET_KEY_BASE=twelve-bytes":                          "twelve-bytes",
		"DB_PASSWORD_PROD=twelve-bytes":                         "twelve-bytes",
		"MINIO_SECRETKEY=twelve-bytes":                          "twelve-bytes",
		"STRIPE_KEY=" + random(20):                              random(20),
		"TOKEN_FOR_CI=" + random(20):                            random(20),
		"VAULT_SECRET_ID=" + uuid:                               uuid,
		"BEARER_TOKEN=AAAAAAAAAAAAAAAAAAAAA" + random(40):       "AAAAAAAAAAAAAAAAAAAAA" + random(40),
		"STORAGE=AccountName=x;AccountKey=" + random(22) + "==": random(22) + "==",
		"DB=jdbc:postgresql://db/app?user=u&password=Xk9pQ2vL":  "Xk9pQ2vL",
		"DB=Server=db;Uid=u;Pwd={Xk9pQ2vL};":                    "Xk9pQ2vL",
		"JAVA_OPTS=-Xmx1g -Ddb.password=Xk9pQ2vL":               "Xk9pQ2vL",

		"TOKEN_AUDIENCE=authenticated":                  "",
		"TOKEN_AUDIENCE=" + uuid:                        "",
		"TOKEN_ENCODING=cl100k_base":                    "",
		"PASSWORD_HASHER=argon2id":                      "",
		"DYNAMO_PARTITION_KEY=organization_id":          "",
		"SORT_KEY=lastModifiedAt":                       "",
		"SONAR_PROJECT_KEY=com.acme:billing-v2":         "",
		"AWS_SECRET_ID=prod/billing/database":           "",
		"AUTH0_DOMAIN=dev-x7k2p9q1.example.org":         "",
		"LABEL_PASSWORD=Choose a long one":              "",
		"SEARCH=https://host/?key=organization_id":      "",
		"API_TOKEN=live_v2_xxxxxxxxxxxxxxxx":            "",
		"SHORT_KEY=eleven-byte":                         "",
		"USE_TOKEN=true":                                "",
		"DB_PASSWORD=postgres":                          "",
		"DB_PASSWORD=password123":                       "",
		"SECRET_KEY=change-me-in-production":            "",
		"DATABASE_URL=postgres://postgres:postgres@db":  "",
		"KEY_FILE=/home/someone/key":                    "",
		"GOOGLE_CREDENTIALS=service-account.json":       "",
		"TOKEN_URL=https://login.example.org/token":     "",
		"NEXT_PUBLIC_MAPS_KEY=AIza" + random(35):        "",
		"MONKEY=no-secret-at-all":                       "",
		"GIT_CONFIG_KEY_0=core.hooksPath":               "",
		"API_KEY=" + placeholderPrefix + random(20):     "",
		"AWS_SECRET_KEY=" + random(30) + "EXAMPLEKEY":   "",
		"SENTRY_DSN=https://" + random(32) + "@host/12": "",
	} {
		if got := strings.Join(sureValues(inVariables([]string{entry})), " "); got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func TestCredentialsInFiles(t *testing.T) {
	value := random(20)
	for content, isSecret := range map[string]bool{
		"A=1\r\nexport API_KEY=" + value + " # ours\r\n":   true,
		`SECRET_KEY = "` + value + `"`:                     true,
		"db:\n  password: '" + value + "'\n":               true,
		"//registry.example.org/:_authToken=" + value:      true,
		`{"x":{"type":"oauth","refresh":"` + value + `"}}`: true,
		value + "\n":                                                           true,
		"//registry.example.org/:_auth=" + value:                               true,
		"machine example.org login me\n  password " + value:                    true,
		"<server><id>releases</id><password>" + value + "</password></server>": true,
		`<add key="ClearTextPassword" value="` + value + `" />`:                true,

		"<password>${env.REPOSITORY_PASSWORD}</password>": false,
		"NAME=" + value:                         false,
		"API_KEY=${OTHER_LONG_VARIABLE}":        false,
		`SECRET_KEY = os.environ.get("SECRET")`: false,
		"The token is: ask the administrator":   false,
	} {
		got := sureValues(inFile("master.key", content))
		if isSecret && !slices.Equal(got, []string{value}) || !isSecret && got != nil {
			t.Errorf("%q: got %q", content, got)
		}
	}
}

func TestPasswordInPgpass(t *testing.T) {
	got := sureValues(inFile(".pgpass", "db:5432:*:app:Xk9pQ2vL\n"))
	if !slices.Equal(got, []string{"Xk9pQ2vL"}) {
		t.Errorf("got %q", got)
	}
}

func TestShapes(t *testing.T) {
	for text, want := range map[string]string{
		"key=sk-ant-api03-" + random(90) + ";": "key=[secret];",
		`"a\nghp_` + random(36) + `"`:          `"a\n[secret]"`,
		"AKIA" + strings.ToUpper(random(16)):   "[secret]",
		pem("\n"):                              header + "\n[secret]\n[secret]\n[secret]\n-----END",
		pem(`\n" + "`):                         strings.NewReplacer("\n", `\n" + "`).Replace(Mask(pem("\n"))),

		"AKIAIOSFODNN7" + "EXAMPLE":                            "",
		"ghp_" + strings.Repeat("x", 36):                       "",
		"ghp_" + random(35):                                    "",
		"sk-ant-put-your-own-key-here-and-keep-it-to-yourself": "",
		"task-" + random(48):                                   "",
		"AKIA" + strings.ToUpper(random(16)) + "more":          "",
		strings.Replace(pem("\n"), "PRIVATE", "PUBLIC", 1):     "",
		`if line == "-----BEGIN ` + privateKeyHeader + `-----" { return parseThePrivateKey(rest) }`: "",
	} {
		if got := Mask(text); got != want && (want != "" || got != text) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAKeyIsTheSameHoweverItIsQuoted(t *testing.T) {
	plain, quoted := Find([]byte(pem("\r\n"))), Find([]byte(pem(`\n`)))
	if plain[0].Fingerprint() != quoted[0].Fingerprint() {
		t.Errorf("got %q and %q", plain[0].Value, quoted[0].Value)
	}
}

func TestACredentialIsFoundInEachSpelling(t *testing.T) {
	value := `p@ss "w/rd" ` + random(70)
	Learn([]string{"SPELT_TOKEN=" + value})
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	wrapped := encode(value)[:76] + "\n" + encode(value)[76:]
	for _, text := range []string{
		value, url.QueryEscape(value), strings.ReplaceAll(value, `"`, `\"`),
		encode(value), encode("a" + value), encode("a:" + value + "\n"), wrapped,
	} {
		cleaned := Remove([]byte(text), func(Match) bool { return true })
		found := Find(cleaned)
		if len(found) != 1 || found[0].Class != Removed || found[0].Kind != "SPELT_TOKEN" {
			t.Errorf("%q became %q", text, cleaned)
		}
	}
}

func TestAStreamIsMaskedHoweverItIsSplit(t *testing.T) {
	Learn([]string{"TEST_TOKEN=made-up-for-this-test", "OTHER_TOKEN=this-test-overlaps"})
	input := "a made-up-for-this-test-overlaps b npm_" + random(36) + " c " + pem("\n") + " made-up"
	want := "a [secret] b [secret] c " + Mask(pem("\n")) + " made-up"
	for size := 1; size <= len(input); size++ {
		var out strings.Builder
		stream := Masking(&out)
		for piece := range slices.Chunk([]byte(input), size) {
			_, _ = stream.Write(piece) // a Builder never fails
		}
		if err := stream.Close(); err != nil || out.String() != want {
			t.Fatalf("in pieces of %d: got %q, %v", size, out.String(), err)
		}
	}
}

func TestAStreamHoldsBackNoWholeLine(t *testing.T) {
	Learn([]string{"LINE_TOKEN=made-up-twice-made-up-twice"})
	for line, want := range map[string]string{
		"a line that ends in m\n":       "a line that ends in m\n",
		"made-up-twice-made-up-twice\n": "[secret]\n",
	} {
		var out strings.Builder
		if _, err := io.WriteString(Masking(&out), line); err != nil || out.String() != want {
			t.Errorf("got %q, %v", out.String(), err)
		}
	}
}

func TestARefreshedTokenIsMaskedAndTheOldOneStays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "auth.json")
	Follow(path)
	var out strings.Builder
	stream := Masking(&out)
	for _, token := range []string{"first-Xk9pQ2vL", "later-Xk9pQ2vL"} {
		fileErr := os.WriteFile(path, []byte(`{"access_token":"`+token+`"}`), 0o600)
		_, err := io.WriteString(stream, token+" first-Xk9pQ2vL;")
		if err := errors.Join(fileErr, err); err != nil {
			t.Fatal(err)
		}
	}
	if want := "[secret] [secret];[secret] [secret];"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
