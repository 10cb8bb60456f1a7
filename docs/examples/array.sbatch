#!/bin/sh
# One shard of a campaign for each task of a Slurm array. docs/scaling.md explains it.
#
#   sbatch --array=1-8 --cpus-per-task=4 array.sbatch config.ini [OPTION...]
#
# The config, the program and the output folder must be on a disk that all nodes share.
#SBATCH --job-name=ebfuzz
#SBATCH --output=ebfuzz-%A-%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:TERM@60
set -eu

: "${SLURM_ARRAY_TASK_ID:?submit this script with sbatch --array=1-N}"
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))
# To run some tasks of an earlier array again: sbatch --array=3,5 --export=ALL,SHARDS=8
if [ -n "${SHARDS:-}" ]; then
	shard=$SLURM_ARRAY_TASK_ID
fi

ebfuzz run "$@" --set "campaign.shard=$shard/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" \
	--set "campaign.jobs=${SLURM_CPUS_PER_TASK:-1}" &
campaign=$!

# Slurm signals this script a minute before the time limit, which leaves ebfuzz time to write its reports.
# It passes on HUP, as ebfuzz may have had Slurm's TERM too, and a second one would end it at once.
trap 'kill -HUP "$campaign"; wait "$campaign" || [ $? = 1 ]; exit 0' TERM
# Status 1 only says that no target was triggered, which is no failure of the task.
wait "$campaign" || [ $? = 1 ]
