import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Page } from 'playwright-core';
import type { Event } from '../../harness/history/events.ts';
import { type Result, VERDICTS } from '../../harness/judging/judge/results.ts';
import { writeReports } from '../../harness/judging/report/files.ts';
import { save } from '../history/synthetic.ts';
import {
  booted,
  doubleMount,
  doubleMountHistory,
  HOSTILE,
  hostileResult,
  proving,
  result,
  resultsOf,
  soakHistory,
  soakResult,
} from '../judging/report/samples.ts';
import { suite } from '../support/test.ts';

const test = suite('report.html in Chromium');

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));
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

/** The test also fails if the page throws, breaks its own security policy or asks for anything but itself. */
function browse(
  title: string,
  results: Result[],
  events: Iterable<Event>,
  body: (page: Page, folder: string) => Promise<void>,
) {
  if (!executablePath) return test.skip(`${title} (there is no chromium on the PATH)`);
  test(title, async ({ defer, folder }) => {
    const path = await folder();
    await writeReports(path, resultsOf(...results), {
      strict: false,
      histories: [await save(join(path, 'history'), [booted, ...events])],
    });
    const browser = await chromium.launch({ executablePath, args: OFFLINE });
    defer(() => browser.close());
    const page = await browser.newPage({ offline: true });
    const url = pathToFileURL(join(path, 'report.html')).href;
    const complaints: string[] = [];
    page.on('pageerror', ({ message }) => complaints.push(message));
    page.on('console', (message) => complaints.push(message.text()));
    page.on('request', (request) => request.url() === url || complaints.push(request.url()));
    await page.goto(url);
    await body(page, path);
    assert.deepEqual(complaints, []);
  });
}

const passed = result({ run: 'r2', kubernetes: 'v1.33.4' });

browse(
  'a finding can be explored with the keyboard alone, in light and dark',
  [passed, doubleMount],
  doubleMountHistory(),
  async (page) => {
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const trackWidth = async () => (await page.locator('.axis .track').boundingBox())!.width;
    await press('Tab', 'Enter');
    await page.locator('#result-2[open] > summary:focus').waitFor();
    for (let presses = 0; presses < 20 && (await page.locator('.viewport:focus').count()) === 0; presses++)
      await press('Shift+Tab');

    const fitted = await trackWidth();
    await press('+', '+');
    assert.equal(Math.round((await trackWidth()) / fitted), 4);
    await press('0');
    assert.equal(await trackWidth(), fitted);
    await press('v', 'Enter');
    assert.ok((await trackWidth()) > fitted);
    const [flag, view] = [
      (await page.locator('.flag').boundingBox())!,
      (await page.locator('.viewport').boundingBox())!,
    ];
    assert.ok(flag.x > view.x && flag.x < view.x + view.width, 'the violation is in view');
    assert.match(await page.locator('.readout').innerText(), /^\+18\.400s · rwo-single-mount/);
    assert.ok((await page.locator('.events .chosen').allInnerTexts()).join().includes('mounted lun-0 (7:0)'));
    await press('ArrowDown', 'ArrowDown', 'ArrowRight');
    assert.ok((await page.locator('.readout').innerText()).includes('+7.300s to +26.000s · fault hold-mount-busy'));

    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    assert.equal(await background(), 'rgb(245, 246, 248)');
    await page.emulateMedia({ colorScheme: 'dark' });
    assert.equal(await background(), 'rgb(14, 17, 22)');
  },
);

browse(
  'the violation is marked where the second mount begins, and its logs are one click away',
  [doubleMount],
  doubleMountHistory(),
  async (page) => {
    const mount = page.locator('.row', { hasText: 'lun-0 on the node' }).last().locator('.bar');
    const left = async (locator: typeof mount) => (await locator.boundingBox())!.x;
    assert.ok(Math.abs((await left(mount)) - (await left(page.locator('.marks div')))) < 3);
    await mount.click();
    const lines = page.locator('.events li:visible');
    await page.getByLabel('Filter the events').fill('StopContainer');
    assert.equal(await lines.count(), 5);
    await page.getByLabel('Log lines').uncheck();
    assert.equal(await lines.count(), 2);
  },
);

browse('a result shows what each invariant judged, and what was excused', [proving], [], async (page) => {
  const checked = await page.locator('.result .checked li').allInnerTexts();
  assert.deepEqual(checked, ['pod-leaves-terminating 1', 'rwo-single-mount 1']);
  assert.match(
    await page.locator('.result .proof').innerText(),
    /Excused: pod-leaves-terminating: pod\/ns\/a, 1 s late/,
  );
  assert.match(await page.locator('header .proof').innerText(), /^judged 1 pod and 1 volume; /);
});

const hostileEvents: Event[] = [
  { t: 5000, kind: 'log', node: 'kt-3f9a-worker', unit: 'kubelet', line: HOSTILE },
  { t: 5000, kind: 'fault', id: 'f9', run: 'r1', node: HOSTILE, name: HOSTILE, stage: 'landed', detail: HOSTILE },
];

browse(
  'text from the cluster stays text, in the page and in junit.xml',
  VERDICTS.map(hostileResult),
  doubleMountHistory(hostileEvents),
  async (page, folder) => {
    assert.equal(await page.locator('img, a[href^="javascript"]').count(), 0);
    assert.equal(await page.locator('script').count(), 1);
    assert.equal(await page.locator('.bar', { hasText: '<img src=x' }).count(), 2);
    const xml = JSON.stringify(await readFile(join(folder, 'junit.xml'), 'utf8'));
    const count = (selector: string) =>
      page.evaluate(`new DOMParser().parseFromString(${xml}, 'text/xml').querySelectorAll('${selector}').length`);
    assert.deepEqual([await count('testcase'), await count('parsererror, img')], [VERDICTS.length, 0]);
  },
);

browse(
  'a soak has charts and percentiles',
  [soakResult(50, 3_600_000, [19])],
  soakHistory(50, 3_600_000),
  async (page) => {
    assert.equal(await page.getByRole('img').count(), 4);
    assert.match(await page.locator('.trends .counts').innerText(), /2\.0 s\s+p50/);
    assert.match(await page.locator('.axis span').first().innerText(), /^\+1[89]h/);
  },
);

test.run();
