// Reads what a component's parameters are: the rules from its definitions, and the files from its ConfigMaps.
import { ConfigMap } from '../../api/core.ts';
import { type Component, ComponentParameter } from '../../api/kinds.ts';
import { choices } from '../../api/problems.ts';
import { configMapName } from '../../controllers/component/files.ts';
import { layerParameters, type ParameterFile, parameterFilesOf } from '../../controllers/component/parameters.ts';
import type { Parameters } from '../../engines/engine.ts';
import { engineOf } from '../../engines/engines.ts';
import { namedOrAll, type Part } from './parts.ts';
import type { Session } from './session.ts';
import type { Survey } from './survey.ts';

export interface FileFlags {
  readonly components?: readonly string[];
  readonly configSpec?: string;
  readonly configFile?: string;
}

export interface LiveFile extends ParameterFile {
  /** As it is in force. */
  readonly text: string;
}

export interface Settings {
  readonly part: Part;
  readonly files: readonly LiveFile[];
  /** What the user has set, in force or not. */
  readonly asked: Parameters;
  /** The keys for which some shard has been given another value than the first. */
  readonly disputed?: readonly string[];
  readonly status: ComponentParameter['status'];
}

/** Of the named components, or of all that have parameters. A sharding's are those of its first shard. */
export async function readSettings(session: Session, found: Survey, { components }: FileFlags): Promise<Settings[]> {
  const parts = namedOrAll(found.parts, components);
  const all = await Promise.all(parts.map((part) => settingsOf(session, found, part)));
  const bare = all.filter(({ files }) => files.length === 0).map(({ part }) => part);
  const [first] = bare;
  if (first && (components || bare.length === all.length))
    throw new Error(`${first.name} ${first.components.length > 0 ? 'has no parameters' : 'has not been made yet'}`);
  return all.filter(({ files }) => files.length > 0);
}

function rulesOf({ catalogue }: Survey, { spec }: Component): ParameterFile[] {
  const offer = catalogue.offers.get(spec.compDef);
  const engine = offer && engineOf(offer.definition);
  return offer && engine ? parameterFilesOf(offer, engine, spec) : [];
}

async function settingsOf({ client, namespace }: Session, found: Survey, part: Part): Promise<Settings> {
  const [component] = part.components;
  if (!component) return { part, files: [], asked: {}, status: undefined };
  const withText = async (file: ParameterFile): Promise<LiveFile> => {
    const name = configMapName(component.metadata, file.rules.templateName);
    const text = (await client.get(ConfigMap, { namespace, name }))?.data?.[file.rules.fileName];
    if (text === undefined)
      throw new Error(`ConfigMap ${name} does not hold ${file.rules.fileName} yet; try again in a moment`);
    return { ...file, text };
  };
  const [files, stored] = await Promise.all([
    Promise.all(rulesOf(found, component).map(withText)),
    client.list(ComponentParameter, { namespace }),
  ]);
  const overrides = new Map(stored.map((one) => [one.metadata.name, one]));
  const each = part.components.map(({ metadata, spec }) => layerParameters(spec, overrides.get(metadata.name)?.spec));
  const [asked = {}] = each;
  const keys = new Set(each.flatMap((values) => Object.keys(values)));
  const disputed = [...keys].filter((key) => each.some((values) => values[key] !== asked[key]));
  return { part, files, asked, disputed, status: overrides.get(component.metadata.name)?.status };
}

export const isChosen = ({ rules }: ParameterFile, { configSpec, configFile }: FileFlags): boolean =>
  rules.templateName === (configSpec ?? rules.templateName) && rules.fileName === (configFile ?? rules.fileName);

/** The first file that the flags allow. Throws if they allow none. */
export function firstFile(all: readonly Settings[], flags: FileFlags): LiveFile {
  const files = all.flatMap((settings) => settings.files);
  const file = files.find((candidate) => isChosen(candidate, flags));
  if (file) return file;
  const offered = new Set(
    files.map(({ rules }) => (flags.configSpec ? `${rules.fileName} in ${rules.templateName}` : rules.fileName)),
  );
  throw new Error(
    `no file that takes parameters matches "${flags.configFile ?? flags.configSpec}"; ${choices([...offered])}`,
  );
}
