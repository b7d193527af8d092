// What `keelson validate` and `keelson render` do.
import { renderCluster } from '../controllers/render.ts';
import { judge, type Verdict } from './manifest-check.ts';
import { readSources } from './manifest-files.ts';
import { parseSource } from './manifest-parse.ts';
import { listOfObjects, printLines, resourceName, serialise } from './terminal/print.ts';
import { counted, oneLine } from './terminal/text.ts';

export interface ManifestFlags {
  readonly filename: readonly string[];
  readonly recursive?: boolean;
  readonly namespace?: string;
}

export interface RenderFlags extends ManifestFlags {
  readonly output: 'yaml' | 'json' | 'name';
  readonly clusterDomain: string;
}

export async function validate(flags: ManifestFlags): Promise<void> {
  const { verdicts, errors } = await examine(flags);
  const valid = verdicts.filter(({ object, problems }) => object && problems.length === 0);
  printLines(valid.map(({ subject }) => `${subject} is valid`));
  refuse(errors);
}

/** Prints nothing unless all is valid, so that half of a result is never piped on. */
export async function render(flags: RenderFlags): Promise<void> {
  const { verdicts, errors } = await examine(flags);
  refuse(errors);
  const objects = verdicts.flatMap(({ resolved, around, companions = [] }) =>
    resolved ? [...companions, ...renderCluster(resolved, flags.clusterDomain, around)] : [],
  );
  if (objects.length === 0) throw new Error('the input holds no Cluster to render');
  if (flags.output === 'name') return printLines(objects.map(resourceName));
  if (flags.output === 'json') return void process.stdout.write(await serialise(listOfObjects(objects), 'json'));
  for (const object of objects) process.stdout.write(`---\n${await serialise(object, 'yaml')}`);
}

async function examine({
  filename,
  recursive,
  namespace = 'default',
  clusterDomain,
}: ManifestFlags & Partial<RenderFlags>) {
  const parsed = (await readSources(filename, recursive)).map(parseSource);
  const manifests = parsed.flatMap((source) => source.manifests);
  const verdicts = judge(manifests, namespace, clusterDomain);
  for (const verdict of verdicts) {
    if (!verdict.object && verdict.problems.length === 0)
      console.error(located(verdict, 'passed over, as Keelson does not serve this kind'));
  }
  const errors = [
    ...parsed.flatMap((source) => source.errors),
    ...verdicts.flatMap((verdict) => verdict.problems.map((problem) => located(verdict, problem))),
  ];
  if (manifests.length + errors.length === 0) throw new Error('the input holds no objects');
  return { verdicts, errors };
}

function located({ manifest, subject }: Verdict, message: string): string {
  return `${manifest.file}:${manifest.lineOf(message)}: ${oneLine(`${subject}: ${message}`)}`;
}

function refuse(errors: readonly string[]): void {
  if (errors.length === 0) return;
  console.error(errors.join('\n'));
  throw new Error(`found ${counted(errors.length, 'problem')}`);
}
