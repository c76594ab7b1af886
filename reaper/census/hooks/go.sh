# Runs `go test` with -v, which keeps its cache, and shows the output as it would be without.

# ab_read_flags WORD...: sets ab_style, or fails for a run that is not an ordinary one of tests.
ab_read_flags() {
	ab_is_value=
	for ab_word; do
		if [ -n "$ab_is_value" ]; then
			ab_is_value=
			continue
		fi
		case $ab_word in
		-test.* | --test.*) ab_word=-${ab_word#*test.} ;;
		--*) ab_word=${ab_word#-} ;;
		esac
		case $ab_word in
		-c | -c=* | -n | -h | -help | -list | -list=* | -bench | -bench=* | -fuzz | -fuzz=*) return 1 ;;
		-v=false | -v=0 | -v=test2json | -json=false) return 1 ;;
		-args) break ;;
		-json | -json=*) ab_style=json ;;
		-v | -v=*) [ "$ab_style" = json ] || ab_style=whole ;;
		-C | -run | -skip | -count | -timeout | -tags | -p | -parallel | -cpu | -shuffle) ab_is_value=1 ;;
		-covermode | -coverpkg | -coverprofile | -ldflags | -gcflags | -o | -vet | -mod | -exec) ab_is_value=1 ;;
		-*) ;;
		*) [ "$ab_style" != folder ] || ab_style=packages ;;
		esac
	done
}

# ab_test ARGUMENT...: takes what follows `go test`, less -C and its folder.
ab_test() {
	ab_style=folder
	set -f
	ab_read_flags $("$ab_real" env GOFLAGS 2>/dev/null) "$@" && ab_start_report || return 0
	case $ab_style in folder | packages) set -- -v "$@" ;; esac
	ab_record "$ab_style" "$ab_real" test ${ab_dir:+-C "$ab_dir"} "$@"
}

# -C must stay the first flag.
ab_main() {
	ab_dir=
	case "${1-} ${2-} ${3-}" in
	"-C "*" test") ab_dir=$2 && shift 3 ;;
	"test -C "?*) ab_dir=$3 && shift 3 ;;
	"-C="*" test "*) ab_dir=${1#-C=} && shift 2 ;;
	"test -C="*) ab_dir=${2#-C=} && shift 2 ;;
	"test "*) shift ;;
	*) return ;;
	esac
	ab_test "$@"
}

ab_main "$@"
exec "$ab_real" "$@"
