// What a driver can do, from its file, from Kubernetes' objects and from its own answers.
import type { V1Node, V1NodeSelector, V1NodeSelectorRequirement } from '@kubernetes/client-node';
import type { DriverDefinition } from '../../cluster/driver-definition.ts';
import type { Driver } from '../../scenario/script/driver.ts';

export interface Evidence extends Pick<DriverDefinition, 'declared' | 'accessModes'> {
  attachRequired: boolean;
  stages: boolean;
  publishes: boolean;
  /** Whether the controller's socket was found, so that its calls are recorded and its pod is known. */
  hasController: boolean;
  /** The workers that have its node plugin. A trial volume was asked for on the first. */
  workers: V1Node[];
  trialAffinity?: V1NodeSelector;
}

export function abilitiesOf(evidence: Evidence): Pick<Driver, 'workers' | 'lacks'> {
  const { declared, accessModes, attachRequired, stages, publishes, hasController, workers, trialAffinity } = evidence;
  const reach = workers.filter((node) => trialAffinity?.nodeSelectorTerms.some((term) => matches(node, term)) ?? true);
  // If each volume is made where it is wanted and stays there, every worker can have its own.
  const usable = reach.length === 1 && reach[0] === workers[0] ? workers : reach;
  const whyFixed = [
    declared.singleNodeVolume && 'its file says singleNodeVolume',
    workers.length === 1 && 'it runs on one worker',
    reach.length === 1 && "its volumes' node affinity names one",
  ].find(Boolean);
  const whyShared = [
    !attachRequired && 'attachRequired is false',
    accessModes.some((mode) => mode.endsWith('Many')) && `its volumes are ${accessModes.join()}`,
  ].find(Boolean);
  const undeclared = (name: keyof typeof declared, what: string) =>
    !declared[name] && `${what} (its file does not declare ${name})`;
  const noController = !hasController && 'has no controller whose socket could be found';
  const lacks = {
    attach: whyShared && `does not attach a volume to one node at a time (${whyShared})`,
    block: undeclared('block', 'has no raw block volumes'),
    controller: noController,
    controllerPublish:
      noController || ((!attachRequired || !publishes) && 'is not called to attach (no ControllerPublishVolume)'),
    move: whyFixed && `cannot move a volume between nodes (${whyFixed})`,
    multipods: undeclared('multipods', 'serves one pod at a time'),
    readWriteOncePod: undeclared('readWriteOncePod', 'has no ReadWriteOncePod volumes'),
    stage: !stages && 'does not stage volumes (no NodeStageVolume)',
  };
  return {
    workers: usable.map(({ metadata }) => metadata!.name!),
    lacks: Object.fromEntries(Object.entries(lacks).filter(([, reason]) => reason)),
  };
}

/** A provisioner writes only `In`, with one value for each key of the volume's topology. */
function matches({ metadata }: V1Node, term: { matchExpressions?: V1NodeSelectorRequirement[] }): boolean {
  return (term.matchExpressions ?? []).every(
    ({ key, operator, values = [] }) => operator !== 'In' || values.includes(metadata?.labels?.[key] ?? ''),
  );
}
