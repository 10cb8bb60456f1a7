load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cp -r "$DATA/demo" src
	# Flawfinder alone would stop at this byte.
	printf '/* Ren\351 */\n' >>src/store/util.c
	(cd src && ebfuzz-cc -I. -O1 -w main.c net/util.c store/util.c -pthread -o ../demo)
	printf '[program]\ncommand = ./demo\nsource = src\n[targets]\nscan = auto\n' >config.ini
	export CONFIG=$PWD/config.ini
}

need() {
	command -v "$1" >/dev/null || skip "needs $1"
}

# Passes if the analyser $1 has a finding at $2. More arguments go to ebfuzz.
finds() {
	ebfuzz scan --json "$CONFIG" --set "targets.scan=$1" "${@:3}" >scan.json
	[ "$(jq -r '.tools | join(",")' scan.json)" = "$1" ]
	jq -r '.targets[] | "\(.file):\(.findings[].line)"' scan.json | grep "/src/$2$"
}

@test "flawfinder flags a strlen in a file that is not UTF-8" {
	need flawfinder
	finds flawfinder store/util.c:29
}

@test "cppcheck finds a null pointer" {
	need cppcheck
	finds cppcheck store/util.c:65
}

@test "clang finds a division by zero" {
	finds clang net/util.c:56
}

@test "gcc finds a null pointer" {
	need gcc
	finds gcc store/util.c:65
}

@test "svf finds a leak" {
	need saber
	finds svf main.c:52
}

@test "semgrep flags a copy in a header with ebfuzz's rules, and takes the user's in their place" {
	need semgrep
	finds semgrep demo.h:18
	echo 'rules: [{id: mine, pattern: "atoi(...)", message: m, languages: [c], severity: INFO}]' >rules.yml
	finds semgrep main.c:35 --set "targets.semgrep_rules=$PWD/rules.yml"
	[ "$(jq -r '[.targets[].findings[].rule] | unique[]' scan.json)" = mine ]
}

@test "the table puts the function that most tools flag first" {
	need cppcheck
	need flawfinder
	run -0 --separate-stderr ebfuzz scan "$CONFIG" --set targets.scan=clang,cppcheck,flawfinder
	[[ ${lines[1]} =~ ^\ 1\.00\ +store/util\.c:[0-9]+\ +record_probe ]]
	[[ ${lines[-1]} =~ ^Functions\ flagged:\ [1-9][0-9]*\ of\ [1-9][0-9]*\ \([0-9]+%\) ]]
}

@test "under sudo an analyser runs as the invoking user" {
	need_root
	folder=$(mktemp -d -p /tmp)
	cp -r "$BATS_FILE_TMPDIR"/{demo,src,config.ini} "$folder"
	printf '#!/bin/sh\necho "error: ran as $(id -ru)"; exit 1\n' >"$folder/infer"
	chmod +x "$folder/infer"
	chown -R 65534 "$folder"
	run env SUDO_UID=65534 SUDO_GID=65534 TMPDIR="$folder" XDG_CACHE_HOME="$folder" PATH="$folder:$PATH" \
		ebfuzz scan "$folder/config.ini" --set targets.scan=infer
	rm -r "$folder"
	[[ $output == *'infer failed'*'ran as 65534'* ]]
}

@test "a scan that outlasts the campaign's time still leaves some for fuzzing" {
	need_root
	need flawfinder
	printf '#include <stdio.h>\nint main(void)\n{\n\treturn getchar() == 1;\n}\n' >slow.c
	ebfuzz-cc slow.c -o slow
	printf '[program]\ncommand = ./slow\n[targets]\nscan = flawfinder\n[campaign]\ntime = 2s\n' >config.ini
	printf '#!/bin/sh\nsleep 2.5\nexec %s "$@"\n' "$(command -v flawfinder)" >flawfinder
	chmod +x flawfinder
	PATH=$PWD:$PATH run -1 ebfuzz run config.ini
	[[ $output == *'so the campaign will end after'* ]]
	jq -e '.executions > 1 and .targets[0].verdict == "reached"' out/result.json
}

@test "a tool that takes one source file gets only part of the machine's memory" {
	printf '#!/bin/sh\necho "error: $(ulimit -d) kB" && exit 1\n' >gcc
	chmod +x gcc
	PATH=$PWD:$PATH run -2 ebfuzz scan "$CONFIG" --set targets.scan=gcc
	[[ $output =~ error:\ [0-9]+\ kB ]]
}
