import type { V1NodeSelectorRequirement } from '@kubernetes/client-node';
import { UsageError } from '../../../errors.ts';

const KEY = String.raw`[\w./-]+`;
const PRESENCE = new RegExp(`^(!?)\\s*(${KEY})$`);
const EQUALITY = new RegExp(`^(${KEY})\\s*(==?|!=)\\s*([\\w.-]*)$`);
const SET = new RegExp(`^(${KEY})\\s+(in|notin)\\s*\\(([\\w.,\\s-]+)\\)$`);

/** A label selector as kubectl's `--selector` takes it, in the terms of a pod's node affinity. */
export function parseNodeSelector(selector: string): V1NodeSelectorRequirement[] {
  return selector.split(/,(?![^(]*\))/).map((typed) => {
    const term = typed.trim();
    const [, not, present] = PRESENCE.exec(term) ?? [];
    if (present) return { key: present, operator: not ? 'DoesNotExist' : 'Exists' };
    const [, key, operator, values = ''] = EQUALITY.exec(term) ?? SET.exec(term) ?? [];
    if (!key)
      throw new UsageError(`--node-selector: expected a term such as pool=a, !gpu or zone in (a,b), got "${term}"`);
    const isNegated = operator === '!=' || operator === 'notin';
    return { key, operator: isNegated ? 'NotIn' : 'In', values: values.split(',').map((value) => value.trim()) };
  });
}
