// The resources for which a kubelet admits or refuses a pod, as plain numbers of cores, bytes and pods.
import type { V1Pod } from '@kubernetes/client-node';

type Quantities = Record<string, string> | undefined;

const COUNTED = ['cpu', 'memory', 'ephemeral-storage', 'pods'];
const QUANTITY = /^([\d.]+(?:[eE][-+]?\d+)?)([numkKMGTPE]?)(i?)$/;
const POWERS: Record<string, number> = { n: -3, u: -2, m: -1, '': 0, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

export const toAmounts = (quantities: Quantities) => amountsBy((resource) => amountOf(quantities, resource));

/** Never less than the kubelet counts: init containers are added in, and a resize counts as its larger side. */
export function toRequests({ spec, status }: V1Pod) {
  const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])].map(({ name, resources }) => {
    const shown = statuses.find((each) => each.name === name);
    return [resources?.requests, shown?.allocatedResources, shown?.resources?.requests];
  });
  const parts = [...containers, [spec?.overhead], [spec?.resources?.requests]];
  return amountsBy((resource) =>
    parts.reduce((sum, sides) => sum + Math.max(...sides.map((side) => amountOf(side, resource))), 0),
  );
}

/** Never more than the kubelet counts: only main containers, and a resize counts as its smaller side. */
export function toLeastRequests({ spec, status }: V1Pod) {
  const containers = (spec?.containers ?? []).map(({ name, resources }) => {
    const shown = status?.containerStatuses?.find((each) => each.name === name);
    return [resources?.requests ?? {}, shown?.allocatedResources, shown?.resources?.requests].filter(Boolean);
  });
  return amountsBy((resource) =>
    containers.reduce((sum, sides) => sum + Math.min(...sides.map((side) => amountOf(side, resource))), 0),
  );
}

export function requestsOthers({ spec }: V1Pod): boolean {
  const parts = [...(spec?.initContainers ?? []), ...(spec?.containers ?? []), spec];
  return [spec?.overhead, ...parts.map((part) => part?.resources?.requests)].some((requests) =>
    Object.keys(requests ?? {}).some((resource) => !COUNTED.includes(resource)),
  );
}

function amountsBy(amount: (resource: string) => number): Record<string, number> | undefined {
  const entries = COUNTED.map((resource) => [resource, amount(resource)] as const).filter(([, each]) => each > 0);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function amountOf(quantities: Quantities, resource: string): number {
  const [, digits = '0', prefix = '', binary] = QUANTITY.exec(quantities?.[resource] ?? '') ?? [];
  const amount = Number(digits) * (binary ? 1024 : 1000) ** POWERS[prefix]!;
  return Number.isFinite(amount) ? amount : 0;
}
