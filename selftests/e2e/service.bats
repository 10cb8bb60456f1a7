#!/usr/bin/env bats
# Services that were built by gcc, each in a network namespace that its test makes.
load common
load doors
load service
load backtraces

setup_file() {
	BIN=$BATS_FILE_TMPDIR
	gcc -O2 -g -pthread "$SERVICE/server.c" "$SERVICE/commands.c" -o "$BIN/server"
	gcc -O2 -g -w "$SERVICE/once.c" "$SERVICE/commands.c" -o "$BIN/once"
	gcc -O2 -g -pthread "$SERVICE/server.c" "$SERVICE/session.c" -o "$BIN/session"
	gcc -O2 -g -pthread "$SERVICE/server.c" "$SERVICE/throws.cc" -lstdc++ -o "$BIN/thrower"
	chmod -R a+rX "$BATS_RUN_TMPDIR"
	export BIN
}

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" && cp "$BIN/server" . && chmod a+rwx . .. && open_network
	mkdir seeds && echo 'hello, service' >seeds/hello
}

teardown() {
	[ -z "${NETWORK:-}" ] || close_network
}

throwing_report() {
	printf '#%s  0x0000555555555200 in %s () at throws.cc:%s\n' 0 reject "$(line_of '// throw' throws.cc)" \
		1 check "$(line_of '// check' throws.cc)" 2 handle "$(line_of '// handle' throws.cc)"
}

listens() {
	inside ss -Hlntux | grep -q "$1 "
}

is_closed() {
	! listens "$1"
}

# serve_in_container ARGUMENT...: the binary and what it writes in box/ are not to be seen from outside.
serve_in_container() {
	nsenter --net --target "$NETWORK" unshare --mount --pid --fork --mount-proc sh -c \
		'mount -t tmpfs none box && cp server box && ln -s "$PWD/box/link" box/to-link && exec box/server "$@"' - "$@" 3>&- &
	local parent=$!
	disown
	eventually listens "$3"
	read -r PID _ <"/proc/$parent/task/$parent/children" || true
}

# fuzz_until_seed_hangs OPTION...
fuzz_until_seed_hangs() {
	rm -f run.log
	nsenter --net --target "$NETWORK" ebfuzz run config.ini --set campaign.time=1m --set program.timeout=1s "$@" \
		2>run.log 3>&- &
	local fuzzer=$!
	await 'leaving out.*spin' run.log
	kill -INT "$fuzzer"
	wait "$fuzzer" || [ $? = 1 ]
}

@test "an attached event loop is crashed, restarted, and left running" {
	serve ./server loop tcp 7000
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000' 'restart = ./server loop tcp 7000'
	run -0 inside ebfuzz run config.ini
	[[ $output == *"process $PID"*"may be damaged"* ]]
	[ "$(verdict)" = reproduced ]
	[ "$(wc -c <out/"$(jq -r '.targets[0].input' out/result.json)")" = 10 ]
	[ "$(ask 7000 hello)" = ok ]
}

@test "a service of each shape is started and crashed, over each transport" {
	local shape transport where
	while read -r shape transport where; do
		configure store "start = ./server $shape $transport ${where##*[:/]}" "address = $transport://$where"
		rm -rf out
		run -0 inside ebfuzz run config.ini
		[ "$(verdict)" = reproduced ]
	done <<-END
		pool tcp 127.0.0.1:7000
		prefork tcp 127.0.0.1:7000
		fork unix socket
		loop udp 127.0.0.1:7000
	END
}

@test "IPv6, IPv4 into an IPv6 socket, and an abstract socket are fuzzed, and their reproducers' commands work" {
	local transport where address
	echo 'STORE 1234' >seeds/store
	while read -r transport where address; do
		serve ./server loop "$transport" "$where"
		configure store "pid = $PID" "address = $address" "restart = ./server loop $transport $where"
		rm -rf out
		run -0 inside ebfuzz run config.ini
		[ "$(verdict)" = reproduced ]
		listens "$where"
		inside sh -c "$(grep python3 out/reproducers/*.txt)" || true
		eventually is_closed "$where"
	done <<-END
		tcp6 7000 tcp://[::1]:7000
		udp6 7001 udp://[::1]:7001
		tcp6 7002 tcp://127.0.0.1:7002
		unix @app unix://@app
	END
}

