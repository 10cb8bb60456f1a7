# Reports and configs for the bugs in selftests/programs/service. Its names are campaign.bash's too; load only one.

line_of() {
	grep -n "$1" "$SERVICE/${2:-${SOURCE:-commands.c}}" | cut -d: -f1
}

# report FUNCTION: gdb's backtrace of the bug in it. SOURCE names its file.
report() {
	cat <<-END
		Program received signal SIGSEGV, Segmentation fault.
		#0  0x0000555555555200 in $1 () at ${SOURCE:-commands.c}:$(line_of "/\* $1")
		#1  0x0000555555555300 in dispatch () at ${SOURCE:-commands.c}:$(line_of "^		$1(")
		#2  0x0000555555555400 in handle () at ${SOURCE:-commands.c}:$(line_of '^	dispatch(')
	END
}

# configure FUNCTION KEY...
configure() {
	report "$1" >crash.txt
	shift
	printf '%s\n' '[targets]' 'report = crash.txt' '[campaign]' 'seeds = seeds' 'time = 20s' "random_seed = $TEST_SEED" \
		'[service]' "$@" >config.ini
}

verdict() {
	jq -r '.targets[0].verdict' out/result.json
}
