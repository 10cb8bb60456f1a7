#!/usr/bin/env bats
# The manual, the completion and the doctor say what is so.
load common

commands() {
	ebfuzz --help | awk '/^Example/ { exit } $1 == "ebfuzz" && /^ / { print $2 }'
}

completions() {
	# shellcheck source=/dev/null
	source "$TOP/docs/completion/ebfuzz.bash"
	# shellcheck disable=SC2034
	local COMP_WORDS=(ebfuzz "$@") COMP_CWORD=$# COMPREPLY=()
	_ebfuzz ebfuzz "${!#}"
	echo "${COMPREPLY[*]}"
}

@test "each command has an example, and it and its options are in the man page" {
	tr -d '\\' < "$TOP/docs/man/ebfuzz.1" > page
	[ "$(commands | wc -l)" -ge 8 ]
	for command in $(commands); do
		ebfuzz "$command" --help | grep -A1 Example | grep "ebfuzz $command"
		grep -E "^\.BI? \"?$command\b" page
		for option in $(completions "$command" --); do
			grep -e "^\.B.* $option\b" page
		done
	done
}

@test "each key of the config is in its man page" {
	keys=$(sed -n 's/.*{ "[a-z]*", "\([a-z_]*\)", KEY_.*/\1/p; s/.*{ TECHNIQUE(\([a-z_]*\)).*/\1/p' "$TOP/fuzzer/config/config.c")
	[ "$(wc -l <<<"$keys")" -ge 30 ]
	rows=$(sed -n 's/^\tROW(\([a-z_]*\)).*/\1/p' "$TOP/fuzzer/config/techniques.h")
	[ "$(wc -l <<<"$rows")" -ge 20 ]
	for key in $keys $rows; do
		grep -E "^\.BR? $key\b" "$TOP/docs/man/ebfuzz-config.5"
	done
}

@test "completion offers commands and each one's options, and leaves the rest to file names" {
	[ "$(completions doc)" = doctor ]
	[ "$(completions run --ch)" = --check ]
	[ -z "$(completions plan --ch)$(completions run conf)$(completions init -- ./parser --f)" ]
}

@test "the doctor finds the compiler, and has a remedy for each lack" {
	ebfuzz doctor --json > doctor.json
	jq -e '.ok and ([.checks[] | select(.name | IN("compiler", "sanitizers")) | .ok] == [true, true])' doctor.json
	jq -e '.checks + .analysers | all(.ok == (.remedy == null))' doctor.json
}

@test "the doctor fails without the compiler, and says what to install" {
	cp "$(command -v ebfuzz)" .
	run -2 ./ebfuzz doctor
	[[ $output == *'lacks   compiler'*'remedy: install the package clang-'* ]]
}

@test "the CI recipe passes a change to the docs, and fails one that brings a bug" {
	need_root
	sed -n '/^```ini/,/^```$/p' "$TOP/docs/ci.md" | grep -v '^```' | sed 's/10m/1m/' > fuzz.ini
	mkdir -p tests/inputs
	echo hello > tests/inputs/seed
	cat > parser.c <<-END
		#include <stdio.h>
		int main(int argc, char **argv) { volatile char seen[256] = { 0 }; FILE *file = fopen(argv[1], "r"); return file && seen[getc(file) & 255]; }
	END
	commit() { git add -A && git -c user.name=test -c user.email=test@example.org commit -qm "$1"; }
	gate() { "$TOP/docs/examples/gate.sh" base fuzz.ini parser 'make parser'; }
	git init -q -b base
	commit base
	git checkout -q -b change
	echo words > README
	commit docs
	gate

	sed -i s/256/200/ parser.c
	commit bug
	run -1 gate
	jq -e 'any(.runs[].results[]; .level == "error" and .properties.newCrash)' out/findings.sarif
}
