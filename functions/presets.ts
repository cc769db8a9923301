// Which functions run together. This is data alone, so that reading it loads no function.

/** A set of functions that replaces whole controllers, with the defaults that a hub should have. */
export interface Preset {
  readonly name: string;
  readonly functions: readonly string[];
  /** What reports changes to its deployed functions, unless `--source` says otherwise. */
  readonly source: 'apiserver' | 'watcher';
  /** Sections of a settings file. The user's own file is merged over them. */
  readonly settings: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
}

/** What runs with neither `--only` nor `--preset`. */
export const DEFAULT_FUNCTIONS: readonly string[] = [
  'hub-accept',
  'cluster-lease',
  'addon-render',
  'addon-label',
  'hosted-kubeconfig',
];

/** The functions of each group do the same job in different ways, so only one of them may run. */
export const ALTERNATIVES: readonly (readonly string[])[] = [['addon-render', 'addon-enable']];

/** What `--take-over` adds to a preset. */
export const TAKE_OVER = 'take-over';

const REGISTRATION = ['hub-accept', 'cluster-lease', 'csr-approve', 'addon-label', 'cluster-sets'];

const HUB_DEFAULTS = {
  source: 'watcher',
  settings: { runtime: { sweepLeases: true, rollout: { enabled: true } } },
} as const;

export const PRESETS: readonly Preset[] = [
  { name: 'ocm', functions: REGISTRATION, ...HUB_DEFAULTS },
  { name: 'acm', functions: [...REGISTRATION, 'addon-enable', 'hosted-kubeconfig'], ...HUB_DEFAULTS },
];
