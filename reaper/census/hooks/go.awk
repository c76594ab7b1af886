# Turns the output of `go test -v` into that of `go test`. In the style "packages", which is for a command that names
# some, go shows only the last line of one that passes. In the style "folder" it also shows what the tests print.

# emit shows a line, or keeps it until its package is known to have failed.
function emit(line) {
	if (style == "folder" || failing)
		print line
	else
		kept[++keptCount] = line
}

function release(    i) {
	for (i = 1; i <= keptCount; i++)
		print kept[i]
	drop()
}

function drop() {
	split("", kept)
	keptCount = 0
}

# endTest forgets what a test has logged, and first shows it with an indent if it is wanted.
function endTest(name, wanted, indent,    i) {
	for (i = 1; i <= logCount[name]; i++) {
		if (wanted)
			emit(indent logs[name, i])
		delete logs[name, i]
	}
	delete logCount[name]
}

# flush shows all that is held, as after a crash.
function flush(    name) {
	release()
	failing = 1
	for (name in logCount)
		endTest(name, 1, "")
}

# isNested follows the top-level tests that run, to tell the lines of a `go test` that one of them has started.
function isNested(line,    words) {
	if (line ~ /^[ \t]/ || !match(line, /(=== (RUN|PAUSE|CONT) +|--- (PASS|FAIL|SKIP): )[^ \/]+( |$)/))
		return nested
	split(substr(line, RSTART), words, " ")
	if (words[2] == "RUN" && runningCount > 0) {
		nested = 1
	} else if (words[2] == "RUN" || words[2] == "CONT" && !nested) {
		running[words[3]] = 1
		runningCount++
	} else if (words[3] in running) {
		delete running[words[3]]
		runningCount--
		nested = 0
	}
	return nested
}

function show(line,    words, before) {
	if (isNested(line)) {
		showOutput(line)
	} else if (match(line, /=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) /) && line !~ /^[ \t]/) {
		if (RSTART > 1)
			emit(substr(line, 1, RSTART - 1))
		split(substr(line, RSTART), words, " ")
		current = words[3]
	} else if (match(line, /--- (PASS|FAIL|SKIP): [^ ]+ \([0-9.]+s\)$/)) {
		before = substr(line, 1, RSTART - 1)
		split(substr(line, RSTART), words, " ")
		showResult(line, before, words[2] == "FAIL:", words[3])
	} else if (line ~ /^(ok  |\?   )\t/ || line ~ /^\t[^ \t]+\t+coverage: /) {
		drop()
		endPackage(line)
	} else if (line ~ /^FAIL\t/) {
		flush()
		endPackage(line)
	} else {
		showOutput(line)
	}
}

function showResult(line, before, failed, name) {
	# An indented result of a top-level test is one that another test has logged.
	if (before ~ /^[ \t]/ && name !~ /\//) {
		showOutput(line)
		return
	}
	if (failed) {
		release()
		failing = 1
		emit(line)
	} else if (before ~ /[^ ]/) {
		emit(before)
	}
	endTest(name, failed, before ~ /^ *$/ ? before : "")
	current = ""
}

function showOutput(line) {
	if (current != "" && line ~ /^    /)
		logs[current, ++logCount[current]] = line
	else
		emit(line)
}

function endPackage(line) {
	print line
	split("", logs)
	split("", logCount)
	split("", running)
	runningCount = 0
	failing = 0
	current = ""
}
