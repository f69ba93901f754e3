import type { Scenario } from '../scenario/scenario.ts';

export interface Selected {
  scenario: Scenario;
  /** What selects it alone. */
  pattern: string;
}

export interface Attempt extends Selected {
  attempt: number;
}

export const attemptsAt = (selected: Selected[], repeat = 1): Attempt[] =>
  Array.from({ length: repeat }).flatMap((_, index) => selected.map((each) => ({ ...each, attempt: index + 1 })));
