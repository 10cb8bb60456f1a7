#!/usr/bin/env bats
load common

@test "the benchmark's judge and table pass their own tests" {
	cd "$TOP"
	python3 -B -m unittest selftests.bench.test_bench
}

@test "the benchmark names an unknown case and a missing build" {
	cd "$TOP"
	export BENCH_DIR=$BATS_TEST_TMPDIR
	run -2 python3 -B -m selftests.bench run --cases nothing
	[[ $output == *"no case starts with 'nothing'"* ]]
	run -2 python3 -B -m selftests.bench run
	[[ $output == *'run the build step first'* ]]
}
