/** A user of the demo: what they do to the page, and what they can read from it. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser } from 'puppeteer-core';
import sharp from 'sharp';
import { afterAll, afterEach, beforeAll, describe, expect } from 'vitest';
import { buildDemo, chromium, launch, serve } from './browser.ts';

/** Far beyond what any step needs, on a busy machine with a software adapter. */
const PATIENCE_MS = 240_000;

/** Makes the device of a worker fail at its next command, as a driver's reset would. */
function destroyDeviceOnNextUse() {
  const { createCommandEncoder } = GPUDevice.prototype;
  GPUDevice.prototype.createCommandEncoder = function (...args) {
    this.destroy();
    return createCommandEncoder.apply(this, args);
  };
}

export class Visitor {
  readonly complaints = [];

  constructor(
    readonly page,
    readonly view,
    readonly folder,
  ) {}

  text = (selector) => this.page.$eval(selector, (element) => element.textContent);
  messages = () => this.text(`#${this.view}-messages`);
  choose = (name, value) => this.page.select(`#${this.view}-${name}`, value);
  press = (name) => this.page.click(`#${this.view}-${name}`);

  /** Retries an assertion until it holds. */
  until = (read) => expect.poll(read, { timeout: PATIENCE_MS, interval: 100 });
  reaches = (phase) => this.until(() => this.text(`#${this.view}-phase`)).toBe(phase);

  figures() {
    return this.page.$$eval(`#${this.view}-figures div`, (items) =>
      Object.fromEntries(items.map(({ children }) => [children[0].textContent, children[1].textContent])),
    );
  }

  figure = async (name) => Number.parseFloat((await this.figures())[name]);

  table(selector) {
    return this.page.$$eval(`${selector} tr`, (rows) =>
      rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
    );
  }

  /** Sets a slider as a drag would. */
  slide(name, value) {
    const drag = (input, to) => {
      input.value = to;
      for (const type of ['input', 'change']) input.dispatchEvent(new Event(type, { bubbles: true }));
    };
    return this.page.$eval(`#${this.view}-${name}`, drag, value);
  }

  /** Opens a file with the view's button. */
  async open(name, content) {
    writeFileSync(join(this.folder, name), content);
    await (await this.page.$(`#${this.view} input[type=file]`)).uploadFile(join(this.folder, name));
  }

  /** Drags a file onto the page. */
  async drop(name, content, events = ['dragEnter', 'dragOver', 'dragOver', 'drop']) {
    writeFileSync(join(this.folder, name), content);
    const session = await this.page.createCDPSession();
    const data = { items: [], files: [join(this.folder, name)], dragOperationsMask: 1 };
    for (const type of events) {
      await session.send('Input.dispatchDragEvent', { type, x: 600, y: 300, data });
    }
  }

  /** What is on the screen in an element, as RGB. */
  async pixels(selector) {
    const png = await (await this.page.$(selector)).screenshot();
    const { data, info } = await sharp(png).removeAlpha().raw().toBuffer({ resolveWithObject: true });
    return { data, width: info.width, height: info.height };
  }

  /** How many pixels of an element have about this colour. */
  async count(selector, colour) {
    const { data } = await this.pixels(selector);
    let count = 0;
    for (let at = 0; at < data.length; at += 3)
      count += colour.every((level, i) => Math.abs(data[at + i] - level) < 12);
    return count;
  }

  async loseDevice() {
    for (const worker of this.page.workers()) await worker.evaluate(destroyDeviceOnNextUse);
  }
}

/** The light theme's colours. */
export const BLUE = [0x2f, 0x66, 0xd8];
export const ORANGE = [0xb8, 0x5c, 0x00];

/**
 * Declares tests that each get a page of their own from `visit(address)`. With WebGPU, the adapter is chosen as the
 * backend. A test fails if its page logs an error or asks another origin for anything.
 */
export function inBrowser({ webgpu, headers = undefined }, declare) {
  const title = `${webgpu ? 'with' : 'without'} WebGPU${headers ? ', isolated' : ''}`;
  describe.skipIf(!chromium)(title, () => {
    let site: ReturnType<typeof buildDemo>;
    let server: Awaited<ReturnType<typeof serve>>;
    let browser: Browser;
    let visitor: Visitor;
    beforeAll(async () => {
      site = buildDemo();
      [server, browser] = await Promise.all([serve(site.folder, headers), launch(webgpu)]);
    });
    afterEach(async () => {
      await visitor?.page.close();
      expect(visitor?.complaints ?? []).toEqual([]);
    });
    afterAll(async () => {
      await browser?.close();
      server?.close();
      site?.remove();
    });
    declare(async (address) => {
      const page = await browser.newPage();
      visitor = new Visitor(page, address.split('?')[0], site.folder);
      const { complaints } = visitor;
      page.setDefaultTimeout(PATIENCE_MS);
      page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
      page.on('pageerror', (error) => complaints.push(error.message));
      page.on('request', (request) => {
        if (new URL(request.url()).origin !== new URL(server.url).origin) complaints.push(request.url());
      });
      await page.setViewport({ width: 1100, height: 800 });
      await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value: 'light' }]);
      // The Race view does nothing until it is asked, so the backend can be chosen before any work starts.
      await page.goto(`${server.url}#race`);
      await page.waitForSelector('#device[data-kind]');
      if (webgpu) await page.select('#backend', 'gpu');
      await page.goto(`${server.url}#${address}`);
      await page.waitForSelector(`#${visitor.view}:not([hidden])`);
      return visitor;
    });
  });
}

/** Declares the same tests with WebGPU on and off. `place` is what the page should say that they ran on. */
export function inBothBrowsers(declare) {
  for (const webgpu of [false, true]) {
    inBrowser({ webgpu }, (visit) => declare(visit, { webgpu, place: webgpu ? 'Software adapter' : 'CPU' }));
  }
}
