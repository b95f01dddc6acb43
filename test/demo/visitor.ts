/** A user of the demo: what they do to the page, and what they can read from it. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser } from 'puppeteer-core';
import sharp from 'sharp';
import { afterAll, afterEach, beforeAll, describe, expect } from 'vitest';
import { buildDemo, chromium, firefox, launch, launchFirefox, serve } from './browser.ts';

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
  view = 'race';
  /** Whether a test has tampered with the page, so that the next needs a new one. */
  isSpoilt = false;

  constructor(
    readonly page,
    readonly folder,
  ) {}

  /** Acts on the browser's history, and waits until the page has followed. */
  private async travel(address?: string) {
    const act = (hash) =>
      new Promise((resolve) => {
        window.addEventListener('hashchange', () => resolve(location.hash), { once: true });
        if (hash === location.hash) resolve(hash);
        else if (hash) location.hash = hash;
        else history.back();
      });
    await this.page.evaluate(act, address && `#${address}`);
    this.view = await this.page.$eval('main > section:not([hidden])', ({ id }) => id);
  }

  go = (address) => this.travel(address);
  back = () => this.travel();
  address = () => this.page.evaluate(() => decodeURIComponent(location.hash.slice(1)));

  /** Goes to a view by its link. */
  async goTo(view) {
    await this.page.click(`nav [data-view=${view}]`);
    await this.shows(view);
  }

  async shows(view) {
    await this.page.waitForSelector(`#${view}:not([hidden])`);
    this.view = view;
  }

  async reload() {
    await this.page.reload();
    await this.page.waitForSelector('#device[data-kind]');
  }

  /** Clicks an element, which is scrolled clear of the messages at the foot of the window. */
  async click(selector, options = {}) {
    await this.page.$eval(selector, (element) => element.scrollIntoView({ block: 'center' }));
    await this.page.click(selector, options);
  }

  /** Types into a field in place of what it held, and presses Enter. */
  async enter(name, text) {
    await this.click(`#${this.view}-${name}`, { count: 3 });
    await this.page.keyboard.type(`${text}\n`);
  }

  text = (selector) => this.page.$eval(selector, (element) => element.textContent);
  messages = () => this.text(`#${this.view}-messages`);
  notices = () => this.text('#notices');
  value = (name) => this.page.$eval(`#${this.view}-${name}`, ({ value }) => value);
  isEnabled = (name) => this.page.$eval(`#${this.view}-${name}`, ({ disabled }) => !disabled);
  choose = (name, value) => this.page.select(`#${this.view}-${name}`, value);
  press = (name) => this.click(`#${this.view}-${name}`);

  /** Retries an assertion until it holds. */
  until = (read) => expect.poll(read, { timeout: PATIENCE_MS, interval: 50 });
  phase = () => this.text(`#${this.view}-phase`);
  reaches = (phase) => this.until(this.phase).toBe(phase);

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

  /** Waits until a file is the choice of a list. */
  hasChosen = (list, name) => this.until(() => this.value(list)).toBe(`file:${name}`);

  /** Presses the view's button to download, and gives the file. */
  async download(name) {
    const session = await this.page.createCDPSession();
    await session.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: this.folder });
    await this.press('download');
    await this.until(() => existsSync(join(this.folder, name))).toBe(true);
    return readFileSync(join(this.folder, name));
  }

  /** Drags files, given by their names, onto the page. */
  async drop(contents, events = ['dragEnter', 'dragOver', 'dragOver', 'drop']) {
    for (const [name, content] of Object.entries(contents)) writeFileSync(join(this.folder, name), content);
    const session = await this.page.createCDPSession();
    const files = Object.keys(contents).map((name) => join(this.folder, name));
    const data = { items: [], files, dragOperationsMask: 1 };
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
    this.isSpoilt = true;
    await this.inWorkers(destroyDeviceOnNextUse);
  }

  /** Runs a script in each worker. One that the page replaces meanwhile gives nothing. */
  inWorkers(script, workers = this.page.workers()) {
    return Promise.all(workers.map((worker) => worker.evaluate(script).catch(() => undefined)));
  }
}

/** The light theme's colours. */
export const BLUE = [0x2f, 0x66, 0xd8];
export const ORANGE = [0xb8, 0x5c, 0x00];

export const PHONE = { width: 360, height: 700 };

const BROWSERS = {
  'Chromium without WebGPU': { isThere: chromium, start: () => launch(false) },
  'Chromium with WebGPU': { isThere: chromium, start: () => launch(true) },
  'Firefox with WebGPU': { isThere: firefox, start: launchFirefox },
};

async function newVisitor(browser: Browser, url, folder) {
  const page = await browser.newPage();
  const visitor = new Visitor(page, folder);
  const { complaints } = visitor;
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) complaints.push(request.url());
  });
  // The Race view does nothing until it is asked.
  await page.goto(`${url}#race`);
  await page.waitForSelector('#device[data-kind]');
  return visitor;
}

/**
 * Declares tests that share a browser and a page, which `visit(address)` takes to an address. With WebGPU, the adapter
 * is chosen as the backend. A test fails if its page logs an error or asks another origin for anything.
 */
export function inBrowser(name: keyof typeof BROWSERS, declare, headers = undefined) {
  describe.skipIf(!BROWSERS[name].isThere)(name, () => {
    let site: ReturnType<typeof buildDemo>;
    let server: Awaited<ReturnType<typeof serve>>;
    let browser: Browser;
    let visitor: Visitor;
    beforeAll(async () => {
      site = buildDemo();
      [server, browser] = await Promise.all([serve(site.folder, headers), BROWSERS[name].start(site.folder)]);
    });
    afterEach(async ({ task }) => {
      const complaints = visitor?.complaints.splice(0) ?? [];
      if (visitor?.isSpoilt || task.result?.state === 'fail') {
        await visitor?.page.close();
        visitor = undefined;
      } else await visitor?.go('race');
      expect(complaints).toEqual([]);
    });
    afterAll(async () => {
      await browser?.close();
      server?.close();
      site?.remove();
    });
    declare(async (address, viewport = { width: 1100, height: 800 }) => {
      visitor ??= await newVisitor(browser, server.url, site.folder);
      await visitor.page.setViewport(viewport);
      await visitor.page.select('#backend', name.includes('with WebGPU') ? 'gpu' : 'auto');
      await visitor.go(address);
      return visitor;
    });
  });
}
