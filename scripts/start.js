// `npm start -- ARGS` runs the command. With no arguments it shows the two main jobs at work.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/**
 * @param {string} script
 * @param {string[]} args
 */
function run(script, args) {
  const path = fileURLToPath(new URL(`../${script}`, import.meta.url));
  // npm moves to the package's folder, but paths in the arguments are meant from where the user stands.
  const { status } = spawnSync(process.execPath, [path, ...args], { stdio: 'inherit', cwd: process.env.INIT_CWD });
  if (status !== 0) process.exit(status ?? 1);
}

// Ctrl-C is for the command, which prints its estimate so far.
process.on('SIGINT', () => {});

const args = process.argv.slice(2);
if (args.length > 0) run('dist/cli.js', args);
else {
  const query = 'query burglary -e JohnCalls=true -e MaryCalls=true --method likelihood-weighting --samples 1e8';
  console.log(`John and Mary both call about the alarm. Was there a burglary?\n\n$ ergodic ${query}\n`);
  run('dist/cli.js', query.split(' '));
  console.log('\nAnd a noisy picture, restored:\n');
  run('examples/denoise.mjs', []);
  console.log('\nNext: npm start -- --help, or npm run demo');
}
