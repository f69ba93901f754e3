import { ADDRESSES } from './addresses.ts';
import { ENDINGS } from './endings.ts';
import { CONTROL_PLANE } from './control-plane.ts';
import { GRACE } from './grace.ts';
import { HOOKS } from './hooks.ts';
import type { Mechanism } from './mechanism.ts';
import { ORPHANS } from './orphans.ts';
import { POD_STATUS } from './pod-status.ts';
import { READINESS } from './readiness.ts';
import { REPORTING } from './reporting.ts';
import { RUNTIME_ANSWERS } from './runtime-answers.ts';
import { SHIMS } from './shims.ts';
import { VOLUME_RELEASE } from './volume-release.ts';
import { VOLUME_TEARDOWN } from './volume-teardown.ts';

/** The first that sees a finding names it. */
export const MECHANISMS: readonly Mechanism[] = [
  ...VOLUME_RELEASE,
  ...VOLUME_TEARDOWN,
  ...ORPHANS,
  ...ADDRESSES,
  ...SHIMS,
  ...HOOKS,
  ...GRACE,
  ...ENDINGS,
  ...RUNTIME_ANSWERS,
  ...REPORTING,
  ...POD_STATUS,
  ...READINESS,
  ...CONTROL_PLANE,
];
