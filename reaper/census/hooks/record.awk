# Copies a runner's output to its report. A second file has show(line) and flush(), which make the output quiet again.
BEGIN {
	report = ENVIRON["ab_report"]
	style = ENVIRON["ab_style"]
	code = 143 # if no last line comes, the runner was stopped
}

function take(line) {
	print line >>report
	if (style == "whole" || style == "json")
		print line
	else
		show(line)
	fflush()
}

match($0, /\036exit [0-9]+$/) {
	code = substr($0, RSTART + 6) + 0
	if (RSTART > 1)
		take(substr($0, 1, RSTART - 1))
	exit
}

{ take($0) }

END {
	flush()
	exit code
}
