#!/usr/bin/env bats
# Target states and early termination, on the real kernel.
load common
load campaign

# In Figure 1, bytes under 10 crash under option1. The others lead to option2, where those up to 20 crash.
figure1() {
	need_root
	build plan/figure1.c -fsanitize=address "$@"
	report_from '\001'
	configure ./program
}

commands() {
	need_root
	build tracker/commands.c -fsanitize=address
	report_from cde
	configure ./program
}

# progress INPUT STATES: the input gets through so many states, in order.
progress() {
	replay -- "$1"
	expect replay.json '.targets[0].states_reached' "$2"
}

@test "Figure 1: a run lives through input (PS1) and check (PS2), and is ended on its way to option2" {
	for level in -O0 -O2; do
		figure1 "$level"
		for executor in fork rewind; do
			replay --set campaign.executor=$executor -- '\001' '\017' z '\011'
			expect_outcomes crashed terminated-early terminated-early crashed
			expect replay.json '.targets[0].verdict, .terminated_early' 'reproduced 2'
		done
	done
}

@test "Figure 1: the same assertion under option2 is another crash, and near" {
	figure1
	replay --set techniques.early_termination=off -- '\017' z
	expect_outcomes crashed finished
	expect replay.json '.crash_groups[] | .frames[1].function, .near != null' 'option2 true'
	expect replay.json '.targets[0].input' null
}

@test "Figure 1: a campaign's reproducer goes through option1" {
	figure1
	ebfuzz run config.ini
	ASAN_OPTIONS=handle_abort=1 run ! ./program <"$(reproducer)"
	[[ $output == *"in option1"* ]]
}

@test "under fork a lost run gets SIGKILL: blocking signals does not take it one branch further" {
	need_root
	build tracker/stubborn.c -fsanitize=address
	report_from y
	configure ./program
	replay --set campaign.executor=fork -- na nb
	expect_outcomes terminated-early terminated-early
	expect replay.json '[.runs[].coverage] | unique | length' 1

	replay --set campaign.executor=fork --set techniques.early_termination=off -- na nb
	expect_outcomes finished finished
	expect replay.json '[.runs[].coverage] | unique | length' 2
}

@test "a deviation inside a loop is recovered, and leaving the loop is not" {
	commands
	replay -- hhchhdhhe hhq
	expect_outcomes crashed terminated-early
	expect replay.json '.targets[0].verdict' reproduced
}

@test "the states of a use after free count only in order" {
	commands
	progress h 0
	progress ed 0
	progress edc 1
	progress dce 1
	progress ced 2
	progress cde 3
	expect replay.json '.targets[0] | .verdict, .best_state_score == 1' 'reproduced true'
}

@test "no run of a generated program is ended early if it would have matched" {
	need_root
	PYTHONPATH=$TOP python3 -B -m selftests.property.termination rebuilt 0 9
}
