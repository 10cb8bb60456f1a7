# For the tests of campaigns that are resumed or run side by side. Needs campaign.bash.

DOORS=together/doors.c

# doors WORD...: builds the program, and aims at the lines that are marked with these words.
doors() {
	local word targets=()

	build $DOORS -fsanitize=address
	for word in "$@"; do
		targets+=("line = doors.c:$(line_of $DOORS "$word")")
	done
	configure ./program "${targets[@]}"
}

# eventually COMMAND...: waits until it succeeds. The 60 seconds are only a deadline.
eventually() {
	for _ in $(seq 1200); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.05
	done
	echo "never came true: $*" >&2
	return 1
}

# start OPTION...: a campaign in the background, with its process in $campaign.
start() {
	ebfuzz run config.ini "$@" >>log 2>&1 3>&- &
	campaign=$!
}

# stop SIGNAL
stop() {
	kill "-$1" "$campaign"
	wait "$campaign" || true
	campaign=
}

teardown() {
	[ -z "${campaign:-}" ] || stop KILL
	[ -z "${peer:-}" ] || kill "$peer"
}

# The ids in a shelf count up from 0, as AFL++ needs them to.
expect_no_gaps() {
	find "$1" -name 'id:*' -printf '%f\n' | cut -c4-9 | sort | awk '$1 + 0 != NR - 1 { exit 1 }'
}
