import type * as z from 'zod/mini';

/** Gives nothing for text that is cut short, is not JSON, or has another shape. Fields that the shape lacks are dropped. */
export function parseJson<Value>(shape: z.ZodMiniType<Value>, text: string): Value | undefined {
  try {
    return shape.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
