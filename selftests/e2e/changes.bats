#!/usr/bin/env bats
# Judging a change: the gate for pull requests, and verify for fixes.
load common
load campaign

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
}

# rows BOUND FLAG...
rows() {
	build settle/rows.c -w -fsanitize=address "-DLIMIT=$1" "${@:2}"
}

# change FILE LINE: the patch, and a config that judges ./program against ./base.
change() {
	printf '%s\n' "--- a/$1" "+++ b/$1" "@@ -$2 +$2 @@" -old +new >change.diff
	configure ./program 'diff = change.diff'
	printf '%s\n' '[program]' 'base = ./base' >>config.ini
	sed -i 's/60s/2s/' config.ini
}

@test "a change fails for a new crash far from its lines, and that alone raises an alert" {
	rows 'width <= 32' -DOLD_BUG && mv program base
	rows 'width <= 64' -DOLD_BUG
	change rows.c "$(line_of settle/rows.c bound)"
	run -1 ebfuzz run config.ini --check
	[[ $output == *'new crash: heap-buffer-overflow in store'* ]]
	expect out/result.json '.crash_groups | sort_by(.kind)[] | .kind, .new' 'abort false heap-buffer-overflow true'
	expect out/findings.sarif '.runs[].results[].ruleId' heap-buffer-overflow
	ebfuzz merge out --output merged
	expect merged/findings.sarif '.runs[] | .results, .properties.setAside | length' '1 1'
}

@test "an old crash on a changed line passes, and so does a change to no code of the program" {
	rows 'width <= 64' && cp program base
	change rows.c "$(line_of settle/rows.c store)"
	ebfuzz run config.ini --check
	expect out/result.json '.targets[0].verdict' reproduced
	expect out/findings.sarif '[.runs[].results[]] | length' 0
	for file in unit_test.c README; do
		change $file 1
		ebfuzz run config.ini --check --set campaign.time=1s 2>log
		grep 'all of the program is fuzzed' log
	done
	grep 'corpus is kept\|resuming' log
}

@test "a base that could not show an old fault is refused" {
	rows 1 -fno-sanitize=address && mv program base
	rows 1
	change rows.c 1
	run -2 ebfuzz run config.ini --check
	[[ $output == *'rebuild it with -fsanitize=address'* ]]
	run -2 ebfuzz run config.ini --set program.base=./program
}

@test "verify passes a fix, and fails one that is narrow or only moves the crash" {
	rows 1
	report_from 'R\x28'
	configure ./program
	ebfuzz run config.ini
	run -1 ebfuzz verify config.ini
	[[ $output == *'still crashes'* ]]
	rows 1 -DMOVED
	run -1 ebfuzz verify config.ini witness
	[[ $output == *'still crashes, with segv in main'* ]]
	rows 'width != 40'
	run -1 ebfuzz verify config.ini witness
	[[ $output == *'gets around the fix'* ]]
	rows 'width <= 32' -DOLD_BUG
	ebfuzz verify config.ini --set campaign.time=1s --json >verdict.json
	expect verdict.json .fixed true
	expect out/result.json '.targets[0].verdict' reproduced
}

@test "for git bisect, verify cannot tell without a program or an input" {
	rows 1
	report_from 'R\x28'
	configure ./program
	run -2 ebfuzz verify config.ini
	rm program
	run -125 ebfuzz verify --bisect config.ini witness
}

@test "a seed that crashes at one target gives its verdict, though no input is left to fuzz" {
	rows 1 -DALWAYS
	configure ./program "line = rows.c:$(line_of settle/rows.c store)" "line = rows.c:$(line_of settle/rows.c bound)"
	run -1 ebfuzz run config.ini --check
	[ -s out/findings.sarif ]
}
