# Each limit of docs/limits.md. Every command runs under a cap on memory and on processor time.
load common

setup_file() {
	ebfuzz-cc -O1 "$PROGRAMS/gate.c" -o "$BATS_FILE_TMPDIR/gate"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf '[program]\ncommand = %s\n' "$BATS_FILE_TMPDIR/gate" >config.ini
}

# 512 MB of data, and 20 seconds of the processor. The 120 seconds are only a deadline.
capped() {
	timeout 120 prlimit --data=$((512 << 20)) --cpu=20 ebfuzz "$@"
}

# refused WORDS ARGUMENT...
refused() {
	run -2 capped "${@:2}"
	[[ $output == *"$1"* ]]
}

# repeat COUNT TEXT
repeat() {
	python3 -c 'import sys; sys.stdout.write(sys.argv[2] * int(sys.argv[1]))' "$@"
}

# refused_as KEY=VALUE WORDS, by a campaign.
refused_as() {
	refused "$2" run config.ini --set targets.line=gate.c:10 --set "campaign.$1"
}

@test "a file over its limit is refused unread" {
	truncate -s 3G huge
	refused 'limit of 1.0' states huge
	refused 'limit of 512' findings huge
	refused 'limit of 4' plan huge
	refused 'limit of 64' plan config.ini --set targets.diff=huge
	mkdir out
	mv huge out/result.json
	refused 'limit of 1' merge out --output merged
}

@test "a device, a stream without end and a pipe without a writer are refused" {
	refused 'is a device' states /dev/zero
	refused 'is a device' findings /dev/urandom
	refused 'is a device' plan /dev/zero
	refused 'limit of 4' plan <(yes)
	refused 'limit of 64' plan config.ini --set targets.diff=- </dev/zero
	mkfifo pipe
	refused 'nothing has opened' states pipe
}

@test "a named pipe is read even if its writer is slow" {
	mkfifo pipe
	{ sleep 3.5 && echo a.c:1; } 1<>pipe 3>&- &
	run -0 capped findings pipe
	[[ $output == a.c:1* ]]
}

@test "a report is found in a log of 100 MB, and after a line of 100 MB" {
	local report=$DATA/crash/asan-clang19-use-after-free.txt

	ebfuzz states "$report" >expected
	repeat 2000000 $'12:00:00 worker 7 handled a request in 12 ms: 0x12\n' | cat - "$report" | capped states - | diff - expected
	repeat 10000000 0123456789 | cat - <(echo) "$report" | capped states - | diff - expected
}

@test "only different reports count towards their limit" {
	seq 10100 | sed 's/.*/a.c:&:1: runtime error: x/' >log
	refused 'limit of 10000 different reports' states log
	repeat 10100 $'a.c:1:1: runtime error: x\n' >log
	run -0 capped states log
	[ "$(grep -c a.c:1 <<<"$output")" = 1 ]
}

@test "a stack keeps its innermost 256 frames" {
	seq 0 5000 | sed 's/.*/#& 0x1 in f& a.c:1/' >log
	run -0 capped states --json log
	[[ $output == *'"f255"'* && $output != *'"f256"'* ]]
}

@test "deep nesting, too many values and XML entities are refused" {
	repeat 100000 '[{"a":' >deep.json
	refused 'limit of 256 levels' findings deep.json
	{ echo '<results>' && repeat 100000 '<a>'; } >deep.xml
	refused 'limit of 256 levels' findings deep.xml
	{ printf '[' && repeat 10000001 '{},'; } >wide.json
	refused 'limit of 20000000 values' findings wide.json
	{ echo '<results>' && repeat 3000001 '<a/>'; } >wide.xml
	refused 'limit of 3000000 elements' findings wide.xml
	echo '<?xml version="1.0"?><!DOCTYPE results [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><results>&b;</results>' >bomb.xml
	refused 'declares XML entities' findings bomb.xml
}

@test "too many findings, tools and targets are refused" {
	{ printf '+++ a.c\n@@ -0,0 +1,600000 @@\n' && repeat 600000 $'+a\n'; } >big.diff
	refused 'limit of 500000 findings' plan config.ini --set targets.diff=big.diff
	{ printf '+++ a.c\n@@ -0,0 +1,100001 @@\n' && repeat 100001 $'+a\n'; } >big.diff
	refused 'limit of 100000 targets' plan config.ini --set targets.diff=big.diff
	jq -n '{runs: [range(101) | {tool: {driver: {name: "t\(.)"}}, results: []}]}' >tools.sarif
	refused 'limit of 100 tools' findings tools.sarif
}

