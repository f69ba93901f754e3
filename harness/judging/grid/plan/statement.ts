// A line of a scenario, as data. A plan is run from these and written out from these, so the two cannot differ.

/** A name in the scenario, such as `writer` or `namespace.name`. */
export class Name {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }
}

export interface Statement {
  /** What is called and awaited, such as `faults.stopKubelet`. */
  call: string;
  args: unknown[];
  /** The name that its value is given. */
  as?: string;
  /** It waits for a call that the plan's own faults can keep Kubernetes from making. */
  mayNeverCome?: boolean;
}

export const [NODE, OTHER, VOLUME, WRITER] = ['node', 'other', 'volume', 'writer'].map((path) => new Name(path)) as [
  Name,
  Name,
  Name,
  Name,
];

export const call = (path: string, ...args: unknown[]): Statement => ({ call: path, args });

export const named = (as: string, path: string, ...args: unknown[]): Statement => ({ as, call: path, args });

export const perhaps = (path: string): Statement => ({ call: path, args: [], mayNeverCome: true });

/** The first parts of the names that it uses. */
export const namesIn = ({ call: path, args }: Statement): string[] =>
  [path, ...args.flatMap(pathsIn)].map((each) => each.split('.')[0]!);

function pathsIn(value: unknown): string[] {
  if (value instanceof Name) return [value.path];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(pathsIn) : [];
}
