#!/usr/bin/env bats
# Debian's own daemons, each in a network namespace that its test makes. Prints what it measures.
# DAEMONS may name a folder where the packages below are already unpacked.
load ../e2e/common
load ../e2e/doors
load ../e2e/service

PACKAGES=(vsftpd vsftpd-dbg tftpd-hpa tftp-hpa-dbg redis-tools libwrap0 libjemalloc2 liblzf1)

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	if [ -z "${DAEMONS:-}" ]; then
		export DAEMONS=$PWD/daemons
		apt-get download "${PACKAGES[@]}"
		for package in *.deb; do dpkg -x "$package" "$DAEMONS"; done
	fi
	# Redis is one binary, which goes by the name that it is run under.
	cp "$DAEMONS/usr/bin/redis-check-rdb" redis-server
	gcc -O2 "$SERVICE/client.c" -o client
	chmod -R a+rX "$BATS_RUN_TMPDIR"
	export BIN=$PWD LD_LIBRARY_PATH=$DAEMONS/usr/lib/x86_64-linux-gnu
}

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" && chmod a+rx . .. && mkdir seeds empty && open_network
}

teardown() {
	[ -z "${NETWORK:-}" ] || close_network
}

say() {
	echo "# $*" >&3
}

# holds EXPRESSION
holds() {
	awk "BEGIN { exit !($1) }"
}

since() {
	awk "BEGIN { printf \"%.2f\", $EPOCHREALTIME - $1 }"
}

# aim FUNCTIONS KEY...: a backtrace through these functions, innermost first.
aim() {
	local function frame=0
	echo 'Program received signal SIGSEGV, Segmentation fault.' >crash.txt
	for function in $1; do echo "#$((frame++))  0x0000555555555200 in $function ()"; done >>crash.txt
	shift
	printf '%s\n' '[targets]' 'report = crash.txt' '[campaign]' 'seeds = seeds' 'time = 90s' 'random_seed = 1' \
		'[service]' "pid = $PID" "$@" >config.ini
}

begin() {
	STARTED=$EPOCHREALTIME
	nsenter --net --target "$NETWORK" ebfuzz "$@" config.ini >output 2>log 3>&- &
	EBFUZZ=$!
}

end() {
	kill -INT "$EBFUZZ"
	wait "$EBFUZZ" || [ $? = 1 ]
}

reach() {
	begin run
	until jq -e '.targets[0].best_state_score == 1' out/result.json >/dev/null 2>&1; do
		kill -0 "$EBFUZZ" || { cat log output && return 1; }
		sleep 0.1
	done
	say "$1: whole stack reached within $(since "$STARTED") s and $(jq .executions out/result.json) requests"
	end
	code_is_untouched "$PID"
}

# Without the commands that end or stall it, and as a user who can write nowhere.
serve_redis() {
	local command hidden=()
	for command in shutdown replicaof slaveof client acl config script eval eval_ro function failover sync psync \
		pfselftest; do
		hidden+=(--rename-command "$command" '')
	done
	serve setpriv --reuid 65534 --regid 65534 --clear-groups "$BIN/redis-server" --port 6379 --bind 127.0.0.1 \
		--save '' --dir empty --maxmemory 200m --loglevel warning "${hidden[@]}"
	printf 'PING\r\n' >seeds/ping
	aim 'setGenericCommand setCommand call processCommand processInputBuffer readQueryFromClient' \
		'address = tcp://127.0.0.1:6379'
}

sets_a_second() {
	inside "$DAEMONS/usr/bin/redis-benchmark" -h 127.0.0.1 -t set -n 60000 --csv 2>/dev/null | awk -F'"' 'END { print $4 }'
}

@test "vsftpd, which forks: a login is reached from HELP" {
	printf '%s\n' listen=YES listen_address=127.0.0.1 anonymous_enable=NO local_enable=YES ftp_username=nobody \
		"secure_chroot_dir=$PWD/empty" delay_failed_login=0 seccomp_sandbox=NO pam_service_name=none \
		userlist_enable=NO >vsftpd.conf
	serve "$DAEMONS/usr/sbin/vsftpd" vsftpd.conf
	printf 'HELP\r\n' >seeds/help
	aim 'handle_user_command parse_username_password init_connection' 'address = tcp://127.0.0.1:21' 'split = \r\n'
	reach vsftpd
	[[ $(ask 21 $'QUIT\r\n') == 220* ]]
}

