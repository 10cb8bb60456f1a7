#!/usr/bin/env bats
# The ids and capabilities that ebfuzz has while it works, as /proc shows them.
load common
load campaign
load service
load sudo

# What sandboxes and probes need, in the order of their bits.
KEPT='chown dac_override fowner net_admin sys_admin perfmon'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build run/confined.c -fsanitize=address
	report_from '!' hold /
}

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/{program,report.txt} .
	# Its target cannot be triggered, so a campaign goes on.
	configure './program be 0'
}

teardown() {
	[ -z "${NETWORK:-}" ] || close_network
	[ -z "${background:-}" ] || { kill -KILL "$background" && wait "$background"; } 2>/dev/null || true
	[ -z "${home:-}" ] || rm -rf "$home"
}

# field TASK NAME: a line of the status of a process or thread.
field() {
	sed -n "s/^$2:\s*//p" "/proc/$1/status" | xargs
}

# has TASK SET NAMES: the set, such as CapPrm, is exactly these.
has() {
	local found

	found=$(capsh --decode="$(field "$1" "$2")" | sed 's/.*=//; s/cap_//g; s/,/ /g')
	[ "$found" = "$3" ] && return
	echo "$2 of $1 is '$found', not '$3'" >&2
	return 1
}

is_sudoer() {
	[ "$(field "$1" Uid) $(field "$1" Gid) $(field "$1" Groups)" = "$(printf "$SUDOER %.0s" {1..8})" ]
}

# has_open PID FILE
has_open() {
	local descriptor
	for descriptor in "/proc/$1/fd/"*; do
		[[ $descriptor -ef $2 ]] && return
	done
	return 1
}

# reading FILE ARGUMENT...: starts ebfuzz, and returns while it waits for the content of FILE.
reading() {
	rm -f "$1"
	mkfifo -m 666 "$1"
	ebfuzz "${@:2}" 3>&- &
	background=$!
	# Opened for both, the pipe does not block the test if ebfuzz ends without reading it.
	exec 7<>"$1"
	wait_until has_open "$background" "$1"
}

stop_reading() {
	exec 7>&-
	wait "$background" || true
	background=
}

start_campaign() {
	"$@" 3>&- &
	background=$!
	wait_until test -e out/default/fuzzer_stats
}

# each_thread PID PERMITTED EFFECTIVE: a thread may be seen in a short scope with more in effect, but not for long.
each_thread() {
	for thread in "/proc/$1"/task/*; do
		has "${thread##*/}" CapPrm "$2" || [ ! -e "$thread" ]
		[ ! -e "$thread" ] || wait_until has "${thread##*/}" CapEff "$3"
	done
}

@test "under sudo, a command that needs no privilege has none when it reads its input" {
	as_sudoer
	for command in states findings; do
		reading input $command input
		is_sudoer $background
		has $background CapPrm ''
		stop_reading
	done
}

@test "under sudo, plan has none by the time that it reads a report" {
	as_sudoer
	reading report.txt plan config.ini
	is_sudoer $background
	has $background CapPrm ''
	stop_reading
}

@test "under sudo, run reads its config and its report with no capability in effect" {
	as_sudoer
	reading report.txt run config.ini
	is_sudoer $background
	has $background CapEff ''
	has $background CapPrm "$KEPT"
	stop_reading
	reading config.ini run config.ini
	is_sudoer $background
	has $background CapEff ''
	stop_reading
}

@test "under sudo, each job and thread of a campaign is the invoking user's, who cannot look into it" {
	as_sudoer
	start_campaign ebfuzz run config.ini --set campaign.jobs=2
	wait_until test -e out/job2/fuzzer_stats
	for job in default job2; do
		pid=$(awk '/^fuzzer_pid/ { print $3 }' out/$job/fuzzer_stats)
		is_sudoer "$pid"
		each_thread "$pid" "$KEPT" ''
		run ! setpriv --reuid $SUDOER --regid $SUDOER --clear-groups cat "/proc/$pid/maps"
	done
	expect out/result.json .tracker ebpf
}

