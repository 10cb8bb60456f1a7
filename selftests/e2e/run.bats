#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr
load common
load campaign

RECORD='\x0d\xf0\xad\x8bsprite\0\0\x01\xfe\x02\xfd\x03\xfc\x10'
RECORD_LENGTH=19

# record COMMAND FLAG...
record() {
	need_root
	build run/record.c -fsanitize=address "${@:2}"
	report_from "$RECORD"
	configure "$1"
}

# faults WORD...: the first is reported.
faults() {
	need_root
	build_faults address "$@"
	UNLOCK=1 report_from "$1"
	configure ./program
}

# The reproducer has no byte to spare, and the command beside it shows the fault without ebfuzz.
reproduces_record() {
	run -0 ebfuzz run config.ini "$@"
	expect out/result.json '.targets[0] | .verdict, .function, .best_state_score == 1' 'reproduced store true'
	[ "$(wc -c <"$(reproducer)")" = $RECORD_LENGTH ]
	grep -q 'heap-buffer-overflow' "$(reproducer).txt"
	run ! env -C / bash -c "$(grep -o 'cd /.*' "$(reproducer).txt")"
	[[ $output == *heap-buffer-overflow*"in store"* ]]
}

# refuses PATTERN [OPTION...]: the campaign ends at once, and the error matches.
refuses() {
	run -2 --separate-stderr timeout 20 ebfuzz run config.ini "${@:2}"
	# shellcheck disable=SC2053
	[[ $stderr == *error:*$1* ]]
}

@test "integer, string and memory compares are solved with no seeds, through a file" {
	record './program @@'
	reproduces_record
}

@test "... through standard input, by forking" {
	record ./program
	reproduces_record --set campaign.executor=fork
	expect out/result.json .executor fork
}

@test "... through a libFuzzer harness" {
	record ./program -fsanitize=fuzzer -DHARNESS
	reproduces_record
}

@test "... on a kernel without uprobe_multi" {
	record ./program
	EBFUZZ_NO_UPROBE_MULTI=1 reproduces_record
	EBFUZZ_NO_UPROBE_MULTI=1 replay -- short "$RECORD"
	expect_outcomes terminated-early crashed
}

@test "... without perf events, so that the page tables are searched" {
	record ./program
	EBFUZZ_NO_PERF=1 reproduces_record --set campaign.executor=rewind
	expect out/result.json .executor rewind
}

@test "a seed that already crashes is minimised" {
	record ./program
	printf '%0200d' 0 >>witness
	reproduces_record --set campaign.seeds=witness
}

@test "the status says whether a target was triggered, and --check swaps it" {
	faults heap
	echo harmless >harmless
	run -0 ebfuzz replay config.ini witness
	run -1 ebfuzz replay config.ini harmless
	run -1 ebfuzz replay --check config.ini witness
	run -0 ebfuzz replay --check config.ini harmless
	run -2 ebfuzz replay --check config.ini missing
	run -1 ebfuzz run --check config.ini
}

@test "when time runs out, the deepest frame and the branch that stopped it are named" {
	faults locked
	run -1 ebfuzz run config.ini --set campaign.time=3s
	[[ $output == *not-reached*"faults.c:$(line_of run/faults.c lock)"* ]]
	expect out/result.json '.targets[0] | .verdict, .input, .blocking_branch.line' \
		"not-reached null $(line_of run/faults.c lock)"
	expect out/result.json '.targets[0].furthest_frame.function | IN("main", "locked")' true
}

@test "other crashes are kept, one group for each" {
	faults locked null twice
	mkdir seeds
	for seed in null null-again twice twice-again fine; do
		echo $seed >seeds/$seed
	done
	run -0 ebfuzz run --check config.ini --set campaign.time=3s --set campaign.seeds=seeds \
		--set techniques.early_termination=off
	expect out/result.json '.other_crashes, ([.crash_groups[].frames[0].function] | sort[])' '2 null twice'
	for input in $(jq -r '.crash_groups[].input' out/result.json); do
		run ! ./program <"out/$input"
	done
}

@test "Ctrl-C saves the verdicts and the corpus" {
	faults locked
	env --default-signal=INT ebfuzz run config.ini >summary.txt 3>&- &
	wait_until grep -rqs locked out/default/queue
	kill -INT $!
	wait $! || [ $? = 1 ]
	grep -q not-reached summary.txt
	expect out/result.json '.targets[0].verdict, .executions > 0, .seconds < 60' 'not-reached true true'
}

@test "findings get their verdicts" {
	need_root
	build_faults address heap harmless locked
	for word in heap harmless behind uncalled; do
		echo "faults.c:$(line_of run/faults.c $word):2: warning: buffer overflow [$word]"
	done >findings.txt
	echo 'elsewhere.c:1:2: warning: buffer overflow [elsewhere]' >>findings.txt
	configure ./program 'findings = findings.txt'
	ebfuzz run config.ini --set campaign.time=3s
	expect out/result.json '.targets | sort_by(.line)[].verdict' 'not-built reproduced reached not-reached no-static-path'
}

@test "a line is a target" {
	need_root
	build_faults address heap null
	configure ./program "line = faults.c:$(line_of run/faults.c heap)"
	ebfuzz run config.ini
	[ "$(cat "$(reproducer)")" = heap ]
}

@test "a patch is a target" {
	need_root
	build_faults address heap null
	grep -v @heap "$PROGRAMS/run/faults.c" | diff -u --label a/faults.c --label b/faults.c - "$PROGRAMS/run/faults.c" \
		>change.patch || true
	configure ./program 'diff = change.patch'
	ebfuzz run config.ini
	[ "$(cat "$(reproducer)")" = heap ]
}

@test "a bad program, report or key is refused, with cause and remedy" {
	faults heap
	refuses 'not built with ebfuzz-cc*rebuild' --set program.command=/bin/cat
	refuses 'absent*' --set program.command=./absent
	refuses "'tiem'*nearest*'time'" --set campaign.tiem=1s
	refuses 'another program*;' --set "targets.report=$DATA/crash/asan-gcc-heap-overflow.txt"
	sed -E 's/ in [a-z]+ .*/ (\/stripped+0x1234)/' report.txt >bare.txt
	refuses 'bare.txt*;' --set targets.report=bare.txt
}

@test "a build that lacks the fault's sanitizer is named at the start" {
	faults heap
	build_faults '' heap
	run ebfuzz run config.ini --set campaign.time=1s
	[[ $output == *-fsanitize=address* ]]
}

@test "a program that fails at its start is refused, with what it printed" {
	record './program /absent'
	refuses 'without reading*@@'
	echo 'int value;' | cc -shared -xc - -o libgone.so
	build run/record.c -fsanitize=address -L. -Wl,--no-as-needed -lgone
	refuses libgone.so --set program.command=./program
}

@test "without the right to load BPF the program hosts the tracker, unless the config asks for eBPF" {
	local unprivileged=(setpriv '--bounding-set=-bpf,-sys_admin,-perfmon')

	faults heap
	run -2 "${unprivileged[@]}" ebfuzz run config.ini --set campaign.tracker=ebpf
	[[ $output == *error:*permission*--privileged* ]]
	run -0 "${unprivileged[@]}" ebfuzz run config.ini
	[[ $output == *'BPF is not allowed'* ]]
	expect out/result.json .tracker process
}
