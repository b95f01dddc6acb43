#!/usr/bin/env bash
#SBATCH --job-name=ergodic-merge
set -euo pipefail
"${ERGODIC:-ergodic}" merge "$1"/shard-*.json --json >"$1/result.json"
