// Stops with a plain message unless this Node is one that package.json's `engines` names. Under another, npm leaves out
// the binaries of the build tools without a word. This file must run on old versions of Node too.
import { readFileSync } from 'node:fs';

const { engines } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const [major, minor] = process.versions.node.split('.').map(Number);

// Each range is either ^MAJOR.MINOR.0 or >=MAJOR.MINOR.0.
const ranges = engines.node.split('||').map((range) => {
  const [first, least] = range.match(/\d+/g).map(Number);
  const open = range.includes('>=');
  return {
    fits: major === first ? minor >= least : open && major > first,
    name: open ? `${first}.${least} or later` : `${first}.x from ${first}.${least}`,
  };
});

if (!ranges.some(({ fits }) => fits)) {
  console.error(
    `Ergodic needs Node ${ranges.map(({ name }) => name).join(', or ')}. This is Node ${process.versions.node}.`,
  );
  console.error('Install one of those (https://nodejs.org), and run the same command again.');
  process.exit(1);
}
