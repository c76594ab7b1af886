# Completion of autobuild for bash. To load it, add to ~/.bashrc:
#   eval "$(autobuild completion bash)"

_autobuild() {
	local answer kind typed word rest
	COMPREPLY=()
	answer=$(command autobuild internal-complete "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
	# bash replaces only $2, which starts after the last = or : of the word.
	local replaced=${2//\\/}
	{
		IFS=$'\t' read -r kind typed
		local kept=${typed%"$replaced"}
		while IFS=$'\t' read -r word rest; do
			printf -v word %q "${word#"$kept"}"
			# Backslashes would mean something else inside an open quote.
			[[ $word == *\\* && ${COMP_LINE:0:COMP_POINT} == *[\'\"]"$2" ]] || COMPREPLY+=("$word")
		done
	} <<<"$answer"
	case $kind in
	files) compopt -o default ;;
	dirs) compopt -o dirnames ;;
	*) [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace ;;
	esac 2>/dev/null
}

complete -F _autobuild autobuild
