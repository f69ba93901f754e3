// What the API server is asked to log for the audit observer. Only a deletion of pods or namespaces has its body logged.
import { CONTROLLER_PREFIX, OBJECT_KINDS, RELIED_ON } from '../history/objects.ts';

type Resources = { group: string; resource: string }[];

const core = (resource: string) => ({ group: '', resource });

/** The writes that tell a controller's removal of an object or a finalizer from a user's. */
export const WRITERS: Record<string, { verbs: string[]; resources: Resources }> = {
  'namespace-controller': {
    verbs: ['delete', 'deletecollection', 'update'],
    resources: [...RELIED_ON.map((kind) => OBJECT_KINDS[kind]), core('namespaces/finalize')],
  },
  'generic-garbage-collector': {
    verbs: ['delete', 'patch', 'update'],
    resources: [...Object.values(OBJECT_KINDS), core('pods')],
  },
  'ttl-after-finished-controller': { verbs: ['delete'], resources: [OBJECT_KINDS.Job] },
  'cronjob-controller': { verbs: ['delete'], resources: [OBJECT_KINDS.Job] },
  'job-controller': { verbs: ['patch'], resources: [core('pods')] },
  'statefulset-controller': { verbs: ['update'], resources: [core('persistentvolumeclaims')] },
  'pvc-protection-controller': { verbs: ['patch', 'update'], resources: [core('persistentvolumeclaims')] },
  'pv-protection-controller': { verbs: ['patch', 'update'], resources: [core('persistentvolumes')] },
};

export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived', 'ResponseStarted', 'Panic'],
  rules: [
    {
      level: 'Request',
      verbs: ['delete', 'deletecollection'],
      resources: [{ group: '', resources: ['pods', 'namespaces'] }],
    },
    { level: 'Request', verbs: ['create'], resources: [{ group: '', resources: ['pods/eviction'] }] },
    ...Object.entries(WRITERS).map(([name, { verbs, resources }]) => ({
      level: 'Metadata',
      users: [CONTROLLER_PREFIX + name],
      verbs,
      resources: resources.map(({ group, resource }) => ({ group, resources: [resource] })),
    })),
    { level: 'None' },
  ],
};
