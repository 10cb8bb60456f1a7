# Jobs, shards, merging, and AFL++ in the same folder.
load common
load campaign
load doors

has_ended() {
	! kill -0 "$1" || grep -q '^State:.Z' "/proc/$1/status"
}

@test "two jobs give one result, and both stop when the targets are done" {
	need_root
	doors first second
	run -0 --separate-stderr ebfuzz run --json config.ini --set campaign.jobs=2 --set campaign.time=1h
	[ "$(jq -s length <<<"$output")" = 1 ]
	expect out/result.json '.targets[].verdict' 'reproduced reproduced'
	expect out/result.json .executions "$(jq -s 'map(.executions) | add' out/{default,job2}/result.json)"
	expect out/result.json .executions "$(jq .executions <<<"$output")"
	expect out/findings.sarif '.runs[].results[].properties.verdict' 'reproduced reproduced'
	has_ended "$(awk '/^fuzzer_pid/ { print $3 }' out/job2/fuzzer_stats)"
}

@test "no job outlives a SIGKILL of ebfuzz, under sudo too" {
	need_root
	doors locked
	chmod a+rwx . && chmod a+rx .. ../.. ../../..
	SUDO_UID=65534 SUDO_GID=65534 XDG_CACHE_HOME=$PWD/cache start --set campaign.jobs=2
	eventually test -e out/job2/fuzzer_stats
	stop KILL
	eventually has_ended "$(awk '/^fuzzer_pid/ { print $3 }' out/job2/fuzzer_stats)"
}

@test "shards split the targets over a shared folder, and merge joins them" {
	need_root
	doors first second
	run -0 ebfuzz run config.ini --set campaign.shard=1/2
	run -0 ebfuzz merge out --output merged
	[[ $output == *"only 1 of 2 shards"* ]]
	run -0 ebfuzz run config.ini --set campaign.shard=2/2
	expect out/shard1of2-job1/result.json '.targets | length' 1
	expect out/shard2of2-job1/result.json '.targets | length' 1
	ls out/shard2of2-job1/queue/*,sync:shard1of2-job1,src:*

	run -0 ebfuzz merge out out/ --output merged
	expect merged/result.json '.targets[].verdict' 'reproduced reproduced'
	expect merged/result.json .executions "$(jq .executions out/result.json)"
	expect merged/findings.sarif '.runs[].results[].properties.verdict' 'reproduced reproduced'
	[ -s merged/report.html ]
	rm -r out
	run ! sh -c "$(grep '^    cd ' merged/reproducers/second-????.txt)"
	[[ $output == *heap-buffer-overflow* ]]
}

@test "merge takes each target's best verdict, in the SARIF too" {
	cp -r "$DATA/output-1" one
	cp -r "$DATA/output-1" other
	jq '.targets[] += {verdict: "reached", input: null, seconds: null, hits: 5}' one/default/result.json \
		>other/default/result.json
	run -0 ebfuzz merge other one --output merged
	expect merged/result.json '.targets[] | .function, .verdict' 'first reproduced locked reached'
	expect merged/result.json '.targets[1].hits' 5
	expect merged/findings.sarif '.runs[].results[].properties.verdict' 'reproduced reached'
	cmp {one,merged}/reproducers/first-????
	run -0 ebfuzz merge other --output merged
	[ -z "$(ls merged/reproducers)" ]
	cmp one/reproducers/first-???? merged/old-reproducers/first-????.????????
}

@test "merge copies nothing from outside an output folder" {
	cp -r "$DATA/output-1" out
	echo private >secret
	ln -sf "$PWD/secret" out/reproducers/first-abee.txt
	ebfuzz merge out --output merged
	run ! grep -r private merged
	ln -sf "$PWD/secret" out/reproducers/first-abee
	run -2 ebfuzz merge out --output merged
	[[ $output == *"links out of its output folder"* ]]
}

@test "merge says what is wrong with its arguments" {
	cp -r "$DATA/output-1" out
	run -2 ebfuzz merge out
	[[ $output == *"--output DIR"* ]]
	run -2 ebfuzz merge out/default --output merged
	[[ $output == *"the folder of one job"* ]]
	run -2 ebfuzz merge nowhere --output merged
	[[ $output == *"there is no result.json in nowhere"* ]]
	run -2 ebfuzz merge "$DATA/output-1" --output out
	[[ $output == *"holds a campaign"* ]]
	jq '.targets[0].input = "../elsewhere"' out/result.json >out/default/result.json
	run -2 ebfuzz merge out --output merged
	[[ $output == *"is not a result of ebfuzz"* ]]
}

# Only AFL++ has the password in its dictionary, and only ebfuzz solves comparisons.
@test "AFL++ and ebfuzz each import what the other found, and AFL++'s tools read the folder" {
	command -v gnuplot >/dev/null || skip "afl-plot needs gnuplot"
	need_root
	command -v afl-clang-fast >/dev/null || skip "needs AFL++"
	doors locked
	AFL_QUIET=1 afl-clang-fast -O1 "$PROGRAMS/$DOORS" -o for-afl
	mkdir seeds && printf 'some text to begin with' >seeds/text
	echo '"opensesame"' >password.dict
	start --set campaign.seeds=seeds --set campaign.keep_going=on
	eventually grep -rq ^SECOND out/default/queue
	AFL_IMPORT_FIRST=1 AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
		afl-fuzz -M afl -V 60 -i seeds -o out -x password.dict -- ./for-afl >afl.log 3>&- &
	# shellcheck disable=SC2034 # teardown ends it
	peer=$!
	eventually test -s out/afl/fuzzer_stats
	eventually jq -e '.targets[0].verdict == "reproduced"' out/result.json
	run -0 --separate-stderr env TERM=xterm afl-whatsup out
	[[ $output == *"Fuzzers alive : 2"* && $output == *">>> program "* ]]
	stop TERM
	grep -q ^opensesame out/default/queue/*,sync:afl,*
	grep -q ^SECOND out/afl/queue/*,sync:default,*
	afl-plot out/default plots
	[ -s plots/exec_speed.png ]
}
