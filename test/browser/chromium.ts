import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Page } from 'playwright-core';
import type { Event } from '../../harness/history/events.ts';
import type { Result } from '../../harness/judging/judge/results.ts';
import { writeReports } from '../../harness/judging/report/files.ts';
import { isDebianLike, isRoot } from '../../harness/live/cluster/kind/host/facts.ts';
import { installPackages } from '../../harness/live/cluster/kind/host/packages.ts';
import { onPath } from '../../harness/live/host/path.ts';
import { save } from '../history/synthetic.ts';
import { booted, resultsOf } from '../judging/report/samples.ts';
import { suite } from '../support/test.ts';

const PROGRAMS = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
// Chromium calls home unless told not to. No name resolves, so what it tries anyway goes nowhere.
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND',
];
const PHONE = { width: 375, height: 700 };

const found = () => PROGRAMS.map((name) => onPath(name)).find(Boolean);
let lack = 'there is no chromium on the PATH';
if (!found() && isRoot() && isDebianLike()) {
  const monitor = { signal: new AbortController().signal, progress: console.log };
  await installPackages(['chromium-headless-shell', 'fonts-dejavu-core'], monitor).catch(
    (error: Error) => (lack += `, and it could not be installed: ${error.message}`),
  );
}
const executablePath = found();

interface Browsing {
  page: Page;
  folder: () => Promise<string>;
  /** Opens the report in a folder. */
  visit: (folder: string, hash?: string) => Promise<unknown>;
  /** Writes a report, opens it, and gives its folder. */
  show: (results: Result[], events?: Iterable<Event>, options?: { strict?: boolean }) => Promise<string>;
}

/** A test also fails if a page throws, breaks its own security policy or asks for anything but itself. */
export function browserSuite(name: string) {
  const test = suite(`report.html, ${name}`);
  function browse(title: string, body: (browsing: Browsing) => Promise<void>) {
    if (!executablePath && process.env.CI !== 'true') return test.skip(`${title} (${lack})`);
    test(title, async ({ defer, folder }) => {
      assert.ok(executablePath, lack);
      const browser = await chromium.launch({ executablePath, args: OFFLINE });
      defer(() => browser.close());
      const page = await browser.newPage({ offline: true });
      const complaints: string[] = [];
      page.on('pageerror', ({ message }) => complaints.push(message));
      page.on('console', (message) => complaints.push(message.text()));
      page.on('request', (request) => request.isNavigationRequest() || complaints.push(request.url()));
      const visit = (path: string, hash = '') => page.goto(pathToFileURL(join(path, 'report.html')).href + hash);
      async function show(results: Result[], events: Iterable<Event> = [], options = {}) {
        const path = await folder();
        const histories = [await save(join(path, 'history'), [booted, ...events])];
        await writeReports(path, resultsOf(...results), { strict: false, histories, ...options });
        await visit(path);
        return path;
      }
      await body({ page, folder, visit, show });
      assert.deepEqual(complaints, []);
    });
  }
  return Object.assign(browse, { run: test.run });
}

export const textsOf = async (page: Page, selector: string) =>
  (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());

export const textOf = async (page: Page, selector: string) => (await textsOf(page, selector)).join('\n');

export const boxOf = async (page: Page, selector: string) => (await page.locator(selector).first().boundingBox())!;

/** WCAG's ratio for the least legible of these, each against all the backgrounds behind it. */
const leastContrast = (
  selector: string,
) => `Math.min(...[...document.querySelectorAll('${selector}')].map((element) => {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const paint = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (each) => (each.parentElement && behind(each.parentElement), paint(getComputedStyle(each).backgroundColor));
  const ratio = behind(element) / paint(getComputedStyle(element).color);
  return Math.max(ratio, 1 / ratio);
}))`;

/** In light and in dark, these can be read. On a phone they are in sight without scrolling sideways. */
export async function assertLegible(page: Page, selector: string) {
  for (const [colorScheme, background] of [
    ['light', 'rgb(245, 246, 248)'],
    ['dark', 'rgb(14, 17, 22)'],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    assert.equal(await page.evaluate('getComputedStyle(document.body).backgroundColor'), background);
    const contrast = await page.evaluate<number>(leastContrast(selector));
    assert.ok(contrast >= 4.5 && contrast <= 21, `${colorScheme}: ${contrast}`);
  }
  await page.setViewportSize(PHONE);
  const edges = `[...document.querySelectorAll('${selector}')].map((each) => each.getBoundingClientRect().right)`;
  const widest = await page.evaluate<number>(`Math.max(document.documentElement.scrollWidth, ...${edges})`);
  assert.ok(widest <= PHONE.width, `it reaches ${widest} pixels`);
}
