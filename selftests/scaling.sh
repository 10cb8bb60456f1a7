#!/bin/sh
# Usage: scaling.sh CONFIG. Measures the runs of two jobs against those of one, in turn. It needs root and two idle cores.
set -eu

bin=${EBFUZZ_BIN:-$(dirname "$0")/../build/bin}
config=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
[ -z "${SUDO_UID:-}" ] || chown "$SUDO_UID" "$work"

# runs JOBS SEED
runs() {
	"$bin/ebfuzz" run "$config" --set "campaign.jobs=$1" --set "campaign.output=$work/$1-$2" --set campaign.time=8s \
		--set campaign.keep_going=on --set "campaign.random_seed=$2" >"$work/log" 2>&1 || [ $? = 1 ] || {
		cat "$work/log" >&2
		exit 2
	}
	jq .executions "$work/$1-$2/result.json"
}

for seed in 1 2 3; do
	one=$(runs 1 "$seed")
	two=$(runs 2 "$seed")
	awk -v one="$one" -v two="$two" 'BEGIN { printf "one job %d runs, two jobs %d, %.2f times as many\n", one, two, two / one }'
done
