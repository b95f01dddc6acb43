#!/usr/bin/env bash
# Spreads one query over a Slurm job array, and merges the shards when the last has ended.
#
# usage: submit.sh SHARDS FOLDER MODEL [OPTIONS OF query...]     the options must include --samples and --seed
# The result is FOLDER/result.json. Set ERGODIC if the command is not `ergodic` on the nodes' PATH.
# SHARD_OPTIONS holds further options of sbatch for the array, such as "--gres=gpu:1 --time=2:00:00".
set -euo pipefail
[[ $# -ge 3 && $1 =~ ^[1-9][0-9]*$ ]] ||
  { echo "usage: $0 SHARDS FOLDER MODEL --samples N --seed S [OPTIONS...]" >&2; exit 2; }
here=$(dirname "$0")
shards=$1 folder=$2
shift 2
read -ra shard_options <<<"${SHARD_OPTIONS:-}"

# Each submission has a folder of its own, so it never sees the shards of another, even one that is still running.
mkdir -p "$folder"
run=$(mktemp -d "$folder/run-$(date +%Y%m%d-%H%M%S)-XXXX")
chmod +rwx "$run"
# result.json is a link to this submission's result, and leads nowhere until there is one.
if [[ -f $folder/result.json && ! -L $folder/result.json ]]; then mv "$folder/result.json" "$run/earlier-result.json"; fi
ln -sfn "${run##*/}/result.json" "$folder/result.json"

# Slurm takes a % in the name of a log for a placeholder.
logs=${run//%/%%}
array=$(sbatch --parsable --array "0-$((shards - 1))" --output "$logs/shard-%a.log" ${shard_options[@]+"${shard_options[@]}"} \
  "$here/shard.sbatch" "$shards" "$run" "$@")
# afterany: if a shard fails, the merge still runs and says which one is missing.
sbatch --parsable --dependency "afterany:${array%%;*}" --output "$logs/merge.log" "$here/merge.sbatch" "$run"
