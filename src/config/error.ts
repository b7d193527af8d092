// The error that a bad file, schema, key or value raises, and how its message points at the cause.

/** A fault in the user's input. Its message names the line or the key, and is fit to show as it is. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

export function errorAt(text: string, offset: number, problem: string): ConfigError {
  const line = text.slice(0, offset).split(/\r\n?|\n/).length;
  return new ConfigError(`line ${line}: ${problem}`);
}

/** Quotes the user's text for a message, on one line and at a readable length. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 77)}...` : text);
}
