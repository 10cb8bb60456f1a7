#!/usr/bin/env bats
load common

# reproduces WAY: a crash that is reached in this way is not killed on its way there, and no other is made up.
reproduces() {
	need_root
	ebfuzz-c++ -O1 -fsanitize=address -DWAY="$1" "$PROGRAMS/flows/flows.cc" -o flows
	echo BOOM4 >witness
	./flows <witness 2>report.txt && return 1
	printf '%s\n' '[program]' 'command = ./flows' '[targets]' 'report = report.txt' '[campaign]' 'time = 60s' >config.ini

	ebfuzz replay --json config.ini witness >replay.json
	jq -e '.targets[0].verdict == "reproduced" and .terminated_early == 0' replay.json
	ebfuzz run config.ini
	jq -e '.targets[0].verdict == "reproduced" and .other_crashes == 0' out/result.json
}

@test "after an exception" {
	reproduces by_exception
}

@test "after a longjmp" {
	reproduces by_longjmp
}

@test "in a thread" {
	reproduces by_thread
}

@test "after a forked child has taken a way that leads nowhere" {
	reproduces by_fork
}

@test "in a signal handler" {
	reproduces by_signal
}

@test "in an exit handler" {
	reproduces by_exit_handler
}

@test "in a callback from libc" {
	reproduces by_callback
}
