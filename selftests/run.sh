#!/bin/bash
# Runs the unit-test programs and .bats files that it is given, and ends with one line of totals.
# TEST_JOBS of them run at a time.
set -u

# make exports what its command line sets. That is meant for ebfuzz, and not for the programs that the tests build.
unset MAKEFLAGS MFLAGS MAKELEVEL CC CFLAGS CPPFLAGS LDFLAGS

totals=$(mktemp)
trap 'rm -f "$totals"' EXIT

# Only the files that load BPF go through sudo. Where that is refused, their tests report skips.
run_bats() {
	if [ "$(id -u)" != 0 ] && grep -q need_root "$1" && sudo true 2>/dev/null; then
		sudo env -u SUDO_UID -u SUDO_GID CI="${CI:-}" EBFUZZ_BIN="${EBFUZZ_BIN:-}" TEST_SEED="${TEST_SEED:-}" \
			bats --tap --print-output-on-failure "$1"
	else
		bats --tap --print-output-on-failure "$1"
	fi
}

print_tap() {
	case $1 in
	*.bats) run_bats "$1" ;;
	*) CK_VERBOSITY=silent CK_TAP_LOG_FILE_NAME=- "$1" ;;
	esac
}

count() {
	grep -ac "$1" <<<"$output"
}

run_file() {
	local output status skips passes failures verdict=ok
	SECONDS=0
	output=$(print_tap "$1" 2>&1 </dev/null)
	status=$?
	skips=$(count '^ok .* # skip')
	passes=$(($(count '^ok ') - skips))
	failures=$(count '^not ok ')
	# A file that dies before its first test, or has none, must not look like a success.
	if ((failures == 0 && (status != 0 || passes + skips == 0))); then
		failures=1
	fi

	((failures == 0)) || verdict=FAILED
	printf '%-32s %-6s %4d tests %3d s\n' "${1##*/}" "$verdict" $((passes + failures + skips)) "$SECONDS"
	if ((failures > 0)); then
		grep -av -e '^ok ' -e '^1\.\.' <<<"$output"
	fi
	grep -a '^ok .* # skip' <<<"$output"
	echo "$passes $failures $skips" >>"$totals"
}

# A shell starts background jobs with SIGINT ignored, which the tests would inherit; xargs does not.
export totals
export -f run_bats print_tap count run_file
# shellcheck disable=SC2016
printf '%s\0' "$@" | xargs -0 -r -n 1 -P "${TEST_JOBS:-1}" bash -c 'echo "$(run_file "$1")"' -

read -r passed failed skipped files < <(awk '{ p += $1; f += $2; s += $3 } END { print p + 0, f + 0, s + 0, NR }' "$totals")
((failed += $# - files))
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0 && passed + skipped > 0))
