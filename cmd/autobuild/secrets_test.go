package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/world"
)

// These are made up, and put together here so that no scanner takes this file for a leak.
const (
	realToken = "Vq3" + "madeUp8Lw2Rz6Tn"
	dummyKey  = "ghp_" + "Zq7Lw2Rz6Tn4Vb8Xc1Md5Kf9Hg3Js0PyAeUo"
	// writeDummy is for a task's script, which is on base and so must not hold the key itself.
	writeDummy = `write fixture.txt "ghp"_Zq7Lw2Rz6Tn4Vb8Xc1Md5Kf9Hg3Js0PyAeUo`
)

func withToken(t *testing.T, settings ...string) *world.World {
	t.Parallel()
	w := world.New(t)
	w.Env = append(w.Env, "DEPLOY_TOKEN="+realToken)
	w.Config(settings...)
	return w
}

func wantNoText(t *testing.T, where, got string, unwanted ...string) {
	t.Helper()
	for _, value := range unwanted {
		if strings.Contains(got, value) {
			t.Errorf("%s has %q", where, value)
		}
	}
}

// historyOf is every commit of some refs, in full.
func historyOf(w *world.World, refs string) string {
	return w.Git("log", "--patch", "-m", "--text", "--format=raw", refs)
}

// allShown is every log, and what the commands say of a task.
func allShown(w *world.World, task string) string {
	all := w.Run(0, "show", task) + w.Run(0, "logs", task) + w.Run(0, "report", "--json")
	w.Must(filepath.WalkDir(w.Repo+"/.autobuild/sessions", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		all += string(data)
		return err
	}))
	return all
}

func TestSecretIsRepairedAndLeftOutOfTheHistory(t *testing.T) {
	w := withToken(t)
	w.Task("file", `write kept-$N; if [ $N = 1 ]; then env >debug.txt; else rm debug.txt; fi`)
	w.Task("shape", `write more-$N; if [ $N = 1 ]; then `+writeDummy+`; else rm fixture.txt; fi`)
	w.Task("tidied", `echo "$DEPLOY_TOKEN" | base64 >"$DEPLOY_TOKEN.txt"; commit; rm ./*.txt; write tidied`)
	w.Task("message", `write message; git add -A; git commit -qm "Use $DEPLOY_TOKEN" --author "$DEPLOY_TOKEN <a@b>"`)
	w.Commit()
	out := w.Run(0, "run")

	wantText(t, out, "it puts the value of DEPLOY_TOKEN into debug.txt; it gets one repair",
		"it puts what looks like a GitHub token into fixture.txt")
	wantText(t, w.Git("ls-tree", "main"), "kept-1", "kept-2", "more-1", "more-2", "tidied", "message")
	wantText(t, w.Read(".autobuild/sessions/file-2/evidence.txt"), "debug.txt, in commit ")
	if got := len(w.Starts()); got != 6 {
		t.Errorf("%d sessions ran, but only a secret in the last tree needs a repair", got)
	}
	wantNoText(t, "base", historyOf(w, "main"), dummyKey, "autobuild-removed")
	wantNoText(t, "some ref", historyOf(w, "--all"), realToken)
	wantNoText(t, "the output", out+allShown(w, "file"), realToken, dummyKey)
}