@test "under sudo, a file that the invoking user may not read or write stays closed" {
	as_sudoer
	mkdir -m 700 roots
	cp report.txt roots
	run -2 ebfuzz run config.ini --set targets.report=roots/report.txt
	[[ $output == *roots/report.txt*'ermission denied'* ]]
	run -2 ebfuzz run config.ini --set campaign.output=roots/out
	[[ $output == *roots/out*'ermission denied'* ]]
}

@test "under sudo, the right to change user stays only if the program is to be another" {
	as_sudoer
	start_campaign ebfuzz run config.ini --set program.user=nobody
	each_thread $background 'chown dac_override fowner kill setgid setuid net_admin sys_admin perfmon' ''
}

@test "under sudo, root's service in another network is planned for and fuzzed" {
	gcc -O2 -g -pthread "$SERVICE/server.c" "$SERVICE/commands.c" -o server
	as_sudoer
	open_network
	serve ./server fork tcp 7000
	printf '%s\n' '[targets]' "line = commands.c:$(grep -n '/\* store' "$SERVICE/commands.c" | cut -d: -f1)" \
		'[campaign]' 'keep_going = on' '[service]' "pid = $PID" 'address = tcp://127.0.0.1:7000' >config.ini
	ebfuzz plan config.ini
	start_campaign ebfuzz run config.ini
	is_sudoer $background
	each_thread $background 'chown dac_override fowner kill net_admin sys_ptrace sys_admin perfmon' ''
}

@test "root keeps in effect only its rights over files" {
	chown -R $SUDOER .
	chmod -R go= ./*.* .
	chmod go=x . program
	start_campaign ebfuzz run config.ini
	each_thread $background 'chown dac_override fowner kill setgid setuid net_admin sys_admin perfmon' \
		'dac_override fowner'
}

@test "under sudo in a container that lacks CAP_SYS_ADMIN, the user namespace is not the invoking user's" {
	as_sudoer
	start_campaign setpriv --bounding-set=-bpf,-sys_admin,-perfmon ebfuzz run config.ini
	is_sudoer $background
	each_thread $background "$KEPT" ''
	python3 -c 'import fcntl, os, sys
NS_GET_OWNER_UID = 0xb704
sys.exit(fcntl.ioctl(os.open(sys.argv[1], os.O_RDONLY), NS_GET_OWNER_UID, b"none") != bytes(4))' "/proc/$background/ns/user"
}

@test "where namespaces are asked for and cannot be made, run has the doctor's remedy and plan still works" {
	cc "$PROGRAMS/mishaps/no_namespaces.c" -o no_namespaces
	local contained=(setpriv '--bounding-set=-bpf,-sys_admin,-perfmon' ./no_namespaces)

	run -2 "${contained[@]}" ebfuzz run config.ini --set program.sandbox=namespaces
	[[ $output == *"error: no permission for the sandbox's namespaces"*--privileged*AppArmor* ]]
	[ ! -e out ]
	run -0 "${contained[@]}" ebfuzz doctor
	[[ $output == *'lacks   namespaces'* ]]
	"${contained[@]}" ebfuzz plan config.ini
}

@test "root that may not change its user says so under sudo" {
	as_sudoer
	run -2 setpriv --bounding-set=-setuid ebfuzz states report.txt
	[[ $output == *"error: cannot become user $SUDOER"*SUDO_UID* ]]
}

heap_kilobytes() {
	sed -n '/\[heap\]$/,/^Rss:/s/^Rss: *\([0-9]*\) kB/\1/p' "/proc/$1/smaps" | jq -s add
}

inits_have_little_heap() {
	local inits

	inits=$(pgrep -P "$1") || return
	for init in $inits; do
		[ $((2 * $(heap_kilobytes "$init"))) -lt "$(heap_kilobytes "$1")" ] || return
	done
}

@test "a sandbox's init keeps no copy of ebfuzz's heap" {
	start_campaign ebfuzz run config.ini
	wait_until inits_have_little_heap "$background"
}
