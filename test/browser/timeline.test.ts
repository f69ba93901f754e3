import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { check } from '../../harness/cli/check.ts';
import { report } from '../../harness/cli/report.ts';
import type { Event } from '../../harness/history/events.ts';
import { save } from '../history/synthetic.ts';
import { booted, doubleMount, doubleMountHistory, result } from '../judging/report/samples.ts';
import { assertLegible, boxOf, browserSuite, textOf, textsOf } from './chromium.ts';

const browse = browserSuite('the timeline');

browse('a finding can be explored with the keyboard alone', async ({ page, show }) => {
  await show([result({ run: 'r2' }), doubleMount], doubleMountHistory());
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const tabTo = async (selector: string) => {
    for (let presses = 0; presses < 20 && (await page.locator(`${selector}:focus`).count()) === 0; presses++)
      await press('Tab');
  };
  const trackWidth = async () => (await boxOf(page, '.axis .track')).width;
  await tabTo('.result > summary');
  await press('Enter');
  await page.locator('.axis span').first().waitFor();
  await tabTo('.viewport');

  const fitted = await trackWidth();
  await press('+', '+');
  assert.equal(Math.round((await trackWidth()) / fitted), 4);
  await press('0');
  assert.equal(await trackWidth(), fitted);
  await press('v', 'Enter');
  assert.ok((await trackWidth()) > fitted);
  const [flag, view] = [await boxOf(page, '.flag'), await boxOf(page, '.viewport')];
  assert.ok(flag.x > view.x && flag.x < view.x + view.width, 'the violation is in view');
  assert.match(await textOf(page, '.readout'), /^\+18\.400s · rwo-single-mount/);
  assert.ok((await textOf(page, '.events .chosen')).includes('mounted lun-0 (7:0)'));
  await press('ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowRight');
  assert.ok((await textOf(page, '.readout')).includes('+7.300s to +26.000s · fault hold-mount-busy'));
});

browse(
  'the time on two nodes is shaded and explained, and log lines are where they were written',
  async ({ page, show }) => {
    const node = 'kt-3f9a-worker';
    const more: Event[] = [
      { t: 25_000, kind: 'mount', node, id: '900', path: '/', device: '7:0', fs: 'ext4', gone: true },
      { t: 18_000, kind: 'log', node, unit: 'kubelet', line: 'lun-0 is detached', ageMs: 250 },
    ];
    await show([doubleMount], doubleMountHistory(more));
    const mounts = page.locator('.row', { hasText: 'lun-0 on the node' }).locator('.bar.mount');
    const [first, second] = [(await mounts.first().boundingBox())!, (await mounts.last().boundingBox())!];
    const shade = await boxOf(page, '.shade');
    for (const gap of [
      shade.x - second.x,
      shade.x + shade.width - first.x - first.width,
      second.x - (await boxOf(page, '.mark')).x,
    ])
      assert.ok(Math.abs(gap) < 3, `${gap} pixels apart`);
    assert.match(await textOf(page, '.timeline .legend'), /violation found volume on two nodes fault /);

    await mounts.last().click();
    assert.match(await textOf(page, '.events summary'), /a selection of \d+ log lines/);
    const lines = await textsOf(page, '.events li');
    assert.match(
      lines[lines.indexOf('+17.750s worker log kubelet: lun-0 is detached') + 1]!,
      /^\+17\.900s worker node /,
    );
    await page.getByLabel('Filter the events').fill('StopContainer');
    assert.equal(await page.locator('.events li:visible').count(), 5);
    await page.getByLabel('Log lines').uncheck();
    assert.equal(await page.locator('.events li:visible').count(), 2);
    await assertLegible(page, '.bar:not(.moment, .flag), .legend li, .finding .badge');
  },
);

browse('zooming keeps the chosen bar in view, and dragging pans without choosing another', async ({ page, show }) => {
  await show([doubleMount], doubleMountHistory());
  await page.locator('.bar.moment.error').click();
  const [before, readout] = [await boxOf(page, '.selected'), await textOf(page, '.readout')];
  for (let clicks = 0; clicks < 4; clicks++) await page.getByLabel('Zoom in').click();
  const zoomed = await boxOf(page, '.selected');
  assert.ok(Math.abs(zoomed.x - before.x) < 20, `it moved from ${before.x} to ${zoomed.x}`);

  const fault = page.locator('.bar', { hasText: 'pid 812 holds' });
  await page.locator('.viewport').evaluate((viewport) => viewport.scrollIntoView());
  const y = (await fault.boundingBox())!.y + 8;
  await page.mouse.move(800, y);
  await page.mouse.down();
  await page.mouse.move(650, y, { steps: 3 });
  await page.mouse.up();
  await page.mouse.move(900, y);
  assert.equal(Math.round(zoomed.x - (await boxOf(page, '.selected')).x), 150);
  assert.equal(await textOf(page, '.readout'), readout);
});

browse('the output of check, and of report, can be reported with its timelines', async ({ page, folder, visit }) => {
  const root = await folder();
  const [run, checked, once, twice] = ['run', 'checked', 'once', 'twice'].map((name) => join(root, name));
  await save(join(run!, 'history'), [booted, ...doubleMountHistory()]);
  const code = await check(run!, { out: checked });
  await rm(run!, { recursive: true });
  await report([checked!], { out: once });
  assert.equal(await report([once!], { out: twice }), code);
  await visit(twice!);
  assert.equal(await textOf(page, '.exit'), `exit code ${code}`);
  assert.equal(await page.locator('[id^="volumes/"] .timeline .shade').count(), 1);
});

browse.run();
