// There are never more than two clusters at once.
import assert from 'node:assert/strict';
import { newHome } from './home.ts';
import { assertEndedBy, assertNothingLeft, assertVerdict } from './outcome.ts';
import { runCases } from './suite.ts';

await runCases('two copies at once', {
  async "clean tells a dead run's cluster from a live one's, and from another user's"(home, { defer }) {
    const [doomed, survivor] = [home.run([], { STOP_AT: 'pods' }), home.run(['--keep'], { STOP_AT: 'pods' })];
    await Promise.all([doomed.reaches('pods'), survivor.reaches('pods')]);
    doomed.kill('SIGKILL');
    await assertEndedBy(doomed, 'SIGKILL');
    const said = await home.clean();
    assert.ok(said.includes(`Removed ${doomed.cluster()}`), said);
    assert.ok(said.includes(`Left ${survivor.cluster()}`), said);

    // A whole kind cluster with its loop devices, sealed like any other, that `home` has no record of.
    const elsewhere = await newHome();
    defer(() => elsewhere.remove());
    const stranger = elsewhere.run([], { STOP_AT: 'pods' });
    survivor.goOn();
    await assertEndedBy(survivor, 0);
    await stranger.reaches('pods');
    assert.ok((await home.clean()).includes(`Removed ${survivor.cluster()}`));
    await assertNothingLeft(home);
    stranger.goOn();
    await assertEndedBy(stranger, 0);

    await assertVerdict(home, doomed, 'inconclusive');
    await assertVerdict(home, survivor, 'passed');
    await assertVerdict(elsewhere, stranger, 'passed');
    await assertNothingLeft(elsewhere);
  },
});
