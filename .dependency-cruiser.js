// Which folder may import which. `npm run lint` holds the source to it, types included.

/** In each list, a folder may import only those before it. */
const LAYERS = {
  '': ['eventing', 'functions', 'infra'],
  'eventing/': [
    'support',
    'kube',
    'api',
    'redaction',
    'controller',
    'rollout',
    'telemetry',
    'http',
    'knative',
    'source',
    'replay',
    'mistakes',
    'testing',
  ],
  'eventing/kube/': ['client', 'memory'],
  'eventing/replay/': ['recording', 'input', 'engine', 'report', 'expect', 'send', 'preview'],
  'infra/': [
    'local',
    'settings',
    'process',
    'manifests',
    'doctor',
    'status',
    'project',
    'scaffold',
    'bundle',
    'package',
    'cli',
    'action',
  ],
};

const oneWay = Object.entries(LAYERS).flatMap(([parent, folders]) =>
  folders.map((folder, i) => ({
    name: 'one-way',
    from: { path: `^${parent}${folder}/` },
    to: { path: `^${parent}(${folders.join('|')})/`, pathNot: `^${parent}(${folders.slice(0, i + 1).join('|')})/` },
  })),
);

const everyFolderHasItsPlace = Object.entries(LAYERS).map(([parent, folders]) => ({
  name: 'folder-missing-from-LAYERS',
  from: { path: `^${parent}[^/]+/`, pathNot: `^${parent}(${folders.join('|')})/` },
  to: {},
}));

const rules = [
  { name: 'no-cycle', from: {}, to: { circular: true } },
  ...oneWay,
  ...everyFolderHasItsPlace,
  { name: 'kube-knows-no-client', from: { path: '^eventing/kube/[^/]+$' }, to: { path: '^eventing/kube/.+/' } },
  {
    name: 'functions-import-only-the-entry-points',
    // The models are played by a replay, and are no functions.
    from: { path: '^functions/', pathNot: '^functions/_ocm/models/' },
    to: { path: '^eventing/', pathNot: '^eventing/api/(index|kinds)\\.ts$' },
  },
  {
    name: 'no-function-imports-another',
    from: { path: '^functions/([^/]+)/' },
    to: { path: '^functions/', pathNot: '^functions/($1|_ocm)/' },
  },
];

export default {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
