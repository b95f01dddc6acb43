/** A Vite plugin for the builds that a browser downloads. It takes the comments and most spaces out of the shaders. */
import type { Plugin } from 'vite';

export const compactShaders: Plugin = {
  name: 'compact-shaders',
  enforce: 'pre',
  async load(id) {
    if (!id.endsWith('.wgsl?raw')) return undefined;
    const path = id.slice(0, -'?raw'.length);
    this.addWatchFile(path);
    const source = await this.fs.readFile(path, { encoding: 'utf8' });
    // Every line stays, so that a message still names the right one. An indented line keeps one space, since the
    // CPU compiler takes a declaration at the start of a line for a global one.
    return `export default ${JSON.stringify(source.replace(/ *\/\/.*/g, '').replace(/^ +/gm, ' '))};`;
  },
};
