# The shell that runs a check reads this first, with ab_hooks set to this folder. It starts no process.
# It is shell code because only there, inside a container too, are the command's own PATH and variables known.

# ab_ask REPORTS PROGRAM...: has runners report to a folder, and puts a stand-in before each program that is installed.
ab_ask() {
	export AUTOBUILD_CENSUS="$1"
	shift
	for ab_program; do
		if command -v "$ab_program"; then
			# A script may look for gofmt beside go.
			if [ "$ab_program" = go ] && command -v gofmt; then
				ab_program=go-and-gofmt
			fi
			PATH=$ab_hooks/bin/$ab_program:$PATH
		fi
	done >/dev/null
	export PYTHONPATH="$ab_hooks${PYTHONPATH:+:$PYTHONPATH}"
	# A container has two pipes to the one log. With one, lines keep their order.
	exec 2>&1
}

ab_hook_node() {
	ab_hook=$ab_hooks/node.cjs
	case $ab_hook in *" "*) ab_hook=\"$ab_hook\" ;; esac # an old Node knows no quotes
	export NODE_OPTIONS="--require $ab_hook${NODE_OPTIONS:+ $NODE_OPTIONS}"
}
