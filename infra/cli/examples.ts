import type { Command } from 'commander';

/** By command, what each example is for and its arguments. */
const EXAMPLES: Partial<Record<string, Readonly<Record<string, string>>>> = {
  '': {
    'See what hubfn would change on your hub, and change nothing': 'plan --preset ocm',
    "See a command's flags and examples": 'replay --help',
  },
  replay: {
    'Play a cluster joining, with its agent': 'replay cluster.yaml --agents',
    "Find one cluster's story in a recording": 'replay night.jsonl.gz --key east --since 2030-01-01T02:00:00Z',
    'Browse the whole night': 'replay night.jsonl --html night.html',
  },
  plan: {
    'Ask why one cluster is as it is': 'plan --key east',
    'Review a branch with no hub': 'plan --offline --base main clusters/ -o markdown --fail-on delete',
  },
  record: { 'Record a night': 'record night.jsonl.gz --duration 8h' },
  status: { 'See what needs a person': 'status', "See one cluster's story": 'status east' },
  rollout: { 'See whether a fleet-wide change is held': 'rollout status' },
  'rollout status': { "See one function's rollout": 'rollout status addon-render' },
  'rollout approve': { 'Let a held change go on': 'rollout approve addon-render' },
  'rollout pause': { 'Start no further wave': 'rollout pause addon-render' },
  serve: { "Take one function's events, and write nothing": 'serve --only hub-accept --port 8080 --dry-run' },
  dev: { 'Run against your hub, and write nothing': 'dev --preset ocm --dry-run' },
  watch: { 'Feed a function that runs on this machine': 'watch --only hub-accept --sink http://127.0.0.1:8080' },
  manifests: {
    'Install on Knative': 'manifests --preset ocm --image example.com/hubfn:1.0 | kubectl apply -f -',
    'Write a chart that needs no Knative':
      'manifests --platform kubernetes --image example.com/hubfn:1.0 --chart chart',
  },
  doctor: { 'Check a hub before you install': 'doctor --preset ocm', 'Check what is deployed': 'doctor' },
  functions: { "See one function's rights and settings": 'functions --only cluster-lease' },
  init: { 'Start a project of your own': 'init my-functions' },
  new: { 'Add a function and its test to this project': 'new team-label' },
  build: { "Bundle this project's functions for an image": 'build' },
  kind: { 'Type a CRD that the hub has': 'kind placements.cluster.open-cluster-management.io' },
  completion: {
    'For bash, with the bash-completion package': 'completion bash > ~/.local/share/bash-completion/completions/hubfn',
    'For zsh, with compinit': 'completion zsh > "${fpath[1]}/_hubfn"',
    'For fish': 'completion fish > ~/.config/fish/completions/hubfn.fish',
  },
};

/** What follows a command's help. */
export function examplesOf({ command }: { readonly command: Command }): string {
  const examples = Object.entries(EXAMPLES[pathOf(command).join(' ')] ?? {});
  const lines = examples.map(([purpose, args]) => `  # ${purpose}\n  hubfn ${args}`);
  return lines.length > 0 ? `\nExamples:\n${lines.join('\n\n')}` : '';
}

function pathOf(command: Command): string[] {
  return command.parent ? [...pathOf(command.parent), command.name()] : [];
}
