#!/usr/bin/env bash
# Spreads one query over a Slurm job array, and merges the shards when the last has ended.
#
# usage: submit.sh SHARDS FOLDER MODEL [OPTIONS OF query...]     the options must include --samples and --seed
# The result is FOLDER/result.json. Set ERGODIC if the command is not `ergodic` on the nodes' PATH.
set -euo pipefail
[ $# -ge 3 ] || { echo "usage: $0 SHARDS FOLDER MODEL --samples N --seed S [OPTIONS...]" >&2; exit 2; }
here=$(dirname "$0")
shards=$1 folder=$2
shift 2
mkdir -p "$folder"

array=$(sbatch --parsable --array "0-$((shards - 1))" --output "$folder/shard-%a.log" "$here/shard.sbatch" "$shards" "$folder" "$@")
# afterany: if a shard fails, the merge still runs and says which one is missing.
sbatch --parsable --dependency "afterany:${array%%;*}" --output "$folder/merge.log" "$here/merge.sbatch" "$folder"
