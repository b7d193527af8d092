// Asks before something is destroyed or disrupted.
import { createInterface } from 'node:readline';

export interface ApprovalFlags {
  readonly autoApprove?: boolean;
}

export function requireTerminal(): void {
  if (!process.stdin.isTTY) throw new Error('nothing was changed: there is no terminal to ask on; pass --auto-approve');
}

/** Throws unless the user agrees. With `word`, only typing that word counts as agreeing. */
export async function confirm(question: string, { autoApprove }: ApprovalFlags, word?: string): Promise<void> {
  if (autoApprove) return;
  requireTerminal();
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((resolve) => {
    terminal.once('close', () => resolve(undefined));
    terminal.question(`${question} ${word ? `Type "${word}" to go on:` : '[y/N]'} `, resolve);
  });
  terminal.close();
  if (answer === undefined) console.error();
  const agrees = word ? answer?.trim() === word : /^y(es)?$/i.test(answer?.trim() ?? '');
  if (!agrees) throw new Error('not confirmed; nothing was changed');
}
