#!/usr/bin/env bash
# Runs a command beside a one-node SLURM cluster with a fake GPU, then stops the cluster.
# The cluster lives in a network namespace of its own, so nothing outside can reach it.
set -euo pipefail

if [ -z "${LEAFWISE_TEST_CLUSTER:-}" ]; then
  [ "$(id -u)" = 0 ] || { echo "This needs root." >&2; exit 2; }
  for program in slurmctld slurmd sbatch munged ip; do
    command -v $program >/dev/null && continue
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq slurmctld slurmd slurm-client munge iproute2
  done
  LEAFWISE_TEST_CLUSTER=$(mktemp -d) exec unshare --net "$0" "$@"
fi

home=$LEAFWISE_TEST_CLUSTER host=$(hostname -s)
stop() {
  scancel --me 2>/dev/null || true
  for daemon in slurmd slurmctld munged; do
    pid=$(cat "$home/$daemon.pid" 2>/dev/null) || continue
    kill "$pid" 2>/dev/null || continue
    timeout 10 tail --pid "$pid" --sleep-interval 0.1 -f /dev/null || kill -9 "$pid" || true
  done
  rm -rf "$home"
}
trap stop EXIT

ip link set lo up
ip address add 127.0.0.2/8 dev lo
chmod 755 "$home"
mkdir "$home"/{state,spool,bin}
mknod "$home/gpu0" c 1 3
echo "Name=gpu Type=fake File=$home/gpu0" >"$home/gres.conf"
cat >"$home/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000 Gres=gpu:fake:1
PartitionName=cpu Nodes=$host Default=YES State=UP
PartitionName=gpu Nodes=$host State=UP
CONF
export SLURM_CONF=$home/slurm.conf

# Snakemake's plugin strips SLURM_* from a job's environment; a real cluster has /etc/slurm.
for program in srun sbatch squeue scancel sinfo scontrol; do
  printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v $program)" >"$home/bin/$program"
  chmod +x "$home/bin/$program"
done
export PATH=$home/bin:$PATH

(umask 077 && head -c 1024 /dev/urandom >"$home/munge.key")
munged --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munged.pid" --log-file "$home/munged.log" --seed-file "$home/munge.seed"
slurmctld
slurmd
timeout 30 sh -c 'until sinfo --noheader --format %t 2>/dev/null | grep -qx idle; do sleep 0.2; done'
"$@"