@test "SARIF whose results all share one huge rule is read in little memory" {
	jq -n '("x" * 1000000) as $huge | {runs: [{
		tool: {driver: {name: "t", rules: [{id: "r", messageStrings: {m: {text: $huge}}, properties: {tags: [$huge]}}]}},
		results: [range(2000) | {ruleId: "r", message: {id: "m"},
			locations: [{physicalLocation: {artifactLocation: {uri: "a.c"}, region: {startLine: (. + 1)}}}]}]}]}' >shared.sarif
	[ "$(capped findings shared.sarif | grep -c '^a.c:')" = 2000 ]
}

@test "a config with too many lines or names, or too long a line, is refused" {
	{ cat config.ini && repeat 20000 $'env = A=1\n'; } >long.ini
	refused 'limit of 20000 lines' plan long.ini
	{ cat config.ini && printf 'env = A=' && repeat 200000 a; } >wide.ini
	refused 'limit of 128 KiB' plan wide.ini
	refused 'limit of 100 names' plan config.ini --set "targets.scan=$(seq -s, 200)"
}

@test "dictionaries, seeds and their zip files past a limit are refused" {
	need_root
	truncate -s 100M huge
	refused_as dictionary=huge 'limit of 16'
	repeat 500001 $'"a"\n' >many.dict
	refused_as dictionary=many.dict 'limit of 500000 entries'
	repeat 40000 a >wide.dict
	refused_as dictionary=wide.dict 'limit of 32768 bytes'
	refused_as seeds=huge 'MB for an input'
	refused_as seeds=/dev/zero 'is a device'
	mkdir loop
	ln -s . loop/again
	refused_as seeds=loop 'more than 16 folders deep'
	# Its directory claims a megabyte for each member, as a bomb's does.
	python3 - <<-'END'
		import zipfile
		with zipfile.ZipFile("bomb_seed_corpus.zip", "w") as archive:
		    for number in range(9000):
		        archive.writestr(str(number), "")
		        archive.getinfo(str(number)).file_size = 1 << 20
	END
	refused_as seeds=bomb_seed_corpus.zip 'limit of 8 GiB'
}

@test "a site table of an unknown format is refused" {
	python3 -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().replace(b"ebfz\1", b"ebfz\7"))' \
		<"$BATS_FILE_TMPDIR/gate" >later
	chmod +x later
	refused 'site table has format 7' plan config.ini --set program.command=./later --set targets.line=gate.c:10
}

@test "damaged bitcode never crashes ebfuzz" {
	python3 - "$BATS_FILE_TMPDIR/gate" <<-'END'
		import pathlib, random, struct, sys
		program = pathlib.Path(sys.argv[1]).read_bytes()
		header = program.index(b"ebfz\1")
		command_size, bitcode_size = struct.unpack_from("II", program, header + 8)
		random.seed(1)
		for number in range(60):
		    copy = bytearray(program)
		    copy[header + 16 + command_size + random.randrange(bitcode_size)] ^= 1 << random.randrange(8)
		    pathlib.Path(f"damaged-{number}").write_bytes(copy)
	END
	chmod +x damaged-*
	for program in damaged-*; do
		# They have one build id, and so would share a cached graph.
		XDG_CACHE_HOME=$PWD/$program.cache capped plan config.ini --set "program.command=./$program" \
			--set targets.line=gate.c:10 2>>errors || [ $? = 2 ]
	done
	grep 'cannot read the bitcode' errors
}

@test "a cached graph that is damaged is built anew" {
	export XDG_CACHE_HOME=$PWD/cache
	capped plan config.ini --json --set targets.line=gate.c:10 | jq .targets >expected
	for graph in cache/ebfuzz/graphs/*; do
		printf damage | dd of="$graph" bs=1 seek=200 conv=notrunc status=none
		cp "$graph" damaged
		capped plan config.ini --json --set targets.line=gate.c:10 | jq .targets | diff - expected
		run -1 cmp "$graph" damaged
	done
}
