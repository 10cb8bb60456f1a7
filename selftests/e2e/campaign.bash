# For the tests that run programs under ebfuzz. Each works in the current folder, on ./program and config.ini.

# build SOURCE FLAG...: SOURCE is under selftests/programs.
build() {
	local compiler=ebfuzz-cc

	[[ $1 != *.cc ]] || compiler=ebfuzz-c++
	"$compiler" -O1 "${@:2}" "$PROGRAMS/$1" -o program
}

# report_from INPUT ARGUMENT...: writes INPUT, with escapes, to ./witness, and the crash that it causes to report.txt.
report_from() {
	printf '%b' "$1" >witness
	if ASAN_OPTIONS=handle_abort=1 ./program "${@:2}" <witness >/dev/null 2>report.txt; then
		echo "the witness does not crash the program" >&2
		return 1
	fi
}

# configure COMMAND [TARGET...]: the target is report.txt unless others are given. The time is only a deadline.
# No samples are searched for, since the witness lies in the same folder.
configure() {
	local targets=("${@:2}")

	printf '%s\n' '[program]' "command = $1" '[targets]' "${targets[@]:-report = report.txt}" \
		'[campaign]' 'seeds = none' 'time = 60s' "random_seed = $TEST_SEED" >config.ini
}

# line_of SOURCE WORD: the number of the line that is marked @WORD.
line_of() {
	grep -n "@$2\b" "$PROGRAMS/$1" | cut -d: -f1
}

# replay [OPTION...] -- INPUT...: replays the inputs, with escapes, in this order, and writes replay.json.
replay() {
	local options=() files=()

	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	for input in "${@:2}"; do
		files+=("input-${#files[@]}")
		printf '%b' "$input" >"${files[-1]}"
	done
	ebfuzz replay --json "${options[@]}" config.ini "${files[@]}" >replay.json || [ $? = 1 ]
}

# expect FILE FILTER WORDS: the jq filter prints these words.
expect() {
	local found

	found=$(jq -r "$2" "$1" | paste -sd' ')
	[ "$found" = "$3" ] && return
	printf '%s\n' "$1: $2" "expected: $3" "found:    $found" >&2
	return 1
}

expect_outcomes() {
	expect replay.json '.runs[].outcome' "$*"
}

# build_faults SANITIZER WORD...: run/faults.c, with the faults that these words trigger.
build_faults() {
	build run/faults.c -w ${1:+"-fsanitize=$1"} "-DFAULTS=$(printf 'ON(%s);' "${@:2}")"
}

# The first target's minimised input.
reproducer() {
	echo "out/$(jq -r '.targets[0].input' out/result.json)"
}

# wait_until COMMAND...: fails if it has not succeeded within half a minute.
wait_until() {
	for _ in {1..600}; do
		"$@" && return
		sleep 0.05
	done
	return 1
}

# needs STAGE OPTION...: the target is reproduced with this stage, and not in twice the time without it. Luck is kept
# out of that by switching off havoc.
needs() {
	local options=(--set techniques.havoc=off "${@:2}") limit

	ebfuzz run config.ini "${options[@]}" 2>log
	expect out/result.json '.targets[0].verdict' reproduced
	limit=$(jq '.targets[0].seconds * 2 | ceil' out/result.json)
	ebfuzz run config.ini "${options[@]}" --set "techniques.$1=off" --set "campaign.time=${limit}s" \
		--set campaign.output=without 2>log-without || [ $? = 1 ]
	expect without/result.json '.targets[0].input' null
}
