// The tests of one file share a home, and so a kept cluster. The last one always cleans up.
import assert from 'node:assert/strict';
import { planCluster } from '../../harness/live/cluster/kind/plan.ts';
import { whyNoEngine } from '../../scripts/prepare-host.ts';
import { quiet } from '../live/cluster/kind/fake-host.ts';
import { suite } from '../support/test.ts';
import { makeBystanders } from './bystanders.ts';
import { type Home, newHome } from './home.ts';

type Context = Parameters<Parameters<ReturnType<typeof suite>>[1]>[0];
export type Case = (home: Home, context: Context) => Promise<void>;

export async function runCases(name: string, cases: Record<string, Case>, whyNot?: string): Promise<void> {
  const test = suite(name, { timeoutMs: 600_000 });
  const obstacle = whyNot ?? (await whyNoEngine((line) => console.log(line)));
  if (obstacle) {
    for (const title of Object.keys(cases)) test.skip(`${title}: ${obstacle}`);
    return test.run();
  }

  // Planning fetches and builds all that a cluster needs.
  await planCluster({ ...quiet, workers: 1 });
  const home = await newHome();
  const cleanUps: (() => unknown)[] = [() => home.remove()];
  let bystanders: Awaited<ReturnType<typeof makeBystanders>> | undefined;
  for (const [title, body] of Object.entries(cases)) {
    test(title, async (context) => {
      bystanders ??= await makeBystanders((cleanUp) => cleanUps.push(cleanUp));
      const began = Date.now();
      await body(home, context).catch(async (error: unknown) => {
        // So that one failure does not fail the cases after it.
        await home.reset();
        throw error;
      });
      console.log(`${title} (${Math.round((Date.now() - began) / 1000)} s)`);
    });
  }
  test("clean leaves nothing of ours, and has touched nobody else's", async ({ defer }) => {
    for (const cleanUp of cleanUps) defer(cleanUp);
    await home.clean();
    assert.deepEqual(await home.leftovers(), []);
    await bystanders?.assertUntouched();
  });
  test.run();
}
