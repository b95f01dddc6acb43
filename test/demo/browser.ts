/** The built demo, on a plain server, in the system's Chromium or Firefox. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, extname, join } from 'node:path';
import puppeteer from 'puppeteer-core';

function onPath(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

export const chromium = process.env.CHROMIUM || onPath('chromium', 'chromium-browser', 'google-chrome');

/** The file that describes lavapipe to the Vulkan loader. Firefox has no software adapter of its own. */
const lavapipe = process.env.LAVAPIPE_ICD;
export const firefox = lavapipe && existsSync(lavapipe) && (process.env.FIREFOX || onPath('firefox-esr', 'firefox'));

if (process.env.ERGODIC_REQUIRE_BROWSER) {
  if (!chromium) throw new Error('ERGODIC_REQUIRE_BROWSER is set, but Chromium is neither on PATH nor in CHROMIUM');
  if (!firefox) throw new Error('ERGODIC_REQUIRE_BROWSER is set, but Firefox or the file in LAVAPIPE_ICD is missing');
}

const QUIET = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
const WEBGPU = [
  '--enable-unsafe-webgpu',
  '--enable-features=Vulkan',
  '--use-webgpu-adapter=swiftshader',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
];
const NO_WEBGPU = ['--disable-gpu', '--disable-features=WebGPUService'];

export function launch(webgpu: boolean) {
  const asRoot = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  return puppeteer.launch({ executablePath: chromium, args: [...QUIET, ...asRoot, ...(webgpu ? WEBGPU : NO_WEBGPU)] });
}

export function launchFirefox(folder: string) {
  return puppeteer.launch({
    browser: 'firefox',
    executablePath: firefox,
    extraPrefsFirefox: { 'dom.webgpu.enabled': true, 'gfx.webgpu.ignore-blocklist': true },
    env: { ...process.env, VK_ICD_FILENAMES: lavapipe, XDG_RUNTIME_DIR: folder },
  });
}

/** Builds the demo into a scratch folder, which also takes the files that a test makes. */
export function buildDemo() {
  const folder = mkdtempSync(join(tmpdir(), 'ergodic-demo-'));
  const vite = ['node_modules/vite/bin/vite.js', 'build', 'demo', '--outDir', join(folder, 'site')];
  execFileSync(process.execPath, vite, { stdio: 'pipe', env: { ...process.env, NODE_ENV: 'production' } });
  return { folder, remove: () => rmSync(folder, { recursive: true }) };
}

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

/** Serves the site below the root, where only relative addresses work. */
export async function serve(folder: string, headers = {}) {
  const server = createServer((request, response) => {
    const path = join(folder, new URL(request.url, 'http://localhost').pathname.replace(/\/$/, '/index.html'));
    if (!existsSync(path)) response.writeHead(404).end();
    else response.writeHead(200, { 'Content-Type': TYPES[extname(path)], ...headers }).end(readFileSync(path));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return { url: `http://127.0.0.1:${server.address().port}/site/`, close: () => server.close() };
}
