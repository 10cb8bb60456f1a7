#!/usr/bin/env bats
load common
load campaign

# reproduces WAY: a crash that is reached in this way is not killed on its way there, and no other is made up.
reproduces() {
	need_root
	build flows/flows.cc -fsanitize=address -DWAY="$1"
	report_from BOOM4
	configure ./program

	replay -- BOOM4 BOOM0 harmless ''
	expect replay.json '.runs[0].outcome, .targets[0].verdict, .other_crashes' 'crashed reproduced 0'
	expect replay.json '[.runs[1:][].outcome] - ["finished", "terminated-early"] | length' 0
	ebfuzz run config.ini
	expect out/result.json '.targets[0].verdict, .other_crashes' 'reproduced 0'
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

@test "in a forked child" {
	reproduces by_child
}

@test "in frames that an exception and a longjmp have left before" {
	reproduces by_retry
}

@test "in a destructor, while an exception unwinds" {
	reproduces by_destructor
}

@test "through a function pointer" {
	reproduces by_pointer
}

@test "through a virtual call" {
	reproduces by_virtual_call
}
