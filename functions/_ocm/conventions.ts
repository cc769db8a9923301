// How OCM's objects stand in people's files. The commands hand this to the reader, which knows nothing of OCM.
import type { KubeObject } from 'hubfn';
import { ManagedClusterAddOn } from './addon.js';
import { KlusterletAddonConfig } from './addon-config.js';
import { type Fields, isRecord } from './json.js';

const ADDON_V1BETA1 = 'addon.open-cluster-management.io/v1beta1';
const INSTALL_NAMESPACE = 'addon.open-cluster-management.io/v1alpha1-install-namespace';

const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {});
const itemsOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsOf) : []);
const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);

// Through JSON, so that no field is left undefined.
const asV1alpha1 = (object: Fields) =>
  JSON.parse(JSON.stringify({ ...object, apiVersion: ManagedClusterAddOn.apiVersion })) as Fields;

/** Plain `kubectl get` gives v1beta1, which keeps the install namespace in an annotation. */
function convertAddon(addon: Fields): Fields {
  const metadata = fieldsOf(addon.metadata);
  const { [INSTALL_NAMESPACE]: installNamespace, ...annotations } = fieldsOf(metadata.annotations);
  const moved = installNamespace !== undefined && {
    metadata: { ...metadata, annotations: Object.keys(annotations).length > 0 ? annotations : undefined },
    spec: { ...fieldsOf(addon.spec), installNamespace },
  };
  return asV1alpha1({
    ...addon,
    ...moved,
    status: isRecord(addon.status) ? convertStatus(addon.status) : addon.status,
  });
}

function convertStatus(status: Fields): Fields {
  const registrations = itemsOf(status.registrations);
  // v1beta1 has no addOnConfiguration. Whoever relates an add-on to its config sets that in the same write.
  const config = itemsOf(status.relatedObjects).find(({ resource }) => resource === KlusterletAddonConfig.plural);
  return {
    addOnConfiguration: config && {
      crdName: `${KlusterletAddonConfig.plural}.${String(config.group)}`,
      crName: config.name,
    },
    kubeClientDriver: registrations.map(({ kubeClient }) => fieldsOf(kubeClient).driver).find(Boolean),
    ...status,
    registrations: Array.isArray(status.registrations) ? registrations.map(convertRegistration) : status.registrations,
  };
}

function convertRegistration(registration: Fields): Fields {
  if (registration.type === undefined) return registration;
  if (registration.type === 'kubeClient') {
    return { signerName: 'kubernetes.io/kube-apiserver-client', subject: fieldsOf(registration.kubeClient).subject };
  }
  const { signerName, subject } = fieldsOf(registration.customSigner);
  const { organizationUnits: organizationUnit, ...rest } = fieldsOf(subject);
  return { signerName, subject: subject === undefined ? undefined : { ...rest, organizationUnit } };
}

function convertManagementAddon(addon: Fields): Fields {
  const { defaultConfigs, ...spec } = fieldsOf(addon.spec);
  const supportedConfigs = itemsOf(defaultConfigs).map(({ group, resource, ...defaultConfig }) => ({
    group,
    resource,
    defaultConfig,
  }));
  return asV1alpha1(defaultConfigs === undefined ? addon : { ...addon, spec: { ...spec, supportedConfigs } });
}

interface Wrapped {
  readonly kind: string;
  readonly name?: string;
}

function named(objects: readonly Fields[]): Wrapped[] {
  return objects.flatMap(({ kind, metadata }) =>
    typeof kind === 'string' ? [{ kind, name: textOf(fieldsOf(metadata).name) }] : [],
  );
}

function inPolicy(policy: Fields): Wrapped[] {
  const spec = fieldsOf(policy.spec);
  const definitions = (field: string) => itemsOf(spec[field]).map(({ objectDefinition }) => fieldsOf(objectDefinition));
  // A Go template, in which only the kinds can be made out.
  const raw = [...(textOf(spec['object-templates-raw']) ?? '').matchAll(/^[ \t]*kind: *["']?(\w+)/gm)];
  return [
    ...definitions('policy-templates').flatMap((inner) =>
      inner.kind === 'ConfigurationPolicy' ? inPolicy(inner) : named([inner]),
    ),
    ...named(definitions('object-templates')),
    ...raw.map(([, kind = '']) => ({ kind })),
  ];
}

const inWork = (spec: unknown) => named(itemsOf(fieldsOf(fieldsOf(spec).workload).manifests));
const clusterOf = (spec: unknown) => ({ kind: 'ManagedCluster', name: textOf(fieldsOf(spec).clusterName) });

/** A dump is full of works and policies whose effect it holds already. There, only the hub's own kinds are news. */
const HUB_KINDS = /^(ManagedCluster|Placement$|KlusterletAddonConfig$)/;

function wrapper(apiVersion: string, kind: string, advice: string, within: (object: KubeObject) => Wrapped[]) {
  const contents = (object: KubeObject) =>
    within(object).filter((inner) => object.metadata.uid === undefined || HUB_KINDS.test(inner.kind));
  return { apiVersion, kind, advice, contents };
}

const DELIVERED = 'hubfn does not apply. If the hub itself is a target, give that as a manifest too.';
const GENERATED = 'hubfn does not generate. To preview that, give the generated manifests too.';
const PROCESSED = 'hubfn does not unpack. Give "-" and the output of "oc process --local -o yaml -f FILE".';

const POLICY_V1 = 'policy.open-cluster-management.io/v1';
const WORK_V1 = 'work.open-cluster-management.io/v1';

export const OCM_CONVENTIONS = {
  conversions: [
    { from: { apiVersion: ADDON_V1BETA1, kind: 'ManagedClusterAddOn' }, convert: convertAddon },
    { from: { apiVersion: ADDON_V1BETA1, kind: 'ClusterManagementAddOn' }, convert: convertManagementAddon },
  ],
  wrappers: [
    wrapper(POLICY_V1, 'Policy', DELIVERED, inPolicy),
    wrapper(POLICY_V1, 'ConfigurationPolicy', DELIVERED, inPolicy),
    wrapper(WORK_V1, 'ManifestWork', DELIVERED, ({ spec }) => inWork(spec)),
    wrapper(WORK_V1, 'ManifestWorkReplicaSet', DELIVERED, ({ spec }) => inWork(fieldsOf(spec).manifestWorkTemplate)),
    ...['template.openshift.io/v1', 'v1'].map((apiVersion) =>
      wrapper(apiVersion, 'Template', PROCESSED, ({ objects }) => named(itemsOf(objects))),
    ),
    wrapper('siteconfig.open-cluster-management.io/v1alpha1', 'ClusterInstance', GENERATED, ({ spec }) => [
      clusterOf(spec),
    ]),
    wrapper('ran.openshift.io/v1', 'SiteConfig', GENERATED, ({ spec }) =>
      itemsOf(fieldsOf(spec).clusters).map(clusterOf),
    ),
    wrapper('ran.openshift.io/v1', 'PolicyGenTemplate', GENERATED, () => [{ kind: 'Policy' }]),
    wrapper(POLICY_V1, 'PolicyGenerator', GENERATED, ({ policies }) =>
      itemsOf(policies).map(({ name }) => ({ kind: 'Policy', name: textOf(name) })),
    ),
  ],
};
