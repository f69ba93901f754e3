// Compiles the harness and the suites into dist/, and bundles the agent and the script of report.html into a file each.
import { chmod, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { execa } from 'execa';
import { agentBundle, packageRoot, pageScriptBundle } from '../harness/package.ts';

process.chdir(packageRoot);
await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: ['harness/agent/main.ts'],
  outfile: agentBundle,
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
});
await build({ entryPoints: ['harness/judging/report/html/browser/main.ts'], outfile: pageScriptBundle, bundle: true });
await execa('tsc', ['--project', 'tsconfig.build.json'], { preferLocal: true, stdio: 'inherit' });
await chmod('dist/harness/cli/main.js', 0o755);
