#!/usr/bin/env bats
# docs/examples/array.sbatch on a real Slurm. The cluster is one node, unpacked from Debian's packages into the test's
# folder, in network and process namespaces of its own. Nothing is installed, and nothing outlives the test.
load ../e2e/common
load ../e2e/campaign
load ../e2e/doors

PACKAGES=(slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libmunge2 libhwloc15 liblua5.1-0)

# Slurm looks its hosts up with AI_ADDRCONFIG, which finds nothing where 127.0.0.1 is the only address.
ADDRESS=127.0.0.2

unpack_slurm() {
	apt-get download -qq "${PACKAGES[@]}"
	for package in *.deb; do
		dpkg -x "$package" slurm
	done
	export PATH=$PWD/slurm/usr/bin:$PWD/slurm/usr/sbin:$PATH SLURM_CONF=$PWD/slurm.conf
	export LD_LIBRARY_PATH=$PWD/slurm/usr/lib/x86_64-linux-gnu:$PWD/slurm/usr/lib/x86_64-linux-gnu/slurm-wlm
	mkdir state spool
	cat >slurm.conf <<-END
		ClusterName=test
		SlurmctldHost=node($ADDRESS)
		AuthInfo=socket=$PWD/munge.socket,cred_expire=5
		PluginDir=$PWD/slurm/usr/lib/x86_64-linux-gnu/slurm-wlm
		StateSaveLocation=$PWD/state
		SlurmdSpoolDir=$PWD/spool
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd.pid
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SelectType=select/cons_tres
		SlurmdParameters=config_overrides
		SchedulerParameters=sched_interval=1,batch_sched_delay=0
		NodeName=node NodeAddr=$ADDRESS CPUs=2
		PartitionName=all Nodes=node Default=YES State=UP
	END
}

# slurmd starts slurmstepd by a fixed path, so the unpacked files are laid over /usr/sbin in the cluster's own view.
start_cluster() {
	unshare --net --uts --mount --pid --fork --mount-proc --kill-child sh -ec "
		hostname node
		ip link set lo up
		ip address add $ADDRESS/8 dev lo
		ln -s slurmstepd-wlm slurm/usr/sbin/slurmstepd
		mount -t overlay overlay -o lowerdir=$PWD/slurm/usr/sbin:/usr/sbin /usr/sbin
		mungekey --create --keyfile=$PWD/munge.key
		munged --force --key-file=$PWD/munge.key --socket=$PWD/munge.socket --pid-file=$PWD/munge.pid \
			--log-file=$PWD/munge.log --seed-file=$PWD/munge.seed
		slurmctld-wlm -D &
		slurmd-wlm -D &
		wait" >cluster.log 2>&1 3>&- &
	cluster=$!
	eventually test -e slurmd.pid
}

teardown() {
	tail -n 20 cluster.log ebfuzz-*.log || true
	[ -z "${cluster:-}" ] || { kill -KILL "$cluster" && wait "$cluster" || true; } 2>/dev/null
}

on_cluster() {
	nsenter --target "$(pgrep -P "$cluster")" --net --uts --mount --pid --wd="$PWD" "$@"
}

queue_is_empty() {
	local tasks

	tasks=$(on_cluster squeue --noheader) && [ -z "$tasks" ]
}

@test "a two-task array, one task killed and requeued, merges into a verdict for every target" {
	need_root
	doors first second locked
	unpack_slurm
	start_cluster
	array=$(on_cluster sbatch --parsable --array=1-2 "$TOP/docs/examples/array.sbatch" config.ini \
		--set campaign.time=8s --set campaign.keep_going=on)
	eventually test -e out/shard1of2-job1/fuzzer_stats
	on_cluster kill -KILL "$(awk '/^fuzzer_pid/ { print $3 }' out/shard1of2-job1/fuzzer_stats)"
	on_cluster scontrol requeue "${array}_1"
	eventually queue_is_empty
	grep 'resuming the campaign' "ebfuzz-$array-1.log"

	ebfuzz merge out --output merged
	expect merged/result.json '.shards | sort[]' '1/2 2/2'
	expect merged/result.json '.targets | sort_by(.function)[] | .function, .verdict' \
		'first reproduced locked not-reached second reproduced'
}
