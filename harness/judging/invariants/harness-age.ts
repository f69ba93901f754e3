// Which deadlines the harness that recorded a history stayed for. One that it did not know would be left open.
// No history says: its format and its tool's version are the same throughout. So the harness's age is guessed from the
// kinds of object that it listed, which have nothing else to do with these deadlines.
import type { World } from '../world/world.ts';
import { hasListed } from './stored-queries.ts';

/** For an attachment that is left, stranded or unlisted. */
export const staysForDetaches = (world: World): boolean => hasListed(world, 'PersistentVolumeClaim');

/** For the controller to give up on an attach. A harness whose role may not list quotas is taken for an older one. */
export const staysForUncertainAttaches = (world: World): boolean => hasListed(world, 'ResourceQuota');
