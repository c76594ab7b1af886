# The start of every stand-in, after lines that set ab_hooks, ab_folder and ab_program.
# Names begin with ab_, so as to hide none.

# Takes the stand-in's folder off PATH, and finds the real program there. A link to the stand-in is not that.
ab_real=
ab_rest=$PATH:
ab_path=
while [ -n "$ab_rest" ]; do
	ab_dir=${ab_rest%%:*}
	ab_rest=${ab_rest#*:}
	[ "$ab_dir" = "$ab_folder" ] || ab_path=$ab_path$ab_dir:
	ab_file=${ab_dir:-.}/$ab_program
	if [ -f "$ab_file" ] && [ -x "$ab_file" ]; then
		[ "$ab_file" -ef "$ab_folder/$ab_program" ] || ab_real=${ab_real:-$ab_file}
	fi
done
PATH=${ab_path%:}
if [ -z "$ab_real" ]; then
	echo "$ab_program: not found" >&2
	exit 127
fi

[ -n "${AUTOBUILD_CENSUS-}" ] || exec "$ab_real" "$@"
ab_report=$AUTOBUILD_CENSUS/$ab_program.$$

# ab_start_report fails if this machine cannot make a report.
ab_start_report() {
	command -v awk >/dev/null && pwd 2>/dev/null >>"$ab_report"
}

# ab_record STYLE COMMAND...: runs a command, copies its output to the report, and ends with its exit code.
# The output is shown in the STYLE that PROGRAM.awk knows, or as it is for "whole" and "json".
ab_record() {
	ab_style=$1
	shift
	unset AUTOBUILD_CENSUS
	ab_awk="awk"
	# Otherwise mawk waits for a full buffer. But an old one then breaks long lines, which JSON cannot bear.
	if [ "$ab_style" != json ] && command -v mawk >/dev/null; then
		ab_awk="mawk -W interactive"
	fi
	# The code comes as a last line, as a process that a test has left running may keep the pipe open.
	{
		ab_code=0
		"$@" || ab_code=$?
		printf '\036exit %d\n' "$ab_code"
	} | (
		trap '' INT TERM # when the check is stopped, what was held back is still shown
		export LC_ALL=C ab_report ab_style
		exec $ab_awk -f "$ab_hooks/record.awk" -f "$ab_hooks/$ab_program.awk"
	)
	exit
}

