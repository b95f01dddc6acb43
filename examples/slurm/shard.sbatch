#!/usr/bin/env bash
#SBATCH --job-name=ergodic-shard
#SBATCH --cpus-per-task=1
#SBATCH --signal=B:TERM@30
# Draws one shard. On SIGTERM, which comes before the time limit and from scancel, it writes the sums that it has.
set -euo pipefail
ergodic=${ERGODIC:-ergodic} shards=$1 run=$2
shift 2

# Under a limit on virtual memory, Node cannot reserve the guard pages of a WebAssembly memory.
[ "$(ulimit -v)" = unlimited ] || export NODE_OPTIONS="${NODE_OPTIONS:-} --disable-wasm-trap-handler"

# WebGPU runs on Vulkan, which ignores CUDA_VISIBLE_DEVICES. So unless Slurm hides the other cards of the node
# (ConstrainDevices=yes), every task would take the first.
visible_gpus() { "$ergodic" devices --json | grep -o '"software":false' | wc -l; }
gpu=${SLURM_JOB_GPUS:-}
gpu=${gpu%%,*}
if [[ -n $gpu && $(visible_gpus) -gt 1 ]]; then
  # Mesa's device-select layer can hide them instead. It spells the address 00000000:41:00.0 as 0000_41_00_0.
  if address=$(nvidia-smi --id="$gpu" --query-gpu=pci.bus_id --format=csv,noheader 2>/dev/null); then
    DRI_PRIME="pci-$(tr ':.A-F' '__a-f' <<<"${address: -12}")!"
    export DRI_PRIME
  fi
  # Failing that, the card is chosen by its number. Where that cannot be done, the task stops and says why.
  if [[ $(visible_gpus) -gt 1 ]]; then set -- --adapter "$gpu" "$@"; fi
fi

# With exec, the command takes this script's place, and so gets Slurm's signals.
exec "$ergodic" query "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --threads "${SLURM_CPUS_PER_TASK:-1}" \
  --output "$run/shard-$SLURM_ARRAY_TASK_ID.json"
