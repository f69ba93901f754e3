import { z } from 'zod';
import type { KnownIssue } from './known-issue.ts';
import { INVARIANT_IDS } from './results.ts';

const text = z.string().trim().min(1, 'must not be empty');

/** A finding must match every field that is given. */
export const waiverSchema = z.strictObject({
  /** The invariant. */
  waive: z.enum(INVARIANT_IDS),
  reason: text,
  clause: text.optional(),
  /** `*` stands for any run of characters. */
  namespace: text.regex(/^[a-z0-9*-]*$/, "Expected a namespace's name, in which * stands for anything").optional(),
  /** Each is on the pod or on its namespace. */
  labels: z
    .record(text, z.string('Expected text; put quotes around a number, true or false'))
    .refine((labels) => Object.keys(labels).length > 0, 'must not be empty')
    .optional(),
  finalizer: text.optional(),
  /** A CSI driver's name, or an in-tree plugin's, such as `fc`. */
  driver: text.optional(),
});

export type Waiver = z.infer<typeof waiverSchema>;

/** What `--known-issues` gives. A waiver's `place` is where it was written, such as `ours.yaml:12`. */
export type Listed = KnownIssue | (Waiver & { place?: string });

export const isWaiver = (entry: Listed): entry is Exclude<Listed, KnownIssue> => 'waive' in entry;

export const issuesAmong = (entries: readonly Listed[]): KnownIssue[] =>
  entries.filter((entry): entry is KnownIssue => !isWaiver(entry));
