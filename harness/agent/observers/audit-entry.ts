import * as z from 'zod/mini';
import type { NodeReport } from '../../history/events.ts';
import { parseJson } from '../json.ts';

const text = z.optional(z.string());
const user = z.nullish(z.object({ username: text }));
const deleteOptions = z.object({ gracePeriodSeconds: z.nullish(z.number()), dryRun: z.nullish(z.array(z.string())) });
const time = z.string().check(z.refine((value) => !Number.isNaN(Date.parse(value))));

const auditEntry = z.object({
  stage: text,
  verb: text,
  requestURI: text,
  user,
  impersonatedUser: user,
  userAgent: text,
  objectRef: z.nullish(z.object({ resource: text, subresource: text, apiGroup: text, namespace: text, name: text })),
  responseStatus: z.nullish(z.object({ code: z.optional(z.number()) })),
  requestObject: z.nullish(z.object({ ...deleteOptions.shape, deleteOptions: z.nullish(deleteOptions) })),
  requestReceivedTimestamp: time,
  stageTimestamp: time,
});

export interface Deletion {
  request: Omit<Extract<NodeReport, { kind: 'audit' }>, 'tookMs'>;
  /** Both in wall time. */
  receivedAt: number;
  answeredAt: number;
}

/** Whether a line may tell of a deletion in a form that is not understood. */
export function isUnreadable(line: string): boolean {
  if (line.trim() === '' || parseJson(auditEntry, line)?.verb) return false;
  return /^(delete|create|$)/.test(parseJson(z.object({ verb: text }), line)?.verb ?? '');
}

/** Gives nothing for a line that is not a real request to delete pods or namespaces. */
export function parseAuditEntry(line: string): Deletion | undefined {
  const entry = parseJson(auditEntry, line);
  if (!entry) return undefined;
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

function optionsIn(query: URLSearchParams): z.infer<typeof deleteOptions> {
  const grace = parseInt(query.get('gracePeriodSeconds') ?? '', 10);
  return { gracePeriodSeconds: Number.isNaN(grace) ? undefined : grace, dryRun: query.getAll('dryRun') };
}
