#!/usr/bin/env bats
# Faults around a campaign: it goes on, or stops and names the cause.
load common
load campaign
load doors

GATED=mishaps/gated.c

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build $GATED -fsanitize=address -O0 && mv program other
	build $GATED -fsanitize=address
}

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/{program,other} .
	mkdir gate temporary
	configure './program gate' "line = gated.c:$(line_of $GATED gated)"
	export TMPDIR=$PWD/temporary
}

open_gate() {
	touch gate/open
}

start_and_settle() {
	start "$@"
	eventually test -e out/default/fuzzer_stats
}

# ends_with STATUS PATTERN: of the campaign in the background, and its log.
ends_with() {
	local status=0

	wait "$campaign" || status=$?
	campaign=
	cat log
	[ $status = "$1" ]
	grep -q "$2" log
}

# mounted TYPE OPTIONS FOLDER COMMAND...: the command sees a new file system there, and nobody else does.
mounted() {
	unshare --mount sh -c 'mount -t "$1" -o "$2" none "$3" && shift 3 && exec "$@"' sh "$@"
}

@test "a full disk stops the campaign with whole files, and a crash that it cannot take is kept elsewhere" {
	mkdir out
	unshare --mount sh -c 'mount -t tmpfs -o size=1M none out && touch mounted && exec sleep 300' 3>&- &
	peer=$!
	eventually test -e mounted
	inside=(nsenter "--target=$peer" --mount --wd)
	"${inside[@]}" ebfuzz run config.ini >log 2>&1 3>&- &
	campaign=$!
	cd "/proc/$peer/cwd"
	eventually test -e out/default/fuzzer_stats
	# The crash must be the first find that meets the full disk. So the queue has got to the gate beforehand, and the
	# campaign stands still until the gate is open.
	eventually grep -ra '^!' out/default/queue
	kill -STOP "$campaign"
	run ! cp /dev/zero out/filler
	open_gate
	kill -CONT "$campaign"
	ends_with 2 'error: cannot write .*No space left on device; make room'
	grep -q "The crashing input is in $TMPDIR/ebfuzz-crash-" log
	[ "$(head -c 1 temporary/ebfuzz-crash-*)" = '!' ]
	jq -e . out/result.json out/default/{*.json,history.jsonl} >/dev/null
	[ -z "$(find out/ -name .partial)" ]
	rm out/filler
	"${inside[@]}" ebfuzz run config.ini
}

@test "a limit on the size of files is an error with a message" {
	run -2 prlimit --fsize=4096 ebfuzz run config.ini
	[[ $output == *error:*'File too large'* ]]
}

@test "a deleted output folder stops the campaign, which leaves a new one of that name alone" {
	start_and_settle
	mv out gone
	mkdir -p out/default/{queue,crashes,hangs}
	rm -rf gone
	open_gate
	ends_with 2 'error: .*out/default was removed or moved'
	[ -z "$(find out -type f)" ]
}

@test "a binary that is rebuilt in mid-run gives no verdict, whether it is replaced or written over" {
	for way in 'cp --remove-destination other program' 'cp other program' 'cp /bin/true program'; do
		rm -rf out log gate/open
		cp "$BATS_FILE_TMPDIR/program" .
		start_and_settle
		eventually $way
		open_gate
		ends_with 2 'error: .*program was rebuilt'
		expect out/result.json '.targets[0].input' null
	done
}

@test "the same build, linked again, changes nothing" {
	start_and_settle
	cp program again
	mv again program
	open_gate
	ends_with 0 reproduced
}

# below PID...: their children.
below() {
	pgrep -P "$(IFS=,; echo "$*")"
}

# shellcheck disable=SC2046
servers() {
	below $(below "$campaign")
}

inits() {
	below "$campaign"
}

choose_victims() {
	victims=$("$1")
}

# has_another KIND PIDS
has_another() {
	"$1" | grep -qvxF "$2"
}

@test "fork servers and inits that are killed or stopped from outside are replaced" {
	start_and_settle
	for blow in KILL,servers KILL,inits STOP,servers; do
		eventually choose_victims "${blow#*,}"
		# ebfuzz may just have replaced one by itself.
		xargs kill "-${blow%,*}" <<<"$victims" || true
		eventually has_another "${blow#*,}" "$victims"
	done
	open_gate
	ends_with 0 reproduced
}