func TestCredentialIsNeverLetThrough(t *testing.T) {
	const inCopy, inLogin, refreshed = "c0pied-Wx81kPq", "l0gin-Hy27mBv4", "fr3sh-Tu90nCd5"
	w := withToken(t, "copy: [.env]", `notify_command: echo "$AUTOBUILD_MESSAGE" >>"$WORLD/notified"`)
	w.Write(".gitignore", ".env\n")
	w.Write(".env", "DATABASE_URL=postgres://app:"+inCopy+"@db/app\nDB_PASSWORD=postgres\n")
	w.Write("../home/.claude/.credentials.json", `{"oauth":{"accessToken":"`+inLogin+`"}}`)
	w.Write("../refreshed.json", `{"oauth":{"accessToken":"`+refreshed+`"}}`)
	w.Task("a", `login=~/.claude/.credentials.json
[ $N = 2 ] || { cat .env $login >notes; cp $WORLD/refreshed.json $login; cat $login >>notes; }
cat notes; cat notes >&2; cp notes $DIR/plan.md; summary=$DEPLOY_TOKEN; echo '{}' >$WORLD/refreshed.json`,
		"may_change: [notes]")
	w.Commit()
	out := w.Run(3, "run")

	w.Expect("a=needs-human")
	wantText(t, out, "the value of DATABASE_URL in .env into notes", "accessToken in .credentials.json")
	wantText(t, w.Git("show", "autobuild/a:notes"), "DB_PASSWORD=postgres\n")
	everything := out + allShown(w, "a") + historyOf(w, "--all") + w.Read("../notified")
	wantNoText(t, "something", everything, realToken, inCopy, inLogin, refreshed)
	wantText(t, w.Run(2, "approve", "a"), "no approval lets that through", "autobuild retry a")

	w.Git("switch", "--quiet", "autobuild/a")
	w.Write("notes", "A person has pasted "+realToken)
	w.Commit()
	w.Git("switch", "--quiet", "main")
	w.Run(0, "approve", "a")
	wantText(t, w.Run(3, "run"), "the value of DEPLOY_TOKEN into notes")

	w.Git("switch", "--quiet", "autobuild/a")
	w.Write("notes", "Nothing secret")
	w.Commit()
	w.Git("switch", "--quiet", "main")
	w.Run(0, "approve", "a")
	w.Run(0, "run")
	wantNoText(t, "base", historyOf(w, "main"), realToken, "autobuild-removed")
}

func TestOrdinarySettingsLeaveWorkAlone(t *testing.T) {
	w := withToken(t, "copy: [.env]")
	w.Env = append(w.Env, "SONAR_PROJECT_KEY=acme_billing_service")
	w.Write(".gitignore", ".env\n")
	w.Write(".env", "TOKEN_AUDIENCE=authenticated\nDYNAMO_PARTITION_KEY=organization_id\n"+
		"PASSWORD_HASHER=argon2id\nTOKEN_ENCODING=cl100k_base\n")
	w.Task("a", `{ cat .env; echo $SONAR_PROJECT_KEY; } >auth.py`)
	w.Commit()
	w.Run(0, "run")
	wantText(t, w.Read("auth.py"), w.Read(".env"), "acme_billing_service")
}

func TestWhatBaseHoldsIsNotMasked(t *testing.T) {
	w := withToken(t, "copy: [.env]")
	w.Write(".gitignore", ".env\n")
	w.Write(".env", "POSTGRES_PASSWORD=acme_billing\nREDIS_PASSWORD=acme_caching\nMQ_PASSWORD=acme_queueing\n")
	w.Write(".env.example", "POSTGRES_PASSWORD=acme_billing\n")
	w.Write("acme_caching/main.py", "")
	w.Task("a", `p=acme; write ${p}_caching/n.py
followups="[{\"title\":\"Test ${p}_billing, ${p}_caching and ${p}_queueing\"}]"`)
	w.Commit()
	w.Run(3, "run") // the follow-up changes nothing
	wantText(t, w.Read("tasks/a-f1.md"), "Test acme_billing, acme_caching and [secret]")

	w.Task("acme_queueing-ci", "true") // not committed
	wantText(t, w.Run(0, "show", "acme_queueing-ci", "--json"), `"id": "acme_queueing-ci"`)
}

func TestCredentialsInLargeFoldersAndEncryptedFilesAreKnown(t *testing.T) {
	if _, err := proc.LookPath("git-crypt"); err != nil {
		t.Skip(err)
	}
	const inFolder, encrypted = "f0lder-Wx81kPq", "crypt3d-Hy27mBv4"
	w := withToken(t, "copy: [local]", "max_repairs: 0")
	w.Write(".gitignore", "local\n")
	for i := range 300 {
		w.Write(fmt.Sprintf("local/%d.yml", i), "a: b\n")
	}
	w.Write("local/secrets.yml", "password: "+inFolder+"\n")
	w.Git("crypt", "init")
	w.Write("deploy/.gitattributes", "*.env filter=git-crypt\n")
	w.Write("deploy/prod.env", "DB_PASSWORD="+encrypted+"\n")
	w.Task("a", `cat deploy/prod.env local/secrets.yml | tee debug.txt >&2`)
	w.Commit()
	out := w.Run(3, "run")
	wantText(t, out, "DB_PASSWORD in prod.env", "password in secrets.yml")
	wantNoText(t, "something", out+allShown(w, "a")+w.Git("show", "autobuild/a:debug.txt"), inFolder, encrypted)
}

