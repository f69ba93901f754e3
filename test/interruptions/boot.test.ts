import { SIGNALS } from './outcome.ts';
import { whileKubeadmRuns, whileNodesAreMade } from './signals.ts';
import { runCases } from './suite.ts';

await runCases(
  'a signal during the boot',
  Object.fromEntries(
    SIGNALS.flatMap((signal) => [
      [`${signal} while the engine makes the nodes`, whileNodesAreMade(signal)],
      [`${signal} while kubeadm runs`, whileKubeadmRuns(signal)],
    ]),
  ),
);
