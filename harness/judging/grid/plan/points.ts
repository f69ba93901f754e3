// The steps of a pod's life at which a plan can act, in their order.
import { METHODS, traitsOf, type Method } from '../calls.ts';
import { MOMENTS, stepId, type Step } from '../cell.ts';

export interface Point {
  id: string;
  /** In `recovery` a kubelet that was restarted under the running pod takes it up again. */
  phase: 'set-up' | 'running' | 'recovery' | 'teardown';
  /** Absent for `running`. */
  method?: Method | 'ListPodSandbox';
  when?: Step['when'];
  second?: boolean;
  /** Whose work it is, besides the kubelet's. */
  side?: 'volume' | 'runtime';
}

const pointAt = (step: Step): Point => ({
  ...step,
  id: stepId(step),
  phase: traitsOf(step.method).phase,
  side: traitsOf(step.method).api === 'cri' ? 'runtime' : 'volume',
});

const around = (method: Method, second = false) => MOMENTS.map((when) => pointAt({ method, when, second }));

const during = (phase: Point['phase']) =>
  METHODS.filter((method) => traitsOf(method).phase === phase).flatMap((method) => [
    ...around(method),
    ...(method === 'StopContainer' ? around(method, true) : []),
  ]);

const repeated = (point: Point): Point => ({ ...point, id: point.id.replace('-', '-repeated-'), phase: 'recovery' });

export const RUNNING: Point = { id: 'running', phase: 'running' };

export const POINTS: Point[] = [
  ...during('set-up'),
  RUNNING,
  repeated({ id: 'before-list-pod-sandbox', phase: 'recovery', method: 'ListPodSandbox', when: 'before' }),
  ...[...around('NodeStageVolume'), ...around('NodePublishVolume')].map(repeated),
  ...during('teardown'),
];

const BY_ID = new Map(POINTS.map((point, index) => [point.id, { point, index }]));

export const pointNamed = (id: string): Point => BY_ID.get(id)!.point;

export const placeOf = ({ id }: Point): number => BY_ID.get(id)!.index;

/** Both ends included. */
export const between =
  (first: string, last: string) =>
  (point: Point): boolean =>
    placeOf(point) >= placeOf(pointNamed(first)) && placeOf(point) <= placeOf(pointNamed(last));

/** The kubelet makes these up to a minute after the pod has gone, and nothing waits for them. */
export const isCollection = ({ method }: Point): boolean => method?.startsWith('Remove') ?? false;
