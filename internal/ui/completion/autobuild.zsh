#compdef autobuild
# Completion of autobuild for zsh. To load it, add to ~/.zshrc, after compinit:
#   eval "$(autobuild completion zsh)"

_autobuild() {
	local -a answer whole unfinished
	local line word help
	answer=(${(f)"$(command autobuild internal-complete "${words[1,CURRENT]}" 2>/dev/null)"})
	case ${answer[1]%%$'\t'*} in
	files) compset -P '--[^=]#='; _files; return ;;
	dirs) compset -P '--[^=]#='; _files -/; return ;;
	esac
	for line in $answer[2,-1]; do
		word=${line%%$'\t'*} help=${line#*$'\t'}
		line=${word//:/\\:}${help:+:$help}
		if [[ $word == *= ]]; then unfinished+=("$line"); else whole+=("$line"); fi
	done
	_describe autobuild whole -- unfinished -S ''
}

if [[ $funcstack[1] == _autobuild ]]; then _autobuild "$@"; else compdef _autobuild autobuild; fi
