#!/usr/bin/env bats
# A field that the rest of the input must agree with, behind a helper that only sees a null pointer.

load common
load campaign

SOURCE=run/grid.c

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
	build $SOURCE -fsanitize=address
}

# grid KIND AXES SIZES RECORDS CELLS: SIZES is in hex, and the last two are counts.
grid() {
	python3 -c 'import sys
kind, axes, sizes, records, cells = sys.argv[1:]
sys.stdout.buffer.write(kind.encode() + bytes([int(axes)]) + bytes.fromhex(sizes).ljust(11, b"\0") +
                        (b"axis" * int(records)).ljust(32, b"\0") + b"." * int(cells))' "$@"
}

# blames WORD GRID...
blames() {
	configure ./program "line = grid.c:$(line_of $SOURCE five)"
	grid "${@:2}" >input
	ebfuzz explain config.ini input --json >explained.json
	expect explained.json '.targets[0].blocking_branch.line' "$(line_of $SOURCE "$1")"
}

# hunt SEED-GRID... -- OPTION...: no stage that edits at random is on.
hunt() {
	grid five 5 d7ac492b25 5 900 >witness
	run -1 ./program <witness
	echo "$output" >report.txt
	configure ./program
	grid "${@:1:5}" >seed
	run ebfuzz run config.ini --set campaign.seeds=seed \
		--set=techniques.{havoc,cmplog,obstacle_cmplog,checksums,byte_mask,sweep,lengths,records,trim,phrases,generalize}=off "${@:7}"
}

@test "a null pointer is followed through a helper with many callers to the check that returned it" {
	blames axis five 5 0202020202 3 32
}

@test "a size of 0 is followed through a product to the check that made a factor 0" {
	blames size five 5 020202 5 32
}

@test "a count is forced, the records, sizes, data and kind are made to agree, and the size is made to wrap" {
	hunt cube 3 111111 3 4913 --
	expect out/result.json '.targets[0].verdict' reproduced
	expect out/result.json '.stages[] | select(.name == "forcing") | .finds > 0' true
}

@test "without forcing no solver gets there" {
	hunt cube 3 111111 3 4913 -- --set techniques.forcing=off
	expect out/result.json '.targets[0].verdict' not-reached
}

@test "the first input with the whole stack has its fault solved for at once" {
	hunt five 5 1111110202 5 19652 --
	expect out/result.json '.targets[0].verdict' reproduced
	expect out/result.json '.stages[] | select(.name == "early_solving") | .executions > 0' true
}
