# Runs `cargo test` so that it names its tests. If the user asked for quiet, the output is made quiet again.

# ab_is_test ARGUMENT...: succeeds for an ordinary run of tests.
ab_is_test() {
	ab_verb=
	ab_is_value=
	for ab_word; do
		case $ab_is_value$ab_word in
		--no-run | --list | -h | --help | --message-format* | --format*) return 1 ;;
		--color | --config | -Z | -C) ab_is_value=value: && continue ;;
		value:* | -* | +*) ;;
		*) ab_verb=${ab_verb:-$ab_word} ;;
		esac
		ab_is_value=
	done
	[ "$ab_verb" = test ] || [ "$ab_verb" = t ]
}

ab_test() {
	ab_style=whole
	for ab_word; do
		shift
		case $ab_word in
		-q | --quiet)
			[ "$ab_style" = whole ] || return 0 # twice is an error, which must stay one
			ab_style=quiet
			;;
		*) set -- "$@" "$ab_word" ;;
		esac
	done
	[ "${CARGO_TERM_QUIET-}" != true ] || ab_style=quiet
	ab_start_report || return 0
	# Cargo names each target on stderr, which can be read along only if it goes where stdout does.
	if [ /dev/fd/1 -ef /dev/fd/2 ]; then
		ab_record "$ab_style" ab_cargo_with_stderr "$@"
	fi
	ab_record "$ab_style" ab_cargo "$@"
}

ab_cargo() { CARGO_TERM_QUIET=false "$ab_real" "$@"; }
ab_cargo_with_stderr() { ab_cargo "$@" 2>&1; }

ab_is_test "$@" && ab_test "$@"
exec "$ab_real" "$@"
