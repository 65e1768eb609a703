#!/usr/bin/env bash
# Runs the default study, or the config given, on a one-node Slurm and locally, and compares the two
# metrics.tsv. The partition refuses jobs that ask for over an hour or 4 GB.
# Needs root, Debian's slurmctld, slurmd, slurm-client, munge and iproute2, graphmill's `slurm`
# extra on the PATH, and graph-tool's environment in the cache.
#
# Slurm lives in mount, network and process namespaces of its own. So it cannot see or touch
# another installation's files, ports or daemons, and it ends when this script does.
set -euo pipefail

if [[ "${1:-}" != --inside ]]; then
    exec unshare --mount --net --pid --uts --fork --mount-proc --kill-child "$0" --inside "$@"
fi

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset SLURM_CONF
hostname localhost
ip link set lo up
# The resolver offers IPv4 addresses only to a machine that has one besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
for folder in /etc/slurm /etc/munge /run /var/lib/munge /var/log/munge; do
    mount -t tmpfs -o mode=755 tmpfs "$folder"
done
mkdir /run/munge "$work"/{state,spool,local,"on cluster"}

cat >/etc/slurm/slurm.conf <<CONF
ClusterName=graphmill
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
EnforcePartLimits=ALL
MinJobAge=3600
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=$(free -m | awk '/Mem/ {print $2}')
PartitionName=only Nodes=ALL Default=YES State=UP MaxTime=60 MaxMemPerNode=4000
CONF
mungekey --create
munged --force
slurmctld
slurmd

cp "${2:-$root/config.yaml}" "$work/local/config.yaml"
cp "$work/local/config.yaml" "$work/on cluster"
graphmill run --directory "$work/local" --cores "$(nproc)" >/dev/null

cd "$work/on cluster"
on_cluster=(graphmill run --profile "$root/workflow/profiles/slurm" --cores "$(nproc)" --retries 0
    --slurm-no-account --slurm-status-command squeue --slurm-init-seconds-before-status-checks 3
    --seconds-between-status-checks 3)
jobs_in() { squeue --noheader --states="$1" | wc -l; }

# While the partition is down, jobs wait in the queue. A killed run must take them out.
scontrol update PartitionName=only State=DOWN
"${on_cluster[@]}" &
run=$!
until (($(jobs_in PENDING) > 0)); do
    kill -0 "$run"
    sleep 1
done
kill -KILL "$run"
for _ in {1..30}; do
    (($(jobs_in PENDING) > 0)) || break
    sleep 1
done
(($(jobs_in PENDING) == 0))
scontrol update PartitionName=only State=UP

"${on_cluster[@]}" >/dev/null
cmp "$work/local/results/metrics.tsv" results/metrics.tsv
(($(jobs_in COMPLETED) > 0))
echo "Slurm ran $(jobs_in COMPLETED) jobs, and gave the same metrics.tsv as a local run."
