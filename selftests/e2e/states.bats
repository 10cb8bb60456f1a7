load common

NULL_STACK='record_touch@util.c:41 < cmd_lookup@main.c:30 < demo_run@main.c:77 < main@main.c:93'
OVERFLOW_STACK='copy_bytes@demo.h:18 < record_fill@util.c:29 < process@util.c:9 < net_receive@util.c:16'

# build COMPILER OPTION...: makes ./demo.
build() {
	"$@" -w -g -pthread "$DATA"/demo/{main.c,net/util.c,store/util.c} -o demo
}

need() {
	command -v "$1" >/dev/null || skip "needs $1"
}

dump_core() {
	need gdb
	gdb -batch -ex run -ex 'gcore core' --args ./demo "$1"
}

@test "every sample reads as labelled" {
	for sample in "$DATA"/crash/*.txt; do
		ebfuzz states "$sample" | sed '/^$/,$d' | diff - "${sample%.txt}.expected"
	done
}

@test "samples read the same under mixes of wrapping" {
	python3 "$BATS_TEST_DIRNAME/paste.py" "$DATA/crash" 3 2
}

@test "several reports in one text are each listed" {
	ebfuzz states --json - <"$DATA/crash/pasted-several-reports.txt" >states.json
	run grep -E '"(kind|tool)"' states.json
	[[ $output == *segv*asan*heap-buffer-overflow*asan*double-free*valgrind* ]]
	[ "${#lines[@]}" = 6 ]
}

@test "a crash that is shown twice is one report" {
	ebfuzz states "$DATA/crash/gdb-bt-full-assert.txt" | diff - "$DATA/crash/gdb-bt-full-assert.expected"
	ebfuzz states "$DATA/crash/valgrind-null.txt" | diff - "$DATA/crash/valgrind-null.expected"
}

@test "text with no stack gets the list of formats" {
	run -2 ebfuzz states - <<<'It crashes.'
	[[ $output == *'no stack trace'*gdb*ASan*valgrind*core* ]]
}

@test "a report is found in a long log" {
	noise() { yes '2025-03-04T09:15:42Z request #17 done in 12 ms' | head -c 10M; }
	{ noise && cat "$DATA/crash/tsan-clang19-race.txt" && noise; } | ebfuzz states - |
		diff - "$DATA/crash/tsan-clang19-race.expected"
}

@test "addresses are symbolised, with inlined frames, after the binary has moved" {
	for compiler in 'ebfuzz-cc -gdwarf-5' 'ebfuzz-cc -gdwarf-aranges' 'gcc -no-pie'; do
		# shellcheck disable=SC2086
		build $compiler -O2 -fno-optimize-sibling-calls -fsanitize=address
		ASAN_OPTIONS=symbolize=0 ./demo h0123456789abcdef 2>report.txt || true
		mkdir -p moved && mv demo moved
		run -0 ebfuzz states report.txt --program moved/demo
		[[ $output == *"fault: $OVERFLOW_STACK"* ]]
	done
}

@test "addresses from another build are refused" {
	build gcc
	run -2 ebfuzz states "$DATA/crash/asan-clang19-unsymbolised.txt" --program demo
	[[ $output == *'build id ea9d45fd'* ]]
}

@test "gdb's backtrace of an optimised build reads" {
	need gdb
	build gcc -O2
	gdb -batch -ex run -ex 'bt full' -ex up -ex 'thread apply all bt' --args ./demo nx >report.txt 2>&1
	run -0 ebfuzz states report.txt
	[ "$output" = "kind: segv"$'\n'"fault: $NULL_STACK" ]
}

@test "valgrind's text and XML read alike" {
	need valgrind
	build gcc
	valgrind --log-file=report.txt ./demo 'u!' || true
	valgrind --xml=yes --xml-file=report.xml ./demo 'u!' || true
	for report in report.txt report.xml; do
		ebfuzz states $report | diff - "$DATA/crash/valgrind-use-after-free.expected"
	done
}

@test "a core file gives the thread that crashed, as eu-stack does" {
	build gcc
	dump_core t0
	ebfuzz states core --program demo | diff - "$DATA/crash/gdb-all-threads.expected"
	need eu-stack
	eu-stack -s -i -m -b --core core -e demo | ebfuzz states - | diff - "$DATA/crash/eu-stack-threads.expected"
}

@test "a core file needs the build that dumped it" {
	build gcc
	dump_core nx
	run -2 ebfuzz states core
	[[ $output == *--program* ]]
	build gcc -O1
	run -2 ebfuzz states core --program demo
	[[ $output == *'build ids differ'* ]]
}
