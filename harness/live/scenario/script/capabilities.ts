/** What a scenario may need of a driver. docs/drivers.md says how each is learnt. */
export const CAPABILITIES = [
  'attach',
  'block',
  'controller',
  'controllerPublish',
  'move',
  'multipods',
  'readWriteOncePod',
  'stage',
] as const;

export type Capability = (typeof CAPABILITIES)[number];
