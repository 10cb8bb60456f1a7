#!/usr/bin/env bats
# Commands that were built by gcc, with coverage = probes.
load common
load service
load backtraces

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" && chmod -R a+rX "$BATS_RUN_TMPDIR"
	mkdir seeds && echo 'hello, service' >seeds/hello
}

# prepare SOURCE FLAG...
prepare() {
	gcc -g "${@:2}" "$SERVICE/command.c" "$SERVICE/$1" -o command
	SOURCE=$1 configure store '[program]' 'command = ./command @@' 'coverage = probes'
}

@test "a crash is reproduced, with runs that are rewound and ended early" {
	prepare commands.c -O2
	run -0 ebfuzz run config.ini --set campaign.executor=rewind
	jq -e '.targets[0].verdict == "reproduced" and .executor == "rewind" and .terminated_early > 0 and
		.probes.uprobes > 10' out/result.json
}

@test "a jump table, a sum in a callee and a product are solved, with ASan's checks between them" {
	local level
	for level in -O0 -O2; do
		prepare gates.c "$level" -fsanitize=address
		rm -rf out
		run -0 ebfuzz run config.ini
		[ "$(verdict)" = reproduced ]
	done
}

@test "explain names the comparison in the callee" {
	prepare gates.c -O2
	printf 'aaaabbbb\x09\x00\xed\x5e' >input
	run -0 ebfuzz explain config.ini input
	[[ $output == *"is_balanced"*"gates.c:$(line_of 0x7654321 gates.c)"*"bytes 0 to 3"* ]]
}

@test "a uretprobe closes a frame whose return address is still on the stack" {
	gcc -O0 -g "$SERVICE/stale_frame.c" -o command
	local function frame=0
	for function in leaf middle main; do
		echo "#$((frame++))  0x0000555555555200 in $function () at stale_frame.c:$(line_of "/\* $function " stale_frame.c)"
	done >crash.txt
	printf '%s\n' '[program]' 'command = ./command' 'coverage = probes' '[targets]' 'report = crash.txt' \
		'[techniques]' 'early_termination = off' >config.ini
	run -0 ebfuzz plan config.ini
	[[ $output == *"middle "*"with a uretprobe"* ]]
	ebfuzz replay config.ini seeds --json >with.json || true
	ebfuzz replay config.ini seeds --json --set program.uretprobes=off >without.json || true
	jq -e '.runs[0].score < 0.7 and .probes.uretprobes == 1' with.json
	jq -e '.runs[0].score == 1' without.json
}

@test "code with no unwind tables has no dead ends" {
	prepare commands.c -O2 -fno-asynchronous-unwind-tables
	[ "$(ebfuzz plan config.ini --json | jq '.targets[0].dead_ends | length')" = 0 ]
}

@test "no run of a generated program from gcc or clang is ended early if it would have matched" {
	run -0 env PYTHONPATH="$TOP" python3 -B -m selftests.property.termination unmodified 0 12
	[[ $output == *uretprobes* ]]
}
