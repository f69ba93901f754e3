import assert from 'node:assert/strict';
import { join } from 'node:path';
import { report } from '../../harness/cli/report.ts';
import type { Event } from '../../harness/history/events.ts';
import { packageRoot } from '../../harness/package.ts';
import { soakHistory, soakResult } from '../judging/report/samples.ts';
import { assertLegible, boxOf, browserSuite, textOf, textsOf } from './chromium.ts';

const browse = browserSuite('a soak and a sweep');
const HOUR = 3_600_000;

browse('a week has its work, every fault, and trends with faults, values and limits', async ({ page, show }) => {
  const node = 'kt-3f9a-worker';
  const faults = Array.from({ length: 168 * 6 }, (_, index) =>
    (['begun', 'landed', 'healed'] as const).map((stage, step): Event => {
      const t = (index * HOUR) / 6 + 20_000 + step * 1000;
      return {
        t,
        kind: 'fault',
        id: `f${index}`,
        name: 'cordon',
        stage,
        run: 'r1',
        node,
        detail: `cordon number ${index}`,
      };
    }),
  );
  const events = [...soakHistory(168, HOUR), ...faults.flat()].sort((a, b) => a.t - b.t);
  const soak = {
    observedSeconds: 604_800,
    clusterAgeSeconds: 604_800,
    clusters: 1,
    resumes: 0,
    lifecycles: 168,
    faults: 1008,
  };
  await show([{ ...soakResult(168, HOUR, [19]), soak }], events);
  assert.match(await textOf(page, '.work'), /7d observed 168 pod lifecycles 1,008 faults landed/);
  assert.match(await textOf(page, '.deletions'), /2\.0 s p50/);
  assert.equal(await page.locator('.faults .entries li').count(), 1008);
  assert.match(await textOf(page, '.axis span'), /^\+1[89]h/);

  const chart = page.locator('.chart', { hasText: 'Memory of kubelet' });
  assert.match(await chart.innerText(), /Limit: a steady rise of 32 MiB and 20% over 2h, after 1h 30m of warm-up\.$/);
  for (const mark of ['fault', 'limit', 'error'])
    assert.match((await chart.locator(`path.${mark}`).getAttribute('d'))!, /^M\d/);
  await chart.locator('.plot').hover();
  assert.match(
    await textOf(page, '.tip:visible'),
    /^\+3d1[12]h\S* worker: 123 MiB \(limit 141\) \S+ cordon number 50\d .* more faults nearby$/,
  );
  await chart.locator('.plot').press('Home');
  assert.match(await textOf(page, '.tip:visible'), /^\+0s worker: 100 MiB .* cordon number 0 \(2\.0 s\)/);
  await assertLegible(page, '.tiles li, .kinds li, .x-axis span, .chart figcaption');
});

browse('a real sweep that ran 2 of its 31 cells says so, and can be run again', async ({ page, folder, visit }) => {
  const out = await folder();
  assert.equal(await report([join(packageRoot, 'test/fixtures/sweep-format-1')], { out }), 0);
  await visit(out);
  assert.equal(await textOf(page, '.headline'), 'Partly swept: 2 of 31 cells exit code 0');
  assert.match(await textOf(page, '.outcome'), /covered 2 of 31 cells \(6%\), with 29 not run/);
  assert.equal(await page.locator('.grid .not-run').count(), 29);
  assert.deepEqual(await textsOf(page, '.grid a'), ['✓', 'K 1']);
  await page.locator('[id^="sweep@"] > summary').click();
  assert.match(
    await textOf(page, '[id^="sweep@"] .command'),
    /^kube-teardown sweep (sweep\/shared\/\S+ ){2}--seed 1 --k8s 1\.22\.4$/,
  );
  await page.locator('.grid a.known').click();
  await page.locator('[id*="kill-kubelet"][open] .finding').first().waitFor();

  await assertLegible(page, 'h1, .square:not(:empty)');
  const { width, height } = await boxOf(page, '.grid a');
  assert.ok(width >= 24 && height >= 24, `${width} by ${height}`);
});

browse.run();
