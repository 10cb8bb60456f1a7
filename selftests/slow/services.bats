#!/usr/bin/env bats
# Debian's own daemons, each in a network namespace that its test makes. Prints what it measures.
# DAEMONS may name a folder where the packages below are already unpacked.
load ../e2e/common
load ../e2e/doors
load ../e2e/service

PACKAGES=(vsftpd vsftpd-dbg tftpd-hpa tftp-hpa-dbg redis-tools libwrap0 libjemalloc2 liblzf1
	memcached libevent-2.1-7 lighttpd mosquitto libdlt2 libwebsockets17 libev4 libuv1)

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

# aim_at_call BREAKPOINT PORT MESSAGE...: gdb's backtrace of where this session stops, as an operator would get it.
aim_at_call() {
	gdb -q -batch -p "$PID" -ex "break $1" -ex 'shell echo set >breakpoint' -ex continue -ex backtrace -ex detach \
		>crash.txt 2>&1 3>&- &
	local debugger=$!
	await set breakpoint
	inside python3 "$SERVICE/talk.py" "${@:2}"
	wait "$debugger"
	printf '%s\n' '[targets]' 'report = crash.txt' '[campaign]' 'seeds = session.pcap' 'time = 90s' \
		'[service]' "pid = $PID" "address = tcp://127.0.0.1:$2" >config.ini
}

# Three campaigns from a capture that does not get there, and one that is killed.
reach_from_capture() {
	inside ebfuzz replay config.ini session.pcap --json | jq -e '.targets[0].best_state_score < 1'
	local trial times=()
	for trial in 1 2 3; do
		rm -rf out
		begin run --set "campaign.random_seed=$trial"
		until jq -e '.targets[0].best_state_score == 1' out/result.json >/dev/null 2>&1 || ! kill -0 "$EBFUZZ"; do
			sleep 0.1
		done
		times+=("$(since "$STARTED")")
		end || true
	done
	say "$1: $(jq -r '.targets[0].best_state_score' out/result.json) of the stack within ${times[*]} s"
	holds "$(printf '%s\n' "${times[@]}" | sort -n | sed -n 2p) < 60"
	rm -rf out
	begin run
	await . out/result.json
	kill -KILL "$EBFUZZ"
	wait "$EBFUZZ" || true
	code_is_untouched "$PID"
}

@test "stripped memcached, in libevent's threads: incrementing a stored value is reached from set and get" {
	serve "$DAEMONS/usr/bin/memcached" -u nobody -l 127.0.0.1 -t 2 -m 16
	capture session.pcap 11211 'set visits 0 0 2\r\n41\r\n' 'get visits\r\n'
	# shellcheck disable=SC2016
	aim_at_call 'strtoull if $_streq((char *)$rdi, "77\r\n")' 11211 'set other 0 0 2\r\n77\r\n' 'incr other 1\r\n'
	reach_from_capture memcached
	[[ $(ask 11211 'version\r\n') == VERSION* ]]
}

@test "lighttpd: the parsing of an IPv6 host is reached from a plain GET" {
	echo hello >empty/index.html
	printf '%s\n' "server.document-root = \"$PWD/empty\"" 'server.port = 8080' 'server.bind = "127.0.0.1"' \
		'server.username = "nobody"' >lighttpd.conf
	serve "$DAEMONS/usr/sbin/lighttpd" -D -f lighttpd.conf -m "$DAEMONS/usr/lib/lighttpd"
	capture session.pcap 8080 'GET /index.html HTTP/1.1\r\nHost: localhost:8080\r\nUser-Agent: curl/7.88.1\r\nAccept: */*\r\n\r\n'
	aim_at_call inet_pton 8080 'GET / HTTP/1.1\r\nHost: [::1]\r\n\r\n'
	reach_from_capture lighttpd
	[[ $(ask 8080 'GET /index.html HTTP/1.0\r\n\r\n') == *'200 OK'* ]]
}

@test "mosquitto: unsubscribing is reached from connecting and publishing" {
	local connect='\x10\x12\x00\x04MQTT\x04\x02\x00\x3c\x00\x06sensor'
	printf '%s\n' 'listener 1883 127.0.0.1' 'allow_anonymous true' 'user nobody' 'log_dest none' >mosquitto.conf
	serve "$DAEMONS/usr/sbin/mosquitto" -c mosquitto.conf
	capture session.pcap 1883 "$connect" '\x30\x0f\x00\x09home/temp21.5' '\xe0\x00'
	# shellcheck disable=SC2016
	aim_at_call 'strdup if $_streq((char *)$rdi, "x/y")' 1883 "$connect" '\xa2\x07\x00\x01\x00\x03x/y'
	reach_from_capture mosquitto
	[ -n "$(ask 1883 "$connect" | tr -d '\0')" ]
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
