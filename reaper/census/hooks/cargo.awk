# Drops what `cargo test --quiet` would not show: cargo's progress, and the tests that did not fail.

function show(line,    plain) {
	plain = line
	gsub(/\033(\[[0-9;]*m|\(B)/, "", plain)
	if (plain ~ /^ +(Compiling|Finished|Running|Doc-tests|Downloading|Downloaded|Updating|Locking|Adding|Blocking) /)
		return
	if (plain !~ /^test .* \.\.\. (ok|ignored(, .*)?)$/)
		print line
}

function flush() {}
