# The same command goes on from its output folder.
load common
load campaign
load doors

@test "counts, time and verdicts go on, and the time is a new budget" {
	need_root
	doors first locked
	start
	eventually jq -e '.targets | any(.verdict == "reproduced")' out/result.json
	stop TERM
	cp out/result.json before.json
	run -0 ebfuzz run config.ini --set campaign.time=1s
	[[ $output == *"resuming the campaign"* ]]
	jq -e --slurpfile before before.json '$before[0] as $b | .executions > $b.executions and .seconds >= $b.seconds + 1
		and [.targets[] | [.id, .verdict, .seconds, .input]] == [$b.targets[] | [.id, .verdict, .seconds, .input]]
		and ([.targets[].hits] | add) >= ([$b.targets[].hits] | add)' out/result.json
	[ -z "$(md5sum out/default/queue/* | cut -c-32 | sort | uniq -d)" ]
}

@test "of an earlier queue, only the seeds get the turns of seeds" {
	need_root
	doors locked
	for name in src:000000,time:5 time:0,orig:sample; do
		mkdir "$name" && printf hello >"$name/id:000001,$name"
		run -1 ebfuzz run config.ini --set campaign.time=2s --set "campaign.seeds=$name" --set "campaign.output=out-${name::3}"
	done
	expect out-src/result.json '.schedulers[] | select(.name == "samples") | .executions' 0
	expect out-tim/result.json '.schedulers[] | select(.name == "samples") | .executions > 0' true
}

@test "a paused target stays paused" {
	need_root
	doors locked
	run -1 ebfuzz run config.ini --set campaign.time=1s --set campaign.interval=100ms
	jq -c '.targets[] += {paused: true, skips: 40, next_skips: 41}' out/default/state.json >state.json
	mv state.json out/default
	run -1 ebfuzz run config.ini --set campaign.time=1s --set campaign.interval=1h
	expect out/default/state.json '.targets[] | .paused, .skips, .next_skips' 'true 40 41'
}

@test "killed at 20 random moments, a campaign loses no input and its result always parses" {
	need_root
	doors first second locked
	RANDOM=7
	start
	eventually test -e out/result.json
	for _ in $(seq 20); do
		sleep "0.$(printf %03d $((RANDOM % 600)))"
		stop KILL
		jq -e '.format == 1' out/result.json
		jq -r '.targets[].input // empty' out/result.json | (cd out && xargs -r ls)
		[ ! -s saved ] || md5sum --quiet -c saved
		find out -name 'id:*' -exec md5sum {} + >saved
		start
	done
	eventually jq -e '[.targets[] | select(.verdict == "reproduced")] | length == 2' out/result.json
	stop TERM
	md5sum --quiet -c saved
	expect_no_gaps out/default/queue
	run ! grep error log
}

@test "after a fix the old reproducer is set aside, and a way around a half fix is found" {
	need_root
	doors first
	mkdir seeds && printf 'FIRST\x18' >seeds/crash && printf hello >seeds/other
	run -0 ebfuzz run config.ini --set campaign.seeds=seeds
	cp out/reproducers/first-???? original

	build $DOORS -fsanitize=address -DLIMIT=16
	run -1 ebfuzz run config.ini --set campaign.time=1s
	[[ $output == *"worked out anew"* && $output == *"old-reproducers/first-"*"does not crash this build"* ]]
	expect out/result.json '.targets[] | .verdict, .input' 'reached null'
	[ -z "$(ls out/reproducers)" ]
	cmp original out/old-reproducers/first-????.????????

	build $DOORS -fsanitize=address -DLIMIT=17
	run -0 ebfuzz run config.ini
	printf 'FIRST\x10' | cmp - out/reproducers/first-????
	cmp original out/old-reproducers/first-????.????????
}

@test "two campaigns cannot take one job folder" {
	need_root
	doors locked
	start
	eventually test -e out/result.json
	run -2 ebfuzz run config.ini
	[[ $output == *"another campaign is using"* ]]
}

@test "a folder of format 1 is merged and resumed" {
	cp -r "$DATA/output-1" out
	run -0 ebfuzz merge out --output merged
	expect merged/result.json '[.targets[].verdict] | sort[]' 'not-reached reproduced'
	need_root
	doors first
	run -0 ebfuzz run config.ini
	expect_no_gaps out/default/queue
	for input in "$DATA"/output-1/default/queue/*; do
		cmp "$input" "out/default/queue/${input##*/}"
	done
}

@test "a folder or a state of a later format is refused, and left as it is" {
	need_root
	doors first
	run -0 ebfuzz run config.ini
	echo '{"format": 99}' >out/default/state.json
	run -2 ebfuzz run config.ini
	[[ $output == *"state.json has format 99, from a later ebfuzz"* ]]
	echo '{"format": 98}' >out/result.json
	run -2 ebfuzz run config.ini
	[[ $output == *"result.json has format 98, from a later ebfuzz"* ]]
	expect out/result.json .format 98
}
