// Arbitrary events, derived from the schema so that a new kind or field is covered too.
import fc from 'fast-check';
import { z } from 'zod';
import { eventSchema, type Event } from '../../harness/history/events.ts';

const PATHS = ['/pods/a/volumes/fc/a', '/pods/b/volume-subpaths/a/0', '/volumeDevices/publish/a/b', '/global'];

/** Few names, so that events meet each other's objects, and the words that the judge looks for. */
const WORDS: Record<string, string[] | undefined> = {
  kubernetes: ['v1.21.2', 'v1.34.3', 'v0.0.0-master', ''],
  kubelet: ['v1.21.2', 'v1.34.3', 'v0.0.0-master', ''],
  phase: ['Pending', 'Running', 'Succeeded', 'Failed'],
  method: [
    'StopContainer',
    'StopPodSandbox',
    'NodeStageVolume',
    'NodePublishVolume',
    'NodeUnstageVolume',
    'constructor',
  ],
  code: ['OK', 'NotFound', 'Unknown'],
  path: PATHS,
  device: ['7:0', '0:1'],
  devices: ['7:0'],
  claim: ['a/a', 'a/b'],
  accessModes: ['ReadWriteOnce', 'ReadWriteOncePod'],
  source: ['api', 'a'],
  user: ['system:node:a', 'admin'],
  reason: ['FailedKillPod', 'NodeAffinity', 'Evicted', 'DeadlineExceeded'],
  line: [
    'Failed to delete pod pod="a/a" pod not found',
    'Could not construct volume information',
    'Stopping kubelet',
    'Container a failed liveness probe pod="a/a"',
    'Shutdown manager killing pod pod="a/a"',
    '"SyncLoop REMOVE" source="file" pods=["a/a"]',
    '"SyncLoop ADD" source="file" pods=["a/a"]',
    'Eviction manager: pods ranked for eviction pods=["a/a"]',
  ],
};
const NAMES = ['a', 'a', 'a', 'b', ''];
const STEPS = [0, 0, 500, 3000, 200_000];

/** Any events that the schema accepts, in any order, with a tick now and then. */
export const anyEvents: fc.Arbitrary<Event[]> = fc
  .array(
    fc.tuple(
      // A new cluster empties the world, and is better seldom.
      arbitrary(eventSchema).filter((event) => !/cluster/.test((event as Event).kind) || (event as Event).t === 0),
      fc.constantFrom(...STEPS),
    ),
    { minLength: 150, maxLength: 150 },
  )
  .map((steps) => {
    let t = 0;
    return steps.flatMap(([event, step]): Event[] => {
      const parsed = eventSchema.parse({ ...(event as Event), t });
      t += step;
      return step === 0 ? [parsed] : [parsed, { t: t - 1, kind: 'tick', load: 1 }, { t, kind: 'tick', load: 1 }];
    });
  });

function arbitrary(schema: z.core.$ZodType, field = ''): fc.Arbitrary<unknown> {
  if (schema instanceof z.ZodOptional) return fc.option(arbitrary(schema.unwrap(), field), { nil: undefined, freq: 2 });
  if (schema instanceof z.ZodString) return fc.constantFrom(...(WORDS[field] ?? NAMES));
  if (schema instanceof z.ZodNumber)
    return fc.constantFrom(...[0, 1, 30, -1, 0.5].filter((each) => schema.safeParse(each).success));
  if (schema instanceof z.ZodBoolean) return fc.boolean();
  if (schema instanceof z.ZodLiteral) return fc.constantFrom(...schema.values);
  if (schema instanceof z.ZodEnum) return fc.constantFrom(...schema.options);
  if (schema instanceof z.ZodArray) return fc.array(arbitrary(schema.element, field), { maxLength: 2 });
  if (schema instanceof z.ZodUnion) return fc.oneof(...schema.options.map((option) => arbitrary(option)));
  if (schema instanceof z.ZodRecord)
    return fc.dictionary(fc.constantFrom('cpu', 'a'), arbitrary(schema.valueType, field), { maxKeys: 2 });
  if (!(schema instanceof z.ZodObject)) throw new Error(`No arbitrary for the type of "${field}"`);
  const fields = Object.entries<z.core.$ZodType>(schema.shape);
  return fc.record(Object.fromEntries(fields.map(([name, each]) => [name, arbitrary(each, name)])));
}
