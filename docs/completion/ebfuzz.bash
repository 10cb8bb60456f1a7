# shellcheck shell=bash
# Completion for ebfuzz. Commands and options come from its own --help, so they are never out of date.

_ebfuzz() {
	local program=${1/#\~/$HOME} word=$2 choices

	if ((COMP_CWORD == 1)); then
		choices="$("$program" --help | sed -n '/^Example/q; s/^  ebfuzz \([a-z]*\) .*/\1/p') --help --version"
	elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
		choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
	else
		return # bash then offers file names
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _ebfuzz ebfuzz
