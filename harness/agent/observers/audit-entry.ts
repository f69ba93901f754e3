import type { NodeReport } from '../../history/events.ts';

interface DeleteOptions {
  gracePeriodSeconds?: number | null;
  dryRun?: string[];
}

interface AuditEntry {
  stage?: string;
  verb?: string;
  requestURI?: string;
  user?: { username?: string };
  impersonatedUser?: { username?: string };
  userAgent?: string;
  objectRef?: { resource?: string; subresource?: string; apiGroup?: string; namespace?: string; name?: string };
  responseStatus?: { code?: number };
  requestObject?: DeleteOptions & { deleteOptions?: DeleteOptions };
  requestReceivedTimestamp: string;
  stageTimestamp: string;
}

export interface Deletion {
  request: Omit<Extract<NodeReport, { kind: 'audit' }>, 'tookMs'>;
  /** Both in wall time. */
  receivedAt: number;
  answeredAt: number;
}

/** Gives nothing for a line that is not a real request to delete pods or namespaces. */
export function parseAuditEntry(line: string): Deletion | undefined {
  let entry: AuditEntry;
  try {
    entry = JSON.parse(line) as AuditEntry;
  } catch {
    return undefined;
  }
  const { resource, subresource, apiGroup, namespace, name } = entry.objectRef ?? {};
  const verb = entry.verb === 'create' && subresource === 'eviction' ? 'evict' : entry.verb;
  if (entry.stage !== 'ResponseComplete' || apiGroup || (resource !== 'pods' && resource !== 'namespaces')) return;
  if (verb !== 'evict' && verb !== 'delete' && verb !== 'deletecollection') return;

  const query = new URLSearchParams(entry.requestURI?.split('?')[1]);
  // The server reads a delete's options from the query only when there is no body.
  const options = verb === 'evict' ? entry.requestObject?.deleteOptions : (entry.requestObject ?? optionsIn(query));
  if (options?.dryRun?.length || (verb === 'evict' && query.has('dryRun'))) return;

  return {
    request: {
      kind: 'audit',
      verb,
      resource,
      namespace: resource === 'pods' ? namespace : undefined,
      name,
      user: (entry.impersonatedUser ?? entry.user)?.username ?? '',
      userAgent: entry.userAgent ?? '',
      grace: options?.gracePeriodSeconds ?? undefined,
      code: entry.responseStatus?.code ?? 0,
    },
    receivedAt: Date.parse(entry.requestReceivedTimestamp),
    answeredAt: Date.parse(entry.stageTimestamp),
  };
}

function optionsIn(query: URLSearchParams): DeleteOptions {
  const grace = parseInt(query.get('gracePeriodSeconds') ?? '', 10);
  return { gracePeriodSeconds: Number.isNaN(grace) ? undefined : grace, dryRun: query.getAll('dryRun') };
}
