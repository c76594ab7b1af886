#!/bin/sh
# Stands in for Claude Code. It runs the lines of its task file that start with "$ " as a shell script,
# then, unless the script has exited, commits everything and reports COMPLETE.
# $WORLD is the test's folder, $N counts this task's sessions from 1, and $ID is the task's id.
case " $* " in
*" -p "*) ;;
" auth "*) echo '{"loggedIn":true,"authMethod":"api_key"}' && exit ;;
*) echo '2.1.0 (Claude Code)' && exit ;;
esac
WORLD=${0%/bin/*} ID=$AUTOBUILD_TASK_ID DIR=$AUTOBUILD_SESSION_DIR
cost=0 summary="did $ID" followups='[]'
# A read-only session of some kind runs $WORLD/KIND.sh instead, and is counted in $WORLD/KIND-starts.
KIND=$AUTOBUILD_SESSION_KIND
echo "$ID" >>"$WORLD/${KIND:+$KIND-}starts"
N=$(grep -cxF -- "$ID" "$WORLD/${KIND:+$KIND-}starts")
printf '%s\n' "$@" >"$DIR/argv"

# write FILE [TEXT]: without TEXT, something that no other session writes.
write() { case $1 in */*) mkdir -p "${1%/*}" ;; esac; echo "${2-$ID session $N}" >"$1"; }
commit() { git add -A && git commit -qm "Work on $ID"; }
# mark NAME and await NAME signal through files in $WORLD.
mark() { : >"$WORLD/$1"; }
await() { while [ ! -e "$WORLD/$1" ] && [ -d "$WORLD" ]; do sleep 0.02; done; }
# tool opens a tool call in the stream, and tool_done closes it.
tool() { echo '{"type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"make"}}]}}'; }
tool_done() { echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"ok"}]}}'; }
# result STATUS [SUMMARY] writes result.json. report does that, ends the stream and exits.
# $fields are further fields of it, such as "unmet":["tests"].
result() { printf '{"status":"%s","summary":"%s","followups":%s%s}\n' "$1" "${2-$summary}" "$followups" "${fields:+,$fields}" >"$DIR/result.json"; }
report() {
	result "$@"
	echo "{\"type\":\"result\",\"subtype\":\"success\",\"is_error\":false,\"total_cost_usd\":$cost}"
	exit 0
}
# reply JSON ends a read-only session.
reply() {
	echo "{\"type\":\"result\",\"subtype\":\"success\",\"is_error\":false,\"total_cost_usd\":$cost,\"structured_output\":$1}"
	exit 0
}
# verdict MET [EVIDENCE] is the verifier's reply on a task with one criterion.
verdict() { reply "{\"criteria\":[{\"number\":1,\"met\":$1,\"evidence\":\"${2-seen}\"}],\"faults\":[]}"; }
# cite FILE QUOTE and dispute WHY are a second look's replies on such a task.
cite() { reply "{\"criteria\":[{\"number\":1,\"met\":true,\"evidence\":\"seen\",\"citations\":[{\"file\":\"$1\",\"quote\":\"$2\",\"absent\":false}]}]}"; }
dispute() { reply "{\"criteria\":[{\"number\":1,\"met\":false,\"evidence\":\"$1\",\"citations\":[]}]}"; }

echo '{"type":"system","subtype":"init"}'
if [ -n "$KIND" ]; then . "$WORLD/$KIND.sh" && exit; fi
eval "$(sed -n 's/\r$//; s/^\$ //p' "$AUTOBUILD_TASK_FILE")"
commit >/dev/null
report COMPLETE
