package world

// Pieces of shell for the scripts of sessions. Each is one line, so that it fits on a line of a task file.
const (
	// WriteComplete writes the result of a finished task. It is for real agents, which lack agent.sh's functions.
	WriteComplete = `echo '{"status":"COMPLETE"}' >"$AUTOBUILD_SESSION_DIR/result.json"`

	// EndAtLimit ends a session as Claude Code does at a plan's limit.
	EndAtLimit = `echo '{"type":"result","subtype":"success","is_error":true,` +
		`"api_error_status":429,"result":"You have hit your limit"}'; exit 1`

	// EndLoggedOut ends a session as Claude Code does when its key is refused.
	EndLoggedOut = `echo '{"type":"result","subtype":"success","is_error":true,` +
		`"api_error_status":401,"result":"Invalid API key"}'; exit 1`

	// EndLoggedOutNoSubtype is EndLoggedOut with a result that has no subtype.
	EndLoggedOutNoSubtype = `echo '{"type":"result","is_error":true,` +
		`"api_error_status":401,"result":"Invalid API key"}'; exit 1`
)
