// What a watch must be allowed, asked of the API server before anything is made.
import { EnvironmentError } from '../../../errors.ts';
import { OBJECT_KINDS, OPTIONAL_KINDS } from '../../../history/objects.ts';
import { ownsNamespace, type Installation } from './objects.ts';
import { create, type Requester } from './requests.ts';

export interface Right {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  namespace?: string;
}

const REVIEWS = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';

const rights = (verbs: string[], of: Omit<Right, 'verb'>): Right[] => verbs.map((verb) => ({ verb, ...of }));
const toFollow = ({ group, resource }: Omit<Right, 'verb'>) => rights(['list', 'watch'], { group, resource });

export const SECRET_RIGHTS = toFollow({ group: '', resource: 'secrets' });

export function rightsFor(installation: Installation): Right[] {
  const { namespace } = installation;
  const followed = [
    ...['nodes', 'namespaces', 'persistentvolumes', 'pods', 'events'].map((resource) => ({ group: '', resource })),
    { group: 'storage.k8s.io', resource: 'volumeattachments' },
    ...Object.entries(OBJECT_KINDS).flatMap(([kind, each]) => (OPTIONAL_KINDS.includes(kind) ? [] : each)),
  ];
  return [
    ...followed.flatMap(toFollow),
    ...rights(['create', 'patch', 'list', 'delete'], { group: 'scheduling.k8s.io', resource: 'priorityclasses' }),
    ...(ownsNamespace(installation) ? rights(['create', 'delete'], { group: '', resource: 'namespaces' }) : []),
    ...rights(['create', 'delete'], { group: 'apps', resource: 'daemonsets', namespace }),
    ...rights(['delete'], { group: '', resource: 'pods', namespace }),
    // A WebSocket begins as a GET, and from 1.35 needs both.
    ...rights(['get', 'create'], { group: '', resource: 'pods', subresource: 'exec', namespace }),
  ];
}

export async function missingAmong(api: Requester, wanted: Right[]): Promise<Right[]> {
  const isAllowed = async (resourceAttributes: Right) => {
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview' };
    const answer = await create(api, 'check permissions', REVIEWS, { ...review, spec: { resourceAttributes } });
    return (JSON.parse(answer) as { status?: { allowed?: boolean } }).status?.allowed === true;
  };
  const allowed = await Promise.all(wanted.map(isAllowed));
  return wanted.filter((_, index) => !allowed[index]);
}

/** Names every right that is missing. */
export async function checkPermissions(api: Requester, installation: Installation): Promise<void> {
  const verbs = new Map<string, string[]>();
  for (const { verb, group, resource, subresource, namespace } of await missingAmong(api, rightsFor(installation))) {
    const where = namespace && !ownsNamespace(installation) ? ` in ${namespace}` : '';
    const what = `${resource}${subresource ? `/${subresource}` : ''}${group ? `.${group}` : ''}${where}`;
    verbs.set(what, [...(verbs.get(what) ?? []), verb]);
  }
  if (verbs.size === 0) return;
  const list = [...verbs].map(([what, each]) => `${each.join(' and ')} ${what}`).join('; ');
  throw new EnvironmentError(
    `Nothing was made, as this user lacks permission to: ${list}. docs/existing-clusters.md has the role that it needs`,
  );
}
