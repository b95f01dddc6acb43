#!/usr/bin/env bash
#SBATCH --job-name=ergodic-shard
#SBATCH --cpus-per-task=1
# On a cluster with GPUs, add --gpus=1 above: the command finds the adapter by itself.
set -euo pipefail
shards=$1 folder=$2
shift 2
"${ERGODIC:-ergodic}" query "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --threads "$SLURM_CPUS_PER_TASK" \
  --output "$folder/shard-$SLURM_ARRAY_TASK_ID.json"