@test "a service in a container is fuzzed from outside, through its own files, network and process ids" {
	local transport where address
	mkdir box && echo 'STORE 1234' >seeds/store
	while read -r transport where address; do
		serve_in_container fork "$transport" "$where"
		configure store "pid = $PID" "address = $address"
		rm -rf out
		run -0 ebfuzz run config.ini
		[ "$(verdict)" = reproduced ]
		code_is_untouched "$PID"
	done <<-END
		tcp 7000 tcp://127.0.0.1:7000
		unix $PWD/box/socket unix://$PWD/box/socket
		unix box/link unix://$PWD/box/to-link
	END
}

@test "a service whose binary was replaced on disk is fuzzed as it runs" {
	serve ./server fork tcp 7000
	rm server && cp "$BIN/thrower" server
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	run -0 inside ebfuzz run config.ini
	[[ $output == *"process $PID ($PWD/server"* ]]
	[ "$(verdict)" = reproduced ]
}

@test "a restart that brings up another build than the one that was attached to says so" {
	printf 'STORE \x02\xb0\xad\x1b' >seeds/crash
	serve ./server loop tcp 7000
	rm server && cp "$BIN/thrower" server
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000' 'restart = ./server loop tcp 7000'
	run inside ebfuzz run config.ini --set campaign.time=3s
	[[ $output == *"another build"* ]]
	[ "$(verdict)" = unverified ]
	[ "$(ask 7000 hello)" = ok ]
}

@test "a request that only the probes make slow does not take the service for stuck" {
	serve "$BIN/thrower" loop tcp 7000
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	throwing_report >crash.txt
	echo 'count up and down' >seeds/count
	nsenter --net --target "$NETWORK" ebfuzz run config.ini --set campaign.time=1m 3>&- &
	local fuzzer=$!
	eventually jq -e '.executions > 100' out/result.json
	kill -INT "$fuzzer"
	wait "$fuzzer" || [ $? = 1 ]
}

@test "a forking service needs no restart, and the reproducer's command crashes it without ebfuzz" {
	serve ./server fork tcp 7000
	echo "$PID" >pid
	configure store 'pidfile = pid' 'address = tcp://127.0.0.1:7000' 'kill = workers' 'split = \r\n'
	run -0 inside ebfuzz run config.ini
	[ "$(verdict)" = reproduced ]
	watch
	inside sh -c "$(grep python3 out/reproducers/*.txt)" || true
	await matches trace.log
	stop_watching
	jq -e '.crashes[0] | .signal == 11 and (.matches | length) == 1 and (.report | test("in store"))' trace.json
	kill -0 "$PID"
}

@test "a worker that hangs is ended only with kill = workers, and another client's never" {
	serve "$BIN/thrower" fork tcp 7000
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	throwing_report >crash.txt
	echo 'spin until the end' >seeds/spin
	ask 7000 'spin until the end\n' 2>/dev/null 3>&- &
	until [ -n "$(<"/proc/$PID/task/$PID/children")" ]; do sleep 0.01; done
	local others
	others=$(<"/proc/$PID/task/$PID/children")
	fuzz_until_seed_hangs --set service.kill=workers
	eventually grep -qx "$others" "/proc/$PID/task/$PID/children"
	fuzz_until_seed_hangs --set campaign.output=never
	[ "$(wc -w <"/proc/$PID/task/$PID/children")" -gt 1 ]
}

@test "with no way to a fresh service, a matching crash is unverified" {
	printf 'STORE \x02\xb0\xad\x1b' >seeds/crash
	serve ./server loop unix socket
	configure store "pid = $PID" 'address = unix://socket'
	run -0 inside ebfuzz run config.ini
	[ "$(verdict)" = unverified ]
}

@test "a crash that needs an earlier connection is saved with that one alone" {
	printf 'ARM!' >seeds/a && printf 'other' >seeds/b && printf 'FIRE' >seeds/longest-of-all-comes-last
	printf '%32s' '' >>seeds/longest-of-all-comes-last
	configure fire 'start = ./server loop tcp 7000' 'address = tcp://127.0.0.1:7000'
	run -0 inside ebfuzz run config.ini
	[ "$(verdict)" = reproduced ]
	[ "$(tr '\n' '|' <out/"$(jq -r '.targets[0].input' out/result.json)" | tr -d ' ')" = 'ARM!|---ebfuzz:nextconnection---|FIRE' ]
}

