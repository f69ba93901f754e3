// A scenario is run without being type-checked, so a misspelt field would be ignored in silence.
import { nearest } from '../../../judging/nearest.ts';
import { plainLine } from '../../../judging/report/plain-text.ts';

/** Every field of the type, so that the compiler keeps the two in step. */
export type Fields<Type> = Record<keyof Type, true>;

const warned = new Set<string>();

export const unknownFields = <Given extends object>(given: Given, fields: NoInfer<Fields<Given>>): string[] =>
  Object.keys(given)
    .filter((name) => !Object.hasOwn(fields, name))
    .map((name) => `unknown field "${name}"; the nearest is ${nearest(name, Object.keys(fields), 1).join()}`);

/** It only warns, as a script may keep fields of its own there. */
export function warnOfUnknownFields<Given extends object>(
  where: string,
  given: Given,
  fields: NoInfer<Fields<Given>>,
): void {
  for (const problem of unknownFields(given, fields)) {
    const warning = plainLine(`warning: ${where}: ${problem}`);
    if (!warned.has(warning)) console.error(warning);
    warned.add(warning);
  }
}