@test "tftpd-hpa, over UDP: the access check is reached from hello" {
	serve "$DAEMONS/usr/sbin/in.tftpd" --foreground --ipv4 --address :69 --user nobody --secure "$PWD/empty"
	echo hello >seeds/hello
	aim 'validate_access tftp main' 'address = udp://127.0.0.1:69'
	reach tftpd-hpa
}

@test "stripped Redis: SET is reached from PING" {
	serve_redis
	reach Redis
	[ "$(ask 6379 $'PING\r\n')" = +PONG ]
}

@test "Redis: attaching, the settled rate, detaching" {
	serve_redis
	XDG_CACHE_HOME=$PWD/cold begin run
	await . out/result.json
	local attach before after fuzzed probed plain detach
	attach=$(jq .setup_seconds out/result.json)
	sleep 35
	before=$(jq -c '[.executions, .seconds]' out/result.json)
	sleep 10
	after=$(jq -c '[.executions, .seconds]' out/result.json)
	fuzzed=$(jq -n "[$before, $after] | (.[1][0] - .[0][0]) / (.[1][1] - .[0][1]) | floor")
	kill -STOP "$EBFUZZ"
	probed=$(inside "$BIN/client" 6379 out/default/queue/*)
	kill -CONT "$EBFUZZ"
	STARTED=$EPOCHREALTIME
	end
	detach=$(since "$STARTED")
	plain=$(inside "$BIN/client" 6379 out/default/queue/*)
	say "attach with a cold cache $attach s, detach $detach s"
	say "requests a second: ebfuzz $fuzzed; a plain client on its corpus, $probed with the probes and $plain without"
	code_is_untouched "$PID"
	holds "$attach < 5 && $detach < 2 && $fuzzed >= $plain / 2"
}

@test "Redis under trace, with every request on the traced stack" {
	serve_redis
	local plain=0 traced=0
	for _ in 1 2 3; do
		plain=$(jq -n "[$plain, $(sets_a_second)] | max")
		begin trace
		await watching log
		sets_a_second >/dev/null
		traced=$(jq -n "[$traced, $(sets_a_second)] | max")
		end
	done
	say "SETs a second, best of three: $plain alone, $traced under trace"
	grep -q 'deep' output
	holds "$traced > 0.9 * $plain"
}

@test "Redis after SIGKILL answers, with its code as it was" {
	serve_redis
	begin run
	await . out/result.json
	kill -KILL "$EBFUZZ"
	wait "$EBFUZZ" || true
	[ "$(ask 6379 $'PING\r\n')" = +PONG ]
	code_is_untouched "$PID"
}

@test "CVE-2023-53154 in cJSON, behind a server that gcc built, is reproduced while attached by pid" {
	local case=$TOP/selftests/bench/cases/cjson-parse-object
	export BENCH_DIR=${BENCH_DIR:-$TOP/build/bench}
	(cd "$TOP" && python3 -B -c 'from selftests.bench import catalog, fetch
fetch.fetch(catalog.select_cases(["cjson-parse-object"]))')
	tar xf "$BENCH_DIR"/sources/cjson_*.orig.tar.gz --strip-components=1
	gcc -O1 -g -fsanitize=address -pthread -I. cJSON.c "$case/harness.c" "$SERVICE"/{harness,server}.c -lm -o server
	serve ./server loop tcp 7000
	printf '%s\n' '[targets]' "report = $case/report.txt" '[campaign]' "seeds = $case/seeds" 'time = 40s' \
		'[service]' "pid = $PID" 'address = tcp://127.0.0.1:7000' 'restart = ./server loop tcp 7000' >config.ini
	run -0 inside ebfuzz run config.ini
	say "cJSON: $(jq -r '.targets[0] | "\(.verdict) after \(.seconds) s"' out/result.json)"
	[ "$(jq -r '.targets[0].verdict' out/result.json)" = reproduced ]
}
