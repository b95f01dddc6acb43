#!/usr/bin/env bash
#SBATCH --job-name=ergodic-merge
# Merges the shards of one submission. It writes a result only if there is an estimate.
set -euo pipefail
shopt -s nullglob
run=$1
parts=("$run"/shard-*.json)
[ ${#parts[@]} -gt 0 ] || { echo "no shard wrote a result; see $run/shard-0.log" >&2; exit 1; }

status=0
"${ERGODIC:-ergodic}" merge "${parts[@]}" --json >"$run/result.partial" || status=$?
# 3 is an estimate that has not converged, as when shards are missing. The result says so itself.
if [[ $status == 0 || $status == 3 ]]; then mv "$run/result.partial" "$run/result.json"; else rm "$run/result.partial"; fi
exit "$status"
