#!/usr/bin/env bats
# What a user sees of a campaign. tmux is the terminal.
load common
load gate

setup_file() {
	cd "$BATS_FILE_TMPDIR" && make_gate
}

terminal() {
	tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

teardown() {
	terminal kill-server 2>/dev/null || true
}

# start_campaign ENVIRONMENT [ARGUMENTS]
start_campaign() {
	need_root
	terminal new-session -d -x 80 -y 24 \
		"trap : INT; env $1 ebfuzz run '$BATS_FILE_TMPDIR/config.ini' --set campaign.output='$PWD/out' ${2:-}; echo status \$?; sleep 60"
}

# Waits until the terminal shows a pattern, and leaves what it shows in $output.
await() {
	for _ in $(seq 300); do
		output=$(terminal capture-pane -p)
		grep -qE "$1" <<<"$output" && return
		sleep 0.1
	done
	echo "$output"
	return 1
}

@test "the screen shows the ladder and the blocking branch, follows a resize, and gives way to the verdict" {
	start_campaign NO_COLOR=
	await 'blocked by the branch in hall gate.c:15'
	[[ $output == *' left'*'runs/s, '*'% ended early'*'main gate.c:28 '*' runs '*'hall gate.c:16 '*'not reached'*'if (is_open)'* ]]
	[[ $(terminal capture-pane -pe) == *$'\e['* ]]

	terminal resize-window -x 40 -y 8
	await '^not-reached .*\.\.\.$'
	[ "$(grep -c 'ebfuzz gate' <<<"$output")" = 1 ]

	terminal resize-window -x 80 -y 24
	terminal send-keys C-c
	await 'status 1'
	[[ $output == *'not-reached: vault-'*' at gate.c:10'* && $output != *'blocked by'* ]]
}

@test "with NO_COLOR the screen is plain, and it counts findings by their state" {
	start_campaign NO_COLOR=1 '--set targets.findings=lint.sarif'
	await '3 targets: . triggered, . reached \| . active'
	[[ $(terminal capture-pane -pe) != *$'\e['* ]]
}

@test "piped, progress is plain lines, and afl-whatsup reads the output folder" {
	need_root
	run -1 --separate-stderr ebfuzz run "$BATS_FILE_TMPDIR/config.ini" --set campaign.output="$PWD/out" --set campaign.time=2s
	# shellcheck disable=SC2154
	[[ $stderr == *' runs/s, '* && $stderr$output != *[$'\e\r']* ]]
	grep -q 'vault' out/report.html
	command -v afl-whatsup || skip "afl-whatsup is not installed"
	run -0 afl-whatsup -d out
	[[ $output == *'last_hang       : none seen yet'*'Total execs'* ]]
}
