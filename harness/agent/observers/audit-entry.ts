import * as z from 'zod/mini';
import type { NodeReport } from '../../history/events.ts';
import { CONTROLLER_PREFIX } from '../../history/objects.ts';
import { WRITERS } from '../audit-policy.ts';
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

type Entry = z.infer<typeof auditEntry>;
type Request<Kind> = Omit<Extract<NodeReport, { kind: Kind }>, 'tookMs'>;

export interface Audited {
  request: Request<'audit'> | Request<'write'>;
  /** Both in wall time. */
  receivedAt: number;
  answeredAt: number;
}

/** Whether a line may tell of a deletion in a form that is not understood. */
export function isUnreadable(line: string): boolean {
  if (line.trim() === '' || parseJson(auditEntry, line)?.verb) return false;
  return /^(delete|create|$)/.test(parseJson(z.object({ verb: text }), line)?.verb ?? '');
}

/** Gives nothing for a line that is neither a real request to delete pods or namespaces, nor a controller's write. */
export function parseAuditEntry(line: string): Audited | undefined {
  const entry = parseJson(auditEntry, line);
  if (entry?.stage !== 'ResponseComplete') return undefined;
  const request = deletionIn(entry) ?? writeIn(entry);
  const [receivedAt, answeredAt] = [Date.parse(entry.requestReceivedTimestamp), Date.parse(entry.stageTimestamp)];
  return request && { request, receivedAt, answeredAt };
}

function writeIn({ verb = '', user, objectRef, responseStatus }: Entry): Request<'write'> | undefined {
  const [controller, rule] =
    Object.entries(WRITERS).find(([name]) => CONTROLLER_PREFIX + name === user?.username) ?? [];
  const { resource, namespace, name } = objectRef ?? {};
  if (!controller || !rule?.verbs.includes(verb) || !resource || (responseStatus?.code ?? 0) >= 400) return undefined;
  return { kind: 'write', controller, verb, resource, namespace, name };
}

function deletionIn(entry: Entry): Request<'audit'> | undefined {
  const { resource, subresource, apiGroup, namespace, name } = entry.objectRef ?? {};
  const verb = entry.verb === 'create' && subresource === 'eviction' ? 'evict' : entry.verb;
  if (apiGroup || (resource !== 'pods' && resource !== 'namespaces')) return;
  if (verb !== 'evict' && verb !== 'delete' && verb !== 'deletecollection') return;

  const query = new URLSearchParams(entry.requestURI?.split('?')[1]);
  // The server reads a delete's options from the query only when there is no body.
  const options = verb === 'evict' ? entry.requestObject?.deleteOptions : (entry.requestObject ?? optionsIn(query));
  if (options?.dryRun?.length || (verb === 'evict' && query.has('dryRun'))) return;

  return {
    kind: 'audit',
    verb,
    resource,
    namespace: resource === 'pods' ? namespace : undefined,
    name,
    user: (entry.impersonatedUser ?? entry.user)?.username ?? '',
    userAgent: entry.userAgent ?? '',
    grace: options?.gracePeriodSeconds ?? undefined,
    code: entry.responseStatus?.code ?? 0,
  };
}

function optionsIn(query: URLSearchParams): z.infer<typeof deleteOptions> {
  const grace = parseInt(query.get('gracePeriodSeconds') ?? '', 10);
  return { gracePeriodSeconds: Number.isNaN(grace) ? undefined : grace, dryRun: query.getAll('dryRun') };
}
