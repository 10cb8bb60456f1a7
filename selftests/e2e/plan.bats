#!/usr/bin/env bats
load common

setup_file() {
	cd "$DATA/demo" || return
	ebfuzz-cc -w -O1 -fsanitize=address -pthread main.c net/util.c store/util.c -o "$BATS_FILE_TMPDIR/demo"
}

# configure PROGRAM TARGET...: writes config.ini.
configure() {
	printf '%s\n' '[program]' "command = $1" '[targets]' "${@:2}" >config.ini
}

# Prints the result of a jq filter over the plan, on one line.
plan() {
	ebfuzz plan --json config.ini | jq -r "$1" | paste -sd' '
}

FAULT='.targets[0].states[-1].frames[]'

@test "Figure 1: clean is not required, and the way to option2 is a dead end" {
	ebfuzz-cc -O1 -fsanitize=address "$PROGRAMS/plan/figure1.c" -o figure1
	printf '\001' | ASAN_OPTIONS=handle_abort=1 ./figure1 2>report.txt || true
	configure ./figure1 'report = report.txt'
	[ "$(plan "$FAULT | .function + \":\" + .resolution")" = "target:exact option1:exact main:exact" ]
	[ "$(plan '.required.functions[]')" = "check input main option1 target" ]
	run -0 ebfuzz plan config.ini
	[[ $output == *"dead ends"*"figure1.c:$(grep -n @second "$PROGRAMS/plan/figure1.c" | cut -d: -f1)"* ]]
}

@test "every frame of the samples from other tools and builds resolves" {
	for sample in asan-gcc-heap-overflow asan-clang14-double-free valgrind-use-after-free gdb-recursion \
		gdb-all-threads coredumpctl-gcc-suffixes oss-fuzz-crash-state lsan-clang19-leak glibc-assert; do
		configure "$BATS_FILE_TMPDIR/demo" "report = $DATA/crash/$sample.txt"
		[ "$(plan '[.targets[0].states[].frames[].resolution] | . - ["exact", "hidden"] + ["all"] | .[]')" = all ]
	done
}

@test "static functions of one name, in files of one name, are told apart by their callers" {
	sed -E 's,/src/demo/[a-z]+/,,' "$DATA/crash/asan-gcc-heap-overflow.txt" >report.txt
	configure "$BATS_FILE_TMPDIR/demo" 'report = report.txt'
	[ "$(plan '.targets[0].states[].frames[] | select(.function == "process") | .file | split("/")[-2]')" = "store net" ]
}

@test "an ambiguity is named" {
	printf '%s\n' '==1==ERROR: AddressSanitizer: SEGV on unknown address 0x0' '    #0 0x1 in process util.c' >report.txt
	configure "$BATS_FILE_TMPDIR/demo" 'report = report.txt'
	run -0 --separate-stderr ebfuzz plan config.ini
	# shellcheck disable=SC2154
	[[ $stderr == *ambiguous* && $stderr == *net/util.c* && $stderr == *store/util.c* ]]
}

@test "a report from older source resolves to the same lines" {
	mkdir old
	(seq 17 | sed 's,^,// ,' && cat "$PROGRAMS/plan/frames.c") >old/frames.c
	gcc -g -O2 -fsanitize=address old/frames.c -o old/frames
	printf '\002' | old/frames 2>report.txt || true
	ebfuzz-cc -O1 -fsanitize=address "$PROGRAMS/plan/frames.c" -o frames
	configure ./frames 'report = report.txt'
	[ "$(plan "[$FAULT | select(.reported) | .resolution, .reported.line - .lines[]] | unique[]")" = "17 moved" ]
}

@test "frames that another compiler built are unresolved, and the rest still lead to the site" {
	gcc -g -c "$PROGRAMS/plan/relay.c"
	ebfuzz-cc -w -fsanitize=address "$PROGRAMS/plan/relayed.c" relay.o -o relayed
	ASAN_OPTIONS=handle_abort=1 ./relayed x 2>report.txt || true
	configure ./relayed 'report = report.txt'
	[ "$(plan "$FAULT | .resolution")" = "exact unresolved exact" ]
	[ "$(plan '.targets[0].states[-1].probes[].function')" = "main check" ]
}

@test "a call that only the report shows becomes an edge" {
	echo 'void relay(void) {}' >stub.c
	ebfuzz-cc -w -fsanitize=address "$PROGRAMS/plan/relayed.c" stub.c -o relayed
	ASAN_OPTIONS=handle_abort=1 ./relayed x y 2>report.txt || true
	configure ./relayed 'report = report.txt' '[techniques]' 'points_to = off'
	[[ $(plan "$FAULT | .reason") == *"known only from the report"* ]]
	[ "$(plan '.indirect_calls.edges')" = 1 ]
}

@test "a report from another program is an error, unless its file has one that fits" {
	configure "$BATS_FILE_TMPDIR/demo" 'report = report.txt'
	cp "$TOP/selftests/bench/cases/giflib-gcb/report.txt" .
	run -2 ebfuzz plan config.ini
	[[ $output == *report.txt*"another program"*EGifGCBToExtension* ]]
	cat "$DATA/crash/asan-gcc-heap-overflow.txt" >>report.txt
	run -0 ebfuzz plan config.ini
	[[ $output == *"leaving out report 1 of 2"*"targets: 1"* ]]
}

@test "a missing sanitizer is named at the start" {
	configure "$BATS_FILE_TMPDIR/demo" "report = $DATA/crash/tsan-clang19-race.txt"
	run -2 ebfuzz plan config.ini
	[[ $output == *"-fsanitize=thread"* ]]
}

@test "reports, findings and lines share a plan" {
	configure "$BATS_FILE_TMPDIR/demo" "report = $DATA/crash/valgrind-null.txt" 'line = net/util.c:9' \
		"findings = $DATA/findings/cppcheck-xml.xml" 'line = missing.c:3'
	[ "$(plan '.targets[0].kind')" = segv ]
	[ "$(plan '[.targets[].standing] | unique[]')" = "no-static-path not-built reachable" ]
	[ "$(plan '[.targets[].id] | length == (unique | length)')" = true ]
}
