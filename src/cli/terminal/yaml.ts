// Writes YAML. It is a file of its own so that a command that prints a table need not load the library.
import { stringify } from 'yaml';

/** Kubernetes reads YAML 1.1, in which an unquoted `on` or `no` is a boolean. */
export const toYaml = (value: unknown): string =>
  stringify(value, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });
