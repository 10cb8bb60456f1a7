#!/usr/bin/env bats
# Plans for programs that ebfuzz-cc did not build.
load common
load campaign

# compile FLAG...: builds ./tour and its library with gcc.
compile() {
	gcc "$@" -shared -fPIC "$PROGRAMS/machine/words.c" -o libwords.so
	gcc "$@" "$PROGRAMS/machine/tour.c" -L. -lwords -Wl,-rpath,"$PWD" -o tour
}

backtrace() {
	gdb -nx -batch -iex 'set debuginfod enabled off' -ex run -ex bt --args ./tour crash >report.txt 2>&1
}

# plan [KEY]: for the service that the key names, or else for ./tour as a command. Planning connects to nothing.
plan() {
	local program=('[program]' 'command = ./tour' 'coverage = probes')

	[ $# = 0 ] || program=('[service]' "$1" "address = unix://$PWD/socket")
	printf '%s\n' "${program[@]}" '[targets]' 'report = report.txt' >config.ini
	ebfuzz plan --json config.ini >plan.json 2>notes.txt
}

expect_frames() {
	expect plan.json '.targets[0].states[0].frames[] | select(.resolution == "exact") | .function' "$*"
}

expect_lines() {
	expect plan.json '.targets[0].states[0].frames[].lines[]' "$(line_of machine/words.c store) \
$(line_of machine/words.c words_find) $(line_of machine/tour.c look_up) $(line_of machine/tour.c handle) \
$(line_of machine/tour.c main)"
}

# Starts ./tour, which waits, and sets $pid.
start_waiting() {
	mkfifo ready
	TOUR_WAITS=1 "$@" >ready 3>&- &
	pid=$!
	read -r <ready
}

teardown() {
	[ -z "${pid:-}" ] || kill "$pid"
}

@test "frames resolve to lines, through inlining, a pointer and a shared library" {
	for options in '-O0 -g' '-O2 -g' '-O2 -gdwarf-4 -no-pie'; do
		# shellcheck disable=SC2086
		compile $options
		backtrace
		plan
		expect_frames store words_find look_up handle main
		expect_lines
		expect plan.json '.targets[0].dead_ends | length > 0' true
		[ ! -s notes.txt ]
	done
}

@test "a debug file is found by its link, and by build id in an unpacked package" {
	compile -O2 -g
	backtrace
	id=$(eu-readelf -n tour | sed -n 's/.*Build ID: //p')
	mkdir -p "usr/lib/debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug tour "usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	strip tour
	eu-strip -f words.debug libwords.so
	plan
	expect_lines
}

@test "what dwz moved to a shared file is found in an unpacked package" {
	compile -O2 -g
	backtrace
	cp tour twin
	mkdir -p usr/lib/debug/.dwz
	dwz -m usr/lib/debug/.dwz/tour.debug -M /usr/lib/debug/.dwz/tour.debug tour twin
	plan
	expect_frames store words_find look_up handle main
	expect_lines
}

@test "with no unwind tables a note says so" {
	compile -O2 -g -fno-asynchronous-unwind-tables
	backtrace
	plan
	expect_lines
	grep -q 'tour has no .eh_frame' notes.txt
}

@test "with only symbols, frames resolve by name and a note says what is lost" {
	compile -O2 -g
	backtrace
	strip --strip-debug tour libwords.so
	plan
	expect plan.json '.targets[0].states[0].probes[].function' 'main handle words_find store'
	grep -q 'tour has no line numbers' notes.txt
	sed -i 's/^report = .*/line = tour.c:20/' config.ini
	run ! ebfuzz plan config.ini
	[[ $output == *'tour.c:20 cannot be found; install its debug package'* ]]
}

@test "a backtrace of stripped code finds its load address, and each frame its one call" {
	for options in -pie -no-pie; do
		compile -O2 -s "$options"
		backtrace
		grep -q '?? ()' report.txt
		plan
		expect plan.json '.targets[0].states[0].probes[] | (.function | sub("\\+0x.*"; "")), .sites' \
			'tour 1 tour 1 words_find 1 libwords.so 1'
		grep -q 'tour is stripped' notes.txt
	done
}

@test "a backtrace of stripped code gains its lines once there is a debug file" {
	compile -O2 -g
	eu-strip -f tour.debug tour
	eu-strip -f words.debug libwords.so
	mkdir away
	mv ./*.debug away
	backtrace
	mv away/* .
	plan
	expect_lines
}

@test "the addresses of another build are refused" {
	compile -O2 -s
	backtrace
	compile -O0 -s
	sed -i /words_find/d report.txt
	run ! plan
	grep -q 'addresses' notes.txt
}

@test "a process is read from the files that it maps, though they were replaced" {
	need_root
	compile -O2 -g
	backtrace
	start_waiting ./tour
	rm tour libwords.so
	cp /bin/true tour
	echo "$pid" >tour.pid
	plan 'pidfile = tour.pid'
	expect_lines
}

@test "a process with other mounts is read through its own root" {
	need_root
	compile -O2 -g
	backtrace
	mkdir inside
	start_waiting unshare --mount sh -c 'mount -t tmpfs none inside && mv tour inside && exec inside/tour'
	plan "pid = $pid"
	expect_lines
}

@test "a pidfile with no process behind it says so" {
	touch report.txt
	echo word >tour.pid
	run ! plan 'pidfile = tour.pid'
	grep -q 'there is no process id in' notes.txt
	echo 2000000000 >tour.pid
	run ! plan 'pidfile = tour.pid'
	grep -q 'there is no process 2000000000' notes.txt
}
