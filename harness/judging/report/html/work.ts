// What a soak or a watch did: how much work, how long its deletions took, and every fault.
import type { Result } from '../../judge/results.ts';
import { type Markup, markup } from '../markup.ts';
import type { Fault, Faults } from '../timeline/faults.ts';
import type { Trends } from '../timeline/trends.ts';
import type { Evidence } from '../timeline/types.ts';
import { duration } from '../wording.ts';
import { entryList } from './entries.ts';
import { tiles } from './items.ts';

export function workSection(result: Result, { trends, faults }: Partial<Evidence> = {}): Markup {
  return markup`${result.soak && workDone(result, result.soak)}${trends && deletionTimes(trends)}${faults && faultList(faults)}`;
}

function workDone({ seconds, judged, checked }: Result, soak: NonNullable<Result['soak']>) {
  const { observedSeconds, lifecycles, faults, resumes, clusters, clusterAgeSeconds } = soak;
  const figures: [string | number | undefined, string][] = [
    [duration(observedSeconds), resumes > 0 ? `observed, of ${duration(seconds)}` : 'observed'],
    [lifecycles, 'pod lifecycles'],
    [checked?.['namespace-leaves-terminating'], 'namespaces deleted'],
    [judged?.volumes, 'volumes judged'],
    [faults, 'faults landed'],
    [resumes, resumes === 1 ? 'resume' : 'resumes'],
    [duration(clusterAgeSeconds), clusters > 1 ? `age of the last of ${clusters} clusters` : 'age of the cluster'],
  ];
  return markup`<section class="work"><h4>Work done</h4>${tiles(figures.flatMap(([value, label]) => (value === undefined ? [] : [[value, label]])))}</section>`;
}

function deletionTimes({ deletions: { count, percentiles } }: Trends) {
  return (
    count > 0 &&
    markup`<section class="deletions">
      <h4>Pod deletion time</h4>
      <p class="faint">From deletionTimestamp to gone, over ${count.toLocaleString('en')} ${count === 1 ? 'deletion' : 'deletions'} with a grace period.</p>
      ${tiles(percentiles.map(({ name, seconds }) => [`${seconds.toFixed(1)} s`, name]))}
    </section>`
  );
}

function faultList({ listed, landed, begun }: Faults) {
  const kinds = [...landed].sort(([, a], [, b]) => b - a);
  const missed = begun - kinds.reduce((sum, [, count]) => sum + count, 0);
  const entries = listed.map((fault) => ({
    t: fault.ms,
    node: fault.node,
    kind: fault.name,
    text: fault.detail + fateOf(fault),
  }));
  return (
    begun > 0 &&
    markup`<section class="faults">
      <h4>Faults <span class="faint">${begun.toLocaleString('en')} injected${missed > 0 && `, of which ${missed} did not land`}</span></h4>
      <ul class="kinds">${kinds.map(([name, count]) => markup`<li class="badge fault">${name} × ${count.toLocaleString('en')}</li>`)}</ul>
      ${entryList(entries, { label: 'faults', digits: 0 })}
      ${begun > listed.length && markup`<p class="faint">The first ${listed.length} are listed and marked. The history has the rest.</p>`}
    </section>`
  );
}

function fateOf({ landed, lastedMs }: Fault) {
  if (!landed) return ' (did not land)';
  return lastedMs === undefined ? ' (not healed)' : ` (${(lastedMs / 1000).toFixed(1)} s)`;
}
