import { agentGone, agentKilled, apiServerGone, apiServerKilled } from './losses.ts';
import { runCases } from './suite.ts';

await runCases('a daemon is lost', {
  'the agent is killed, and comes back': agentKilled,
  'the agent stays away': agentGone,
  'the API server is killed, and comes back': apiServerKilled,
  'the API server stays away': apiServerGone,
});
