#!/bin/sh
# Measures the runs of two jobs against those of one, on the demo. It needs root and two idle cores.
set -eu

top=$(cd "$(dirname "$0")/.." && pwd)
bin=${EBFUZZ_BIN:-$top/build/bin}
time=${1:-20s}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp "$top"/docs/examples/demo/* "$work"
chmod 755 "$work"
[ -z "${SUDO_UID:-}" ] || chown "$SUDO_UID" "$work"
cd "$work"
"$bin/ebfuzz-cc" -O1 -fsanitize=address sprite.c -o sprite

runs() {
	"$bin/ebfuzz" run config.ini --set "campaign.jobs=$1" --set "campaign.output=out$1" --set "campaign.time=$time" \
		--set campaign.keep_going=on --set campaign.random_seed=1 >log 2>&1 || [ $? = 1 ] || {
		cat log >&2
		exit 2
	}
	jq .executions "out$1/result.json"
}

one=$(runs 1)
two=$(runs 2)
awk -v one="$one" -v two="$two" -v time="$time" \
	'BEGIN { printf "In %s: one job %d runs, two jobs %d runs, %.2f times as many\n", time, one, two, two / one }'
