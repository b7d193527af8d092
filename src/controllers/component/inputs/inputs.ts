// What a component takes from outside itself: variables, service references and rendered templates. Pure.
import { messageOf } from '../../../api/problems.ts';
import type { Variable } from '../../../api/variables.ts';
import { readConfig } from '../../../config/edit.ts';
import type { Files } from '../../../engines/engine.ts';
import { digest, isEmpty } from '../../digest.ts';
import { fileSetsOf } from '../files.ts';
import type { ParameterFile } from '../parameters.ts';
import type { Resolved } from '../resolve.ts';
import { grantedAccountOf } from './access.ts';
import { hostPortsOf } from './host-network.ts';
import { type References, referencesOf } from './references.ts';
import { Awaited, InputError, type Surroundings } from './surroundings.ts';
import { renderedFilesOf } from './templates.ts';
import { type Variables, variablesOf } from './variables.ts';

export interface Inputs extends Variables {
  readonly references: References;
  /** Before any parameter. */
  readonly files: Files;
  /** A digest of the inputs that only a new pod takes up. */
  readonly stamp?: string;
}

/** Why the inputs cannot be had now. */
export interface Shortfall {
  readonly message: string;
  /** Whether it may end without anyone's help. */
  readonly isWait: boolean;
}

export interface Supply {
  readonly inputs: Inputs;
  /** With their rendered text. */
  readonly parameterFiles: readonly ParameterFile[];
}

export function hasInputs(resolved: Pick<Resolved, 'definition' | 'spec'>): boolean {
  const { definition, spec } = resolved;
  return Boolean(
    definition.spec.vars?.length ||
    definition.spec.policyRules?.length ||
    spec.serviceRefs?.length ||
    spec.network?.hostNetwork ||
    spec.configs?.some(({ configMap }) => configMap) ||
    fileSetsOf(resolved).some(({ template }) => template),
  );
}

export function supplyOf(around: Surroundings, resolved: Resolved): Supply | Shortfall {
  try {
    hostPortsOf(resolved);
    const references = referencesOf(around, resolved);
    const variables = variablesOf(around, resolved, references);
    const files = renderedFilesOf(around, resolved, variables.values);
    const parameterFiles = resolved.parameterFiles.flatMap((file) => withText(file, files));
    const stamp = stampOf(resolved, files, variables);
    return { parameterFiles, inputs: { ...variables, references, files, stamp } };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const isWait = error instanceof Awaited;
    return { isWait, message: isWait ? `Waiting for ${error.message}` : error.message };
  }
}

function withText(file: ParameterFile, files: Files): ParameterFile[] {
  const { templateName, fileName } = file.rules;
  if (!files[templateName]) return [file];
  const defaults = files[templateName][fileName];
  try {
    return defaults === undefined ? [] : [{ ...file, defaults, defaultValues: readConfig(defaults, file.format) }];
  } catch (error) {
    throw new InputError(`${fileName} is not in the ${file.format.format} format once rendered: ${messageOf(error)}`);
  }
}

const isCredential = ({ valueFrom: { credentialVarRef, secretKeyRef, serviceRefVarRef } = {} }: Variable): boolean =>
  Boolean(credentialVarRef ?? secretKeyRef ?? serviceRefVarRef?.username ?? serviceRefVarRef?.password);

const isSize = ({ valueFrom: { resourceVarRef: asked } = {} }: Variable): boolean =>
  asked !== undefined && !asked.storage && !asked.multipleClusterObjectOption;

/**
 * The values of variables are not in it, so scaling restarts nothing. What a server sizes itself by is, and so is a file
 * that takes parameters, as nothing would tell it that its defaults have changed. So is what a pod's own spec has to name.
 */
function stampOf(resolved: Resolved, files: Files, { values }: Variables): string | undefined {
  const { vars = [] } = resolved.definition.spec;
  const sets = fileSetsOf(resolved);
  const readAtStart = {
    files: sets.filter(({ restartOnFileChange }) => restartOnFileChange).map(({ name }) => files[name]),
    managed: sets.filter(({ externalManaged }) => externalManaged).map(({ name }) => files[name]),
    sizes: vars.filter(isSize).map(({ name }) => values[name]),
    serviceRefs: resolved.spec.serviceRefs,
    credentials: vars.filter(isCredential),
    account: grantedAccountOf(resolved),
  };
  // What is unset is left out, so that a later version can add to this without restarting anything.
  const given = Object.entries(readAtStart).filter(([, value]) => !isEmpty(value));
  return given.length > 0 ? digest(Object.fromEntries(given)) : undefined;
}