@test "an address that is another process's, or not this machine's, is refused" {
	serve ./server loop tcp 7001
	serve ./server loop tcp 7000
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7001'
	run -2 inside ebfuzz run config.ini
	[[ $output == *"step 1 of 3, listening: neither the service nor a child"* ]]
	# The namespace has only loopback, and no route.
	run -2 inside ebfuzz run config.ini --set service.address=tcp://192.0.2.1:7000
	[[ $output == *"not an address of this machine"* ]]
	[ "$(inside awk '/^Tcp: [0-9]/ { print $6 }' /proc/net/snmp)" = 0 ]
}

@test "one of several pre-forked workers is refused, with the process to attach to instead" {
	serve ./server prefork tcp 7000
	local children=/proc/$PID/task/$PID/children
	eventually grep -q '[0-9] [0-9]' "$children"
	configure store "pid = $(cut -d' ' -f1 "$children")" 'address = tcp://127.0.0.1:7000'
	run -2 inside ebfuzz run config.ini
	[[ $output == *"attach to their parent, $PID"* ]]
	[ "$(inside awk '/^Tcp: [0-9]/ { print $6 }' /proc/net/snmp)" = 0 ]
}

@test "other clients' requests are no feedback" {
	serve ./server loop tcp 7000
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	ask 7000 'STORE 1234' 100000000 2>/dev/null 3>&- &
	until inside ss -Htn state established | grep -q .; do sleep 0.01; done
	for _ in {1..200}; do echo "$RANDOM" >"seeds/$RANDOM"; done
	run -1 inside ebfuzz replay config.ini seeds --json
	[[ $output == *'"verdict": "not-reached"'* && $output == *'"best_state_score": 0.3'* ]]
}

@test "trace counts each step of the attached process, and of no other" {
	serve ./server loop tcp 7001
	serve ./server loop tcp 7000
	configure store "pid = $PID"
	echo "#3  0x0000555555555500 in serve () at server.c:$(line_of 'handle(job' server.c | tail -1)
#4  0x0000555555555600 in run_loop () at server.c:$(line_of '!serve(' server.c)
#5  0x0000555555555700 in main () at server.c:$(line_of '^		run_loop(' server.c)" >>crash.txt
	watch
	ask 7000 hello 3 && ask 7000 'STORE 1234' 2 && ask 7001 'STORE 1234' 7
	stop_watching
	[ "$(jq -c '[.targets[0].states[0].steps[-4:][].count]' trace.json)" = '[5,5,2,0]' ]
}

@test "SIGKILL in the middle of a campaign leaves the service answering, with its code as it was" {
	serve "$BIN/thrower" pool tcp 7000
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	nsenter --net --target "$NETWORK" ebfuzz run config.ini --set targets.report= \
		--set "targets.line=throws.cc:$(line_of '// throw' throws.cc)" 3>&- &
	local fuzzer=$!
	await . out/result.json
	run ! code_is_untouched "$PID"
	kill -KILL "$fuzzer"
	wait "$fuzzer" || true
	[ "$(ask 7000 hello)" = ok ]
	code_is_untouched "$PID"
}

@test "a C++ service that throws through the traced frames is unharmed" {
	serve "$BIN/thrower" loop tcp 7000
	configure store "pid = $PID"
	throwing_report >crash.txt
	watch
	[ "$(ask 7000 T 50)" = ok ]
	stop_watching
	jq -e '.targets[0].states[0].steps[-1].count >= 50 and .crashes == []' trace.json
	code_is_untouched "$PID"
}

@test "a program that another ebfuzz is probing is decoded as it is on disk" {
	serve ./server loop tcp 7000
	configure store "pid = $PID"
	XDG_CACHE_HOME=$PWD/one ebfuzz plan config.ini --json >alone.json
	watch
	XDG_CACHE_HOME=$PWD/other ebfuzz plan config.ini --json >probed.json
	stop_watching
	cmp alone.json probed.json
}

@test "a C++ service that throws is unharmed when uretprobes are asked for" {
	serve "$BIN/thrower" loop tcp 7000
	configure store "pid = $PID" '[program]' 'uretprobes = on'
	throwing_report >crash.txt
	run -0 ebfuzz plan config.ini
	[[ $output == *"no uretprobe, as"* && $output != *"with a uretprobe"* ]]
	watch
	[ "$(ask 7000 T 50)" = ok ]
	stop_watching
	code_is_untouched "$PID"
}

