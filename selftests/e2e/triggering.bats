#!/usr/bin/env bats
# From a line that runs to the fault itself, with the report alone.

load common
load campaign

WITNESS=$(printf 'a%.0s' {1..40})

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build run/triggers.c -w -fsanitize=address
}

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/program" .
}

# triggers PART [WITNESS]
triggers() {
	report_from "${2:-$WITNESS}" "$1"
	configure "./program $1"
	ebfuzz run config.ini 2>log
	expect out/result.json '.targets[0].verdict' reproduced
}

@test "a buffer is made too small by the size in the report" {
	triggers small_buffer
	expect out/result.json '.targets[0].explanation | .excess, (.bytes | tojson)' '1 [[0,3]]'
}

@test "an offset gets past its check by a length that makes their sum wrap" {
	triggers wrapping_bound
}

@test "a pointer is moved into the block that the report's free releases" {
	triggers dangling
}

@test "a computed divisor is made 0" {
	triggers division
}

@test "a divisor that is 0 for one odd value of its field needs the fault to be solved for" {
	report_from '\x9a\x91\x34\x73' odd_division
	configure './program odd_division'
	needs fault_solving
}

@test "a callee is made to return a null pointer" {
	triggers null_pointer
}

@test "a format string gets its directives" {
	report_from "${WITNESS:0:20}%s%s%s%s%n" format_string
	configure './program format_string'
	needs format_strings
}

@test "a mutant that runs new code and falls behind is brought back to the site" {
	report_from 'widerowsmaaa' detour
	configure './program detour'
	printf 'slimrowsaaaa' >seed
	needs rejoin --set campaign.seeds=seed
}

@test "a crash on the way is got past" {
	triggers shallow
}

@test "the report's object raises the default limit on memory, and a limit of the user's is named" {
	report_from "$WITNESS" large_object
	configure './program large_object'
	run -1 ebfuzz run config.ini --set program.memory=100M --set program.timeout=10ms --set campaign.time=0.2s
	[[ $output == *"object has 381.5"*'[program] memory does not allow'*'[program] timeout does not allow'* ]]

	sed -i 's/400000000-byte region/4000000000-byte region/' report.txt
	run ebfuzz replay config.ini witness
	[[ $output == *"object has 3.7"*'a run may use 9.3'* ]]
	run ebfuzz replay config.ini witness --set techniques.report_numbers=off
	[[ $output != *'may use'* ]]
}

@test "a file in the inbox is tried, and the campaign says whether it helped" {
	report_from 'open sesame now!' secret
	configure './program secret'
	ebfuzz run config.ini >summary 2>log 3>&- &
	wait_until test -d out/inbox
	printf 'abcd 1234 efgh 5678\nijkl,90;mnop=(qrst)\n' >out/inbox/first
	# Whether this one helps depends on how far the campaign has got. The same bytes cannot help twice.
	wait_until grep 'inbox/first .*help' log
	cp out/inbox/first out/inbox/old
	mkdir out/inbox/folder
	wait_until grep 'inbox/old did not help' log
	wait_until grep 'inbox/folder is not a plain file' log
	cp witness 'out/inbox/my guess'
	wait $!
	grep 'inbox/my guess helped: it triggers a target' log
	cmp witness 'out/inbox/my guess'
	expect out/result.json '.targets[0].verdict' reproduced
}
