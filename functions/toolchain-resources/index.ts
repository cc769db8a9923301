import * as z from 'zod';
import {
  type AccessSpec,
  defineFunction,
  isDeleting,
  type KeyMapper,
  type Kind,
  note,
  waitFor,
  type WatchSpec,
} from 'hubfn';
import { isDnsLabel, Namespace } from 'hubfn/kinds';
import { applyAll, type Instance, ownerLabel } from './apply.js';
import { BUILT_IN } from './embedded.js';
import { readFolder } from './folder.js';
import { SUPPORTED } from './kinds.js';
import { cautionsFor, grantsFor } from './rights.js';
import { loadTemplates } from './templates.js';

const settings = z
  .strictObject({
    side: z.enum(['host', 'member']).describe('Which of the two this cluster is: host or member.'),
    namespace: z
      .string()
      .refine(isDnsLabel, 'Not the name of a namespace.')
      .describe("The toolchain operator's namespace, and the value of {{.Namespace}}."),
    templates: z
      .union([z.string().min(1), z.record(z.string(), z.string())], 'Give a folder, or a map of file names to text.')
      .optional()
      .describe('Templates to use in place of the built-in ones: a folder, or a map of file names to text.'),
  })
  .transform(({ side, namespace, templates = BUILT_IN[side] }): Instance => {
    const [files, folder] = typeof templates === 'string' ? [readFolder(templates), templates] : [templates];
    return { side, namespace, templates: loadTemplates(files, namespace, folder) };
  });

const placeOf = (kind: Kind, { namespace }: Instance) => (kind.namespaced ? { namespace } : {});

function namesOf(kind: Kind, { templates }: Instance): string[] {
  return templates.filter((template) => template.kind === kind).map(({ object }) => object.metadata.name);
}

// There is one key, the namespace, so that events close together share a run.
function watches(instance: Instance): WatchSpec[] {
  const drift = { selector: { matchLabels: ownerLabel(instance) }, events: ['update', 'delete'] } as const;
  return SUPPORTED.flatMap(({ kind }) => {
    const names = namesOf(kind, instance);
    const key: KeyMapper = ({ name }) => (names.includes(name) ? { name: instance.namespace } : undefined);
    return names.length > 0 ? [{ kind, ...placeOf(kind, instance), ...drift, key }] : [];
  });
}

function access(instance: Instance): AccessSpec[] {
  return [
    { kind: Namespace, name: instance.namespace, metadataOnly: true },
    ...SUPPORTED.flatMap(({ kind }): AccessSpec[] => {
      const objects = { kind, ...placeOf(kind, instance) };
      return [
        { ...objects, selector: { matchLabels: ownerLabel(instance) }, verbs: ['list', 'delete'] },
        ...namesOf(kind, instance).map((name): AccessSpec => ({ ...objects, name, verbs: ['get', 'create', 'patch'] })),
      ];
    }),
  ];
}

export default defineFunction({
  name: 'toolchain-resources',
  summary: 'Keeps in place the account and RBAC with which a ToolchainCluster peer reaches this cluster',
  settings,
  portable: (section) =>
    typeof section.templates === 'string' ? { ...section, templates: readFolder(section.templates) } : section,
  for: ({ namespace }) => ({ kind: Namespace, name: namespace, events: ['add'] }),
  watches,
  access,
  grants: ({ templates }) => grantsFor(templates),
  cautions: ({ side, templates }) => cautionsFor(side, templates),

  // Without the namespace a sweep has no key, and would pass in silence.
  async survey({ kube, settings: { namespace } }) {
    const found = await kube.get(Namespace, { name: namespace });
    return { warnings: found ? [] : [`Namespace ${namespace} does not exist. Create it, or correct the setting.`] };
  },

  async plan({ name }, { kube, settings }) {
    const namespace = await kube.get(Namespace, { name });
    if (!namespace) return [waitFor(`namespace ${name} to be created`)];
    return isDeleting(namespace) ? [note(`namespace ${name} is terminating`)] : applyAll(kube, settings);
  },
});
