// Installs each chart of a checkout of apecloud/kubeblocks-addons on a bare API server with Keelson, and tries its examples.
// No engine is run: there is no node, and no image is pulled.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ConfigMap } from '../../src/api/core.ts';
import { Cluster } from '../../src/api/kinds.ts';
import { isDefinition } from '../../src/controllers/definitions/kinds.ts';
import { columns, section } from '../../src/cli/terminal/text.ts';
import { catalogueOf } from '../../src/controllers/definitions/catalogue.ts';
import { withChartPermissions } from '../support/chart-permissions.ts';
import { startSimulation } from '../support/simulation.ts';
import { ADDON_NAMESPACE, chartsIn, definitionsByChart, install } from './charts.ts';
import { examplesIn, tryExample } from './examples.ts';

const [given, ...extra] = process.argv.slice(2);
// npm runs a script in the package's directory.
const checkout = resolve(process.env.INIT_CWD ?? '', given ?? '');
if (!given || extra.length > 0 || !existsSync(join(checkout, 'addons'))) {
  console.error('usage: npm run conformance -- DIR, where DIR is a checkout of apecloud/kubeblocks-addons');
  process.exit(2);
}

const simulation = await startSimulation(withChartPermissions);
const { client, kubeconfig } = simulation;
try {
  const refusals = new Map<string, string | undefined>();
  for (const chart of chartsIn(checkout)) {
    console.error(`installing ${chart}`);
    refusals.set(chart, await install(kubeconfig, checkout, chart));
  }
  console.error('trying the examples');
  const definitions = await definitionsByChart(client);
  const installed = {
    client,
    catalogue: catalogueOf([...definitions.values()].flat().filter(isDefinition)),
    templates: await client.list(ConfigMap, { namespace: ADDON_NAMESPACE }),
    examples: await examplesIn(client, checkout),
  };

  const rows = [['CHART', 'INSTALLS', 'AVAILABLE', 'RENDERED', 'ADJUSTED', 'OUTDATED']];
  const failures: string[] = [];
  const notes: string[] = [];
  const adjusted: string[] = [];
  for (const [chart, refusal] of refusals) {
    const own = definitions.get(chart) ?? [];
    const unavailable = own.filter(({ status }) => status.phase !== 'Available');
    const clusters = installed.examples.filter((one) => one.chart === chart && one.object.kind === Cluster.kind);
    const [current, outdated] = [clusters.filter((one) => !one.outdated), clusters.filter((one) => one.outdated)];
    const results = await Promise.all(current.map(async (one) => ({ ...one, ...(await tryExample(installed, one)) })));
    const failed = results.flatMap(({ file, failure }) => (failure ? [`${file}: ${failure}`] : []));
    const changed = results.flatMap(({ file, adjustments }) =>
      adjustments.length > 0 ? [`${file}: ${adjustments.join('; ')}`] : [],
    );
    adjusted.push(...changed);
    const share = (all: unknown[], bad: unknown[]) => `${all.length - bad.length}/${all.length}`;
    rows.push([
      chart,
      refusal ? 'no' : 'yes',
      share(own, unavailable),
      share(current, failed),
      String(changed.length || ''),
      String(outdated.length || ''),
    ]);
    failures.push(
      ...(refusal ? [`${chart}: ${refusal}`] : []),
      ...unavailable.map(({ kind, metadata, status }) => `${chart}: ${kind} ${metadata.name}: ${status.message}`),
      ...failed,
    );
    notes.push(...outdated.map((example) => `${example.file}: ${example.outdated}`));
  }

  console.log(
    [
      ...columns(rows),
      ...section('Outdated examples, which the API server refuses', notes),
      ...section('Examples that were adjusted', adjusted),
      ...section('Failures', failures),
    ].join('\n'),
  );
  process.exitCode = failures.length > 0 ? 1 : 0;
} finally {
  await simulation.stop();
}
