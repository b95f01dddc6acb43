import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { CLI, finished, scratchFolder } from '../command.ts';

/** Runs a job at once, and the tasks of an array one after another. Like sbatch, it succeeds whatever the job does. */
const SBATCH = `last=0
while [[ $1 == --* ]]; do
  case $1 in
    --array) last=\${2#0-}; shift;;
    --output) log=$2; shift;;
    --dependency) shift;;
  esac
  shift
done
for ((i = 0; i <= last; i++)); do
  [[ $1 == *shard* && $i == "$LOST_TASK" ]] || SLURM_ARRAY_TASK_ID=$i bash "$@" >"\${log/\\%a/$i}" 2>&1
done
echo 1`;

/** Stands for the command on a node with two GPUs, of which Mesa's layer, if it is there, shows one. */
const TWO_GPUS = `card='{"software":false}'
if [[ $1 != devices ]]; then echo "$DRI_PRIME $*"
elif [[ -n $MESA && -n $DRI_PRIME ]]; then echo "$card"
else echo "$card,$card"; fi`;

describe.skipIf(process.platform === 'win32')('the Slurm scripts', () => {
  const scratch = scratchFolder();
  const bin = join(scratch, 'bin');
  mkdirSync(bin);
  const programs = {
    sbatch: SBATCH,
    ergodic: `exec "${process.execPath}" "${CLI}" "$@"`,
    'two-gpus': TWO_GPUS,
    'nvidia-smi': 'echo "00000000:C$(cut -d= -f2 <<<"$1"):00.0"',
    patient: `trap 'echo stopped; exit' TERM; touch "${scratch}/started"; while true; do sleep 0.05; done`,
  };
  for (const [name, text] of Object.entries(programs))
    writeFileSync(join(bin, name), `#!/usr/bin/env bash\n${text}\n`, { mode: 0o755 });
  const options = (env) => ({ env: { PATH: bin + delimiter + process.env.PATH, ...env }, encoding: 'utf8' });
  const script = (name) => resolve('examples/slurm', name);

  it("never give an earlier submission's shards or result", () => {
    const folder = join(scratch, 'my results');
    const result = join(folder, 'result.json');
    const submit = (evidence, env) => {
      const query = `sprinkler -e ${evidence} --method rejection --backend cpu --samples 2e5 --seed 1`.split(' ');
      expect(spawnSync(script('submit.sh'), ['2', folder, ...query], options(env)).status).toBe(0);
      return existsSync(result) ? JSON.parse(readFileSync(result, 'utf8')) : undefined;
    };
    expect(submit('Cloudy=true').marginals.Rain.true).toBeCloseTo(0.8, 1);
    expect(submit('Cloudy=ture')).toBeUndefined();
    const partial = submit('Cloudy=false', { LOST_TASK: '1' });
    expect(partial.marginals.Rain.true).toBeCloseTo(0.2, 1);
    expect(partial.diagnostics.converged).toBe(false);
    expect(partial.warnings.join()).toContain('1 of 2 shards are missing');
    const kept = readdirSync(folder).filter((run) => existsSync(join(folder, run, 'result.json')));
    expect(kept).toHaveLength(2);
  });

  it("pass Slurm's signal on to the command", async () => {
    const env = { ERGODIC: 'patient', SLURM_ARRAY_TASK_ID: '0' };
    const task = spawn('bash', [script('shard.sbatch'), '2', scratch], options(env));
    await vi.waitUntil(() => existsSync(join(scratch, 'started')), 60_000);
    task.kill('SIGTERM');
    expect((await finished(task)).stdout).toBe('stopped\n');
  });

  it('give each task the GPU that Slurm gave it', () => {
    const call = (env) => {
      const task = { ERGODIC: 'two-gpus', SLURM_ARRAY_TASK_ID: '0', ...env };
      return spawnSync('bash', [script('shard.sbatch'), '2', scratch, 'model'], options(task)).stdout;
    };
    expect(call({ SLURM_JOB_GPUS: '1', MESA: 'yes' })).toMatch(/^pci-0000_c1_00_0! query model --shard/);
    for (const gpu of ['0', '1']) expect(call({ SLURM_JOB_GPUS: gpu })).toContain(`query --adapter ${gpu} model`);
    expect(call({})).toMatch(/^ query model --shard/);
  });
});
