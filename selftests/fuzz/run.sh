#!/bin/bash
# Usage: run.sh libfuzzer|ebfuzz HARNESS FOLDER SECONDS PARSER...
# Fuzzes each parser in turn, and fails if any shows a fault. Corpora stay in FOLDER for the next run.
set -euo pipefail

fuzzer=$1 harness=$(realpath "$2") folder=$(realpath -m "$3") seconds=$4
shift 4
# GLib's own allocator would hide its blocks from ASan.
export G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1

# libFuzzer counts time by the clock, which a busy machine would cut short. The limit makes it processor time.
with_libfuzzer() {
	local status=0
	(
		ulimit -S -t "$seconds" -c 0
		exec "$harness" -close_fd_mask=2 -timeout=20 -rss_limit_mb=2048 -max_len=16384 \
			-artifact_prefix="$work/" "$work/corpus" "$work/samples"
	) >"$work/libfuzzer.log" 2>&1 || status=$?
	echo "exit status $status" >>"$work/libfuzzer.log"
	awk '/^#[0-9]/ { last = substr($1, 2) " runs, " $4 " edges" } END { print last }' "$work/libfuzzer.log"
	[ "$status" = $((128 + $(kill -l XCPU))) ]
} 2>/dev/null

with_ebfuzz() {
	cat >"$work/config.ini" <<-END
		[program]
		command = '$harness'
		cwd = $PWD
		source = $PWD
		timeout = 20s
		env = PARSER=$PARSER
		env = G_SLICE=$G_SLICE
		env = EBFUZZ_BIN=$EBFUZZ_BIN
		[targets]
		findings = places.txt
		[campaign]
		seeds = samples
		time = ${seconds}s
	END
	# The aim is each place where a reader refuses its input or copies memory.
	git grep -nE 'fail\(|mem[a-z]*cpy\(' -- static/{common,graph,targets} fuzzer/{config,engine/dictionary.c,output} |
		cut -d: -f1,2 >"$work/places.txt"
	rm -rf "$work/out"
	"$EBFUZZ_BIN/ebfuzz" run "$work/config.ini" >"$work/ebfuzz.log" 2>&1 || [ $? = 1 ] || return
	jq -r '"\(.executions) runs, \([.targets[] | select(.hits > 0)] | length) targets reached"' "$work/out/result.json"
	[ -z "$(find "$work"/out/*/{crashes,hangs} -type f)" ]
}

failed=0
for PARSER in "$@"; do
	export PARSER
	work=$folder/$PARSER
	mkdir -p "$work"/{samples,corpus}
	SAMPLES=$work/samples "$harness"
	printf '%-11s' "$PARSER"
	"with_$fuzzer" || { echo "FAILED; see $work/$fuzzer.log" && failed=1; }
done
exit $failed