stopped_servers() {
	servers | xargs -r ps -o stat=,pid= -p | awk '/^T/ { print $2; found = 1 } END { exit !found }'
}

@test "a fork server that is killed while it starts anew is replaced" {
	mkdir hold
	start_and_settle
	touch hold/on
	eventually choose_victims servers
	xargs kill -KILL <<<"$victims" || true
	eventually choose_victims stopped_servers
	rm hold/on
	xargs kill -KILL <<<"$victims"
	open_gate
	ends_with 0 reproduced
}

@test "a job that is stopped or killed does not hold up the others" {
	start_and_settle --set campaign.jobs=3
	eventually test -e out/job2/fuzzer_stats -a -e out/job3/fuzzer_stats
	kill -STOP "$(awk '/^fuzzer_pid/ { print $3 }' out/job2/fuzzer_stats)"
	kill -KILL "$(awk '/^fuzzer_pid/ { print $3 }' out/job3/fuzzer_stats)"
	kill -INT "$campaign"
	ends_with 1 'job 3 ended early'
	run ! grep 'job 2 ended' log
}

@test "a wall clock that jumps neither ends a campaign early nor makes hangs" {
	cc -shared -fPIC "$PROGRAMS/mishaps/jumping_clock.c" -o clock.so
	[ "$(LD_PRELOAD=$PWD/clock.so date +%Y)" != "$(date +%Y)" ]
	LD_PRELOAD=$PWD/clock.so run -1 ebfuzz run config.ini --set campaign.time=1s
	expect out/result.json '.seconds >= 1 and .seconds < 600' true
	[ -z "$(ls out/default/hangs)" ]
	open_gate
	LD_PRELOAD=$PWD/clock.so ebfuzz run config.ini
}

has_one_child() {
	[ "$(below "$campaign" | wc -l)" = 1 ]
}

@test "an interrupted scan keeps the jobs that it finished" {
	export XDG_CACHE_HOME=$PWD/cache
	mkdir tools
	# Stands for an analyser that starts after clang, and is still at work once clang has finished.
	printf '#!/bin/sh\ntouch %s/began\nexec sleep 100\n' "$PWD" >tools/cppcheck
	chmod +x tools/cppcheck
	PATH=$PWD/tools:$PATH ebfuzz scan config.ini --set 'targets.scan=clang cppcheck' >log 2>&1 3>&- &
	campaign=$!
	eventually test -e began
	eventually has_one_child
	kill -TERM $campaign
	ends_with 2 'the scan was interrupted'
	run ebfuzz scan config.ini --set targets.scan=clang
	[[ $output == *'clang: '*'from the cache'* ]]
}

@test "no symboliser is needed" {
	open_gate
	ASAN_SYMBOLIZER_PATH=/nonexistent/llvm-symbolizer PATH=/nonexistent "$(command -v ebfuzz)" run config.ini
	grep -q "in main .*gated.c:$(line_of $GATED gated)" out/reproducers/*.txt
}

# lacks WHAT FOLDER: with that part of /sys hidden.
lacks() {
	open_gate
	run -2 mounted tmpfs ro "$2" ebfuzz run config.ini --set campaign.tracker=ebpf
	[[ $output == *"error: the kernel lacks $1"*'tracker = auto'* ]]
	run -0 mounted tmpfs ro "$2" ebfuzz run config.ini
	[[ $output == *"the kernel lacks $1, so the tracker runs inside the program"* ]]
	expect out/result.json .tracker process
}

@test "on a kernel without BTF the program hosts the tracker" {
	lacks BTF /sys/kernel/btf
}

@test "on a kernel without uprobes too" {
	lacks uprobes /sys/bus/event_source/devices
}

@test "a harness that calls another version of the runtime is refused" {
	echo 'int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return size && *data == 1; }' >harness.c
	ebfuzz-cc -fsanitize=fuzzer harness.c -o program
	printf '\x63' >version
	objcopy --update-section "$(sed -n 's/^#define DRIVER_SECTION "\(.*\)".*/\1/p' "$TOP/include/sites.h")=version" program
	configure ./program 'line = harness.c:1'
	run -2 ebfuzz run config.ini
	[[ $output == *'calls version 99 of'*'link it again'* ]]
}