@test "an attached service gets uretprobes only when asked, and answers after SIGKILL with them" {
	gcc -O0 -g -pthread "$SERVICE/server.c" "$SERVICE/commands.c" -o server
	serve ./server loop tcp 7000
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	run -1 inside ebfuzz replay config.ini seeds --json
	[[ $output == *'"uretprobes": 0'* ]]
	run -1 inside ebfuzz replay config.ini seeds --json --set program.uretprobes=on
	[[ $output == *'"uretprobes": '[12]* ]]
	echo $'[program]\nuretprobes = on' >>config.ini
	watch
	[ "$(ask 7000 'STORE 1234' 20)" = ok ]
	kill -KILL "$WATCHER"
	wait "$WATCHER" || true
	[ "$(ask 7000 'STORE 1234')" = ok ]
	code_is_untouched "$PID"
}

@test "only with kill = lost is a worker ended at a dead end, and never another client's or the service" {
	serve "$BIN/once"
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	run -1 inside ebfuzz replay config.ini seeds --json --set service.kill=workers
	[[ $output == *'"terminated_early": 0'* ]]
	while [ ! -e enough ]; do ask 7000 hello; done >answers 3>&- &
	local other=$!
	run -0 inside ebfuzz run config.ini --set service.kill=lost
	touch enough && wait "$other"
	[ "$(sort -u answers)" = goodbye ]
	jq -e '.terminated_early > 0 and .targets[0].verdict == "reproduced"' out/result.json
	[ "$(ask 7000 hello)" = goodbye ]
}

@test "the workers of a service that ebfuzz started are ended at dead ends" {
	cp "$BIN/once" .
	configure store 'start = ./once' 'address = tcp://127.0.0.1:7000'
	run -0 inside ebfuzz run config.ini
	jq -e '.terminated_early > 0 and .targets[0].verdict == "reproduced"' out/result.json
}

@test "a captured session gives the framing and the id, and its messages are put into the order of the bug" {
	serve "$BIN/session" fork tcp 7000
	capture session.pcap 7000 'H\0\2hi' 'O\0\x10ID' 'W\0\x14IDdata' 'C\0\x10ID'
	SOURCE=session.c configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	run -0 inside ebfuzz run config.ini --set campaign.seeds=session.pcap
	[[ $output == *"'framing = length:1:2:be'"* ]]
	[ "$(verdict)" = reproduced ]
	grep -q '{{answer ' out/"$(jq -r '.targets[0].input' out/result.json)"
	watch
	inside sh -c "$(grep python3 out/reproducers/*.txt)" || true
	await matches trace.log
	stop_watching
}

@test "a stack is followed through a library that calls back, and a library that holds the site needs no listing" {
	mkdir -p usr/lib
	gcc -O2 -g -shared -fPIC "$SERVICE/commands.c" -o usr/lib/libcommands.so
	gcc -O2 -g -pthread "$SERVICE/server.c" -Lusr/lib -lcommands -Wl,-rpath,"$PWD/usr/lib" -o server
	serve ./server fork tcp 7000
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7000'
	run -0 inside ebfuzz run config.ini
	[ "$(verdict)" = reproduced ]

	gcc -O2 -s -shared -fPIC "$SERVICE/event_loop.c" -o usr/lib/libloop.so
	gcc -O2 -g -w "$SERVICE/called_back.c" "$SERVICE/commands.c" -Lusr/lib -lloop -Wl,-rpath,"$PWD/usr/lib" -o looping
	serve ./looping
	configure store "pid = $PID" 'address = tcp://127.0.0.1:7001'
	cat >>crash.txt <<-END
		#3  0x0000555555555500 in on_client () at called_back.c:$(line_of '^	handle(' called_back.c)
		#4  0x00007ffff7fc3120 in ?? () from /usr/lib/libloop.so
		#5  0x00007ffff7fc3170 in loop_run () from /usr/lib/libloop.so
		#6  0x0000555555555600 in main () at called_back.c:$(line_of '^	loop_run(' called_back.c)
	END
	watch
	ask 7001 'STORE 1234'
	stop_watching
	[ "$(jq -c '[.targets[0].states[0].steps[].count]' trace.json)" = '[0,1,1,1,0]' ]
}
