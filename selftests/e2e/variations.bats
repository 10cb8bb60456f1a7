#!/usr/bin/env bats
# Findings that take another build, an option, a leak check or a failed allocation.
load common
load campaign

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build settle/findings.c -w -fsanitize=address -DNDEBUG -lz
}

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/program" .
	configure './program @@' 'findings = findings.txt'
	sed -i 's/60s/25s/' config.ini
}

# flag MARK RULE [MESSAGE]: adds a finding on the line with this mark.
flag() {
	echo "findings.c:$(line_of settle/findings.c "$1"):1: warning: ${3:-a warning} [$2]" >>findings.txt
}

# The command beside the first target's reproducer prints this.
command_shows() {
	run ! sh -c "$(sed -n '/^    /{p;q}' "$(reproducer).txt")"
	[[ $output == *"$1"* ]]
}

@test "a shift, an uninitialised read and an assertion are each confirmed on the variant that shows them" {
	flag shift shiftTooManyBits
	flag unset uninitvar
	flag assert reachableAssert
	ebfuzz run config.ini >summary
	expect out/result.json '.targets[] | .verdict, .kind' \
		'reproduced undefined-behavior reproduced uninitialized reproduced abort'
	expect out/result.json '.targets[].needs.build | match("undefined|memory|UNDEBUG").string' 'undefined memory UNDEBUG'
	grep 'needs: a build with -O0 -fsanitize=memory' summary
	command_shows 'findings.c:'"$(line_of settle/findings.c shift)"':11: runtime error'
}

@test "what MSan misses in another library confirms nothing, and neither does a fault of another kind" {
	flag foreign uninitvar
	flag shift nullPointer
	# Two variants must be built and fuzzed in this time, on a busy machine too.
	run -1 ebfuzz run config.ini --set campaign.time=12s
	expect out/result.json '.targets[].verdict' 'reached reached'
	expect out/default/.variations/msan/result.json '.crash_groups | any(.frames[0].function == "unpack")' true
}

@test "without variants, or without the sources, the reasons name the flags" {
	flag shift shiftTooManyBits
	run -1 ebfuzz run config.ini --set campaign.time=1s --set program.variants=off
	expect out/result.json '.targets[0].reasons[0].text | test("-fsanitize=undefined")' true
	cp "$PROGRAMS/settle/findings.c" .
	ebfuzz-cc -w -O1 -fsanitize=address findings.c -lz -o program
	rm findings.c
	run -1 ebfuzz run config.ini --set campaign.time=1s
	[[ $output == *'cannot build the variant'*'findings.c is gone'*'rebuild it with -fsanitize=undefined'* ]]
}

@test "a report that this build cannot show is reproduced on a variant" {
	ebfuzz-cc -w -O1 -fsanitize=undefined "$PROGRAMS/settle/findings.c" -lz -o other
	printf 's?' >witness
	UBSAN_OPTIONS=print_stacktrace=1 ./other witness 2>report.txt || true
	configure './program @@'
	ebfuzz run config.ini
	expect out/result.json '.targets[0] | .verdict, (.needs.build | test("undefined"))' 'reproduced true'
}

@test "a leak is confirmed at the return that ran, and a return that never runs is not reached" {
	flag leak memleak 'Memory leak: name'
	flag never memleak 'Memory leak: name'
	ebfuzz run config.ini --set campaign.time=4s
	expect out/result.json '.targets[] | .verdict, .kind' 'reproduced leak not-reached null'
	command_shows 'detected memory leaks'
}

@test "a leak of a block that the finding's flow does not allocate confirms nothing" {
	local line
	line=$(line_of settle/findings.c leak)
	jq -n --argjson line "$line" '
		def at(n): { physicalLocation: { artifactLocation: { uri: "findings.c" }, region: { startLine: n } } };
		{ version: "2.1.0", runs: [{ tool: { driver: { name: "gcc" } }, results: [{ ruleId: "-Wanalyzer-malloc-leak",
		message: { text: "leak of <unknown>" }, locations: [at($line)],
		codeFlows: [{ threadFlows: [{ locations: [($line - 2, $line - 1, $line) | { location: at(.) }] }] }] }] }] }' >findings.txt
	run -1 ebfuzz run config.ini --set campaign.time=2s --set program.variants=off
	expect out/result.json '.targets[0].verdict' reached
}

@test "an allocation fails for the finding that it explains, and the command repeats that" {
	flag unchecked nullPointerOutOfMemory
	run -1 ebfuzz run config.ini --set campaign.time=1s --set program.fail_allocations=off --set program.variants=off
	ebfuzz run config.ini --set program.variants=off
	expect out/result.json '.targets[0] | .kind, .needs.failed_allocation.function' 'segv unchecked'
	command_shows 'SEGV on unknown address 0x000000000000'
}

@test "an allocation fails in a shared library too, but never for a line" {
	ebfuzz-cc -w -O1 -fsanitize=address -shared -fPIC -Wl,-soname,libfindings.so "$PROGRAMS/settle/findings.c" -lz \
		-Dmain=start -o libfindings.so
	echo 'int start(int, char **); int main(int c, char **v) { return start(c, v); }' >main.c
	ebfuzz-cc -fsanitize=address main.c -L. -lfindings "-Wl,-rpath,$PWD" -o program
	flag unchecked nullPointer
	ebfuzz run config.ini --set program.variants=off
	command_shows 'SEGV on unknown address'
	configure './program @@' "line = findings.c:$(line_of settle/findings.c unchecked)"
	run -1 ebfuzz run config.ini --set campaign.time=1s
}

@test "a finding in a macro is confirmed where the macro is used" {
	flag macro nullPointer
	ebfuzz run config.ini
	expect out/result.json '.targets[0] | .verdict, .line' "reproduced $(line_of settle/findings.c use)"
}

@test "each finding of a block gets its own input, and the SARIF says so" {
	flag divide zerodiv
	flag index arrayIndexOutOfBounds
	ebfuzz run config.ini
	expect out/result.json '.targets | length' 1
	expect out/findings.sarif '[.runs[].results[].properties] | map(.verdict)[], (map(.input) | unique | length)' \
		'reproduced reproduced 2'
}

@test "options are named as what blocks, and with options = auto those that are needed are found" {
	configure './program @@' "line = findings.c:$(line_of settle/findings.c option)"
	run -1 ebfuzz run config.ini --set campaign.time=1s
	expect out/result.json '.targets[0].reasons[0].code' option
	ebfuzz run config.ini --set program.options=auto
	expect out/result.json '.targets[0].needs.options | sort[]' '--wide -d -m strict'
	command_shows ABRT
	run -1 ebfuzz verify config.ini
}

@test "many findings are sorted by what to do, in the same words on the terminal and in the SARIF" {
	for line in $(seq "$(line_of settle/findings.c shift)" 3 150); do
		echo "findings.c:$line:1: warning: a warning [styleOnly]"
	done >findings.txt
	ebfuzz run config.ini --set campaign.time=2s --set program.variants=off >summary || true
	[ "$(grep -oE '^(confirmed|ran|blocked) \(' summary | tr -d ' (\n')" = confirmedranblocked ]
	grep -F "$(jq -r 'first(.targets[] | select(.group == "blocked")).advice' out/result.json)" summary
	diff <(jq -r '.targets[] | select(.group != "confirmed") | .advice' out/result.json | sort -u) \
		<(jq -r '.runs[].results[].properties | select(.group != "confirmed") | .advice // empty' out/findings.sarif | sort -u)
}
