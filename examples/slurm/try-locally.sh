#!/usr/bin/env bash
# Starts a one-node Slurm in a temporary folder, runs submit.sh on it, and checks the merge against a single run.
# It needs root, a built checkout, and Debian's slurm-wlm and munge. It leaves the machine's own Slurm settings alone.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
chmod 755 "$work"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
export SLURM_CONF=$work/slurm.conf ERGODIC=$here/../../dist/cli.js
chmod +x "$ERGODIC"
host=$(hostname -s)

cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=ALL Default=YES
CONF
mkdir "$work/state" "$work/spool"
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
  --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2>"$work/munge.log" &
until [ -S "$work/munge.socket" ]; do sleep 0.2; done
slurmctld -D >"$work/slurmctld.log" 2>&1 &
slurmd -D >"$work/slurmd.log" 2>&1 &

within() {
  for _ in $(seq "$1"); do eval "$2" && return; sleep 1; done
  tail "$work"/*.log "$work"/out/*/*.log >&2
  echo "gave up waiting for: $2" >&2
  exit 1
}
within 60 'sinfo -h -o %T 2>/dev/null | grep -qx idle'

query=(burglary -e JohnCalls=true -e MaryCalls=true --method likelihood-weighting --samples 1e8 --seed 7)
"$here/submit.sh" 4 "$work/out" "${query[@]}" >/dev/null
within 180 '[ -z "$(squeue -h)" ]'
"$ERGODIC" query "${query[@]}" --json >"$work/single.json"
node -e '
  const [merged, single] = process.argv.slice(1).map((path) => require(path).marginals.Burglary.true);
  console.log(`four shards: ${merged}\none run:     ${single}`);
  process.exit(Math.abs(merged - single) < 1e-6 ? 0 : 1);
' "$work/out/result.json" "$work/single.json"
