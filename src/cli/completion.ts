// `keelson completion`. Each shell's script only passes the words on to `keelson __complete`, which knows the commands.
import { Argument, type Command } from 'commander';
import type { LookUp } from './completion-words.ts';

/** With no candidate, each falls back to the names of files. */
const SCRIPTS = {
  bash: `_keelson() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do COMPREPLY+=("$candidate"); done \\
    < <("\${COMP_WORDS[0]}" __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _keelson keelson`,
  zsh: `#compdef keelson
_keelson() {
  local -a candidates
  candidates=(\${(f)"$("\${words[1]}" __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#candidates} )); then compadd -a candidates; else _files; fi
}
if [[ $funcstack[1] == _keelson ]]; then _keelson; else compdef _keelson keelson; fi`,
  fish: `function __keelson_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l candidates ($words[1] __complete -- $words[2..] "$current" 2>/dev/null)
  if set -q candidates[1]
    printf '%s\\n' $candidates
  else
    __fish_complete_path "$current"
  end
end
complete -c keelson -f -a '(__keelson_complete)'`,
};

export function registerCompletion(program: Command): void {
  program
    .command('completion')
    .description('print a script that completes commands, flags and names')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .addHelpText(
      'after',
      '\nbash, zsh:  source <(keelson completion SHELL)\nfish:       keelson completion fish | source',
    )
    .action((shell: keyof typeof SCRIPTS) => console.log(SCRIPTS[shell]));
  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => {
      const { candidatesFor } = await import('./completion-words.ts');
      const lookUp: LookUp = async (...query) => (await import('./completion-names.ts')).lookUp(...query);
      for (const candidate of await candidatesFor(program, words, lookUp)) console.log(candidate);
    });
}