func TestDummyKeyIsLetThroughOnlyByItsOwnApproval(t *testing.T) {
	w := withToken(t, "max_repairs: 0", "verifier: true")
	w.Write("../verifier.sh", "verdict true\n")
	w.Task("named", `write named.txt "ghp"_Aq7Lw2Rz6Tn4Vb8Xc1Md5Kf9Hg3Js0PyAeUo`, "may_change: [named.txt]")
	w.Task("stopped", writeDummy+"; commit; report BLOCKED")
	w.Task("unread", `write unread.txt "ghp"_Bq7Lw2Rz6Tn4Vb8Xc1Md5Kf9Hg3Js0PyAeUo`)
	w.Commit()
	w.Run(3, "run")
	w.Expect("named=done", "stopped=blocked", "unread=needs-human")
	if got := w.Read("../verifier-starts"); got != "named\n" {
		t.Errorf("the verifier was shown %q", got)
	}

	w.Run(0, "approve", "stopped")
	wantText(t, w.Run(3, "run"), "a GitHub token into fixture.txt", "autobuild approve stopped")
	wantText(t, w.Run(0, "approve", "stopped"), "Approved its change to fixture.txt")
	w.Run(0, "approve", "unread")
	w.Run(0, "run")
	wantText(t, w.Read("fixture.txt"), dummyKey)
	wantText(t, w.Read("../verifier-starts"), "unread")
}

func TestSecretIsNotPushedToAPullRequest(t *testing.T) {
	h := onStandIn(t)
	h.Env = append(h.Env, "DEPLOY_TOKEN="+realToken)
	h.Task("a", `summary="I used $DEPLOY_TOKEN"; write a-$N; rm -f broken
case $N in 1|3) env >debug.txt; `+writeDummy+`;; *) rm debug.txt fixture.txt;; esac`)
	h.pushBacklog()
	h.Run(0, "run")
	h.shows("a", "main", "a-1", "a-2")

	// From here on the branch is only added to.
	theirs := h.person("autobuild/a", func(w *world.World) { w.Write("broken", "") })
	h.Run(3, "run")
	h.Run(0, "retry", "a")
	h.Run(0, "run")
	h.shows("a", "main", "a-1", "a-2", "a-3", "a-4")
	h.Git("fetch", "--quiet", "origin")
	h.Git("merge-base", "--is-ancestor", theirs, "origin/autobuild/a")
	published := historyOf(h.World, "--remotes") + h.pr("a").Body
	wantNoText(t, "the remote", published, realToken, dummyKey, "autobuild-removed")
}

func TestSandboxedSessionsCredentialsAreKnown(t *testing.T) {
	const mounted = "m0unted-Wx81kPq"
	b := newBox(t, "bubblewrap")
	b.Env = append(b.Env, "DEPLOY_TOKEN="+realToken)
	b.Write("../shown/npmrc", "//registry.example.org/:_authToken="+mounted+"\n")
	b.config("max_repairs: 0", "sandbox_env: [DEPLOY_TOKEN]",
		"sandbox_mount_roots: ["+b.Root+"/shown]", "sandbox_mounts: ['"+b.Root+"/shown/npmrc:/mnt/npmrc']")
	b.Task("a", `{ cat /mnt/npmrc; echo $DEPLOY_TOKEN; } | tee notes`)
	b.Commit()
	out := b.Run(3, "run")
	wantText(t, out, "DEPLOY_TOKEN", "_authToken in npmrc")
	wantNoText(t, "something", out+allShown(b.World, "a")+historyOf(b.World, "--all"), realToken, mounted)
}
