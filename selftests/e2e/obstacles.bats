#!/usr/bin/env bats
# What the engine gets past, from a report and one harmless seed.

load common
load campaign

# gets_past OBSTACLE WITNESS SEED
gets_past() {
	need_root
	build run/obstacles.c -fsanitize=address
	report_from "$2" "$1"
	configure "./program $1"
	printf '%b' "$3" >seed
	ebfuzz run config.ini --set campaign.seeds=seed --set campaign.max_length=2M
	expect out/result.json '.targets[0].verdict' reproduced
}

@test "a checksum over the bytes that must change is repaired" {
	gets_past checksum '\x96\x22\x99\x05boom!' '\xd2\x18\xe9\x05hello'
}

@test "a line is stretched past a buffer of 5,000 bytes" {
	gets_past long_line "$(printf '%6000s' '')" 'short'
}

@test "an input is padded to the length that the program wants" {
	gets_past exact_length "$(printf '%7321s' '')" 'short'
}

@test "a number in hexadecimal is solved" {
	gets_past hex_number 'at deadbe42' 'at 1f0'
}

@test "a narrow range of floats is solved" {
	gets_past float_range '\x33\x33\x33\x33\x33\x4a\x93\x40' 'abcdefgh'
}

@test "a keyword that is compared only by its hash is found" {
	gets_past hashed_keyword 'include' 'render x'
}

@test "nesting is deepened until the stack runs out, and would a larger one" {
	gets_past nesting "$(printf '(if %.0s' {1..400000})" '(if x)'
	run bash -c 'ulimit -s 14336 && ./program nesting' <"$(reproducer)"
	[[ $output == *stack-overflow* ]]
}
