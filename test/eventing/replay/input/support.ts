import { dirname } from 'node:path';
import { ConfigMap, Lease, Namespace, Role, Secret } from 'hubfn/kinds';
import { readInputs } from '../../../../eventing/replay/input/index.js';
import { KlusterletAddonConfig } from '../../../../functions/_ocm/addon-config.js';
import { ManagedCluster } from '../../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../../functions/_ocm/work.js';
import { scratchFile } from '../../../support/processes.js';

export const kinds = [ManagedCluster, KlusterletAddonConfig, ManifestWork, ConfigMap, Lease, Namespace, Role, Secret];

/** Reads `content` as a file named `in`. Messages lose the file's folder, and an error comes back as `error`. */
export async function read(t, content) {
  const file = scratchFile(t, 'in', content);
  const local = (message) => message.replaceAll(`${dirname(file)}/`, '');
  try {
    const { inputs, warnings } = await readInputs([file], { kinds });
    return { inputs, objects: inputs.flatMap(({ object }) => object ?? []), warnings: warnings.map(local) };
  } catch (error) {
    if (error.name !== 'UsageError') throw error;
    return { error: local(error.message) };
  }
}

export const lines = (...parts) => `${parts.flat().join('\n')}\n`;
export const jsonLines = (...values) => lines(values.map((value) => JSON.stringify(value)));

/** Four lines: the start of a ManagedCluster's manifest. */
export const CLUSTER = [
  'apiVersion: cluster.open-cluster-management.io/v1',
  'kind: ManagedCluster',
  'metadata:',
  '  name: east',
];

export const clusterNamed = (name) => ({
  apiVersion: ManagedCluster.apiVersion,
  kind: 'ManagedCluster',
  metadata: { name },
  spec: { hubAcceptsClient: true },
});

export const eventAbout = (object, type = 'resource.add') => ({
  specversion: '1.0',
  type: `dev.knative.apiserver.${type}`,
  source: 'https://hub',
  id: `id-${object.metadata.name}`,
  time: '2030-01-01T12:00:00Z',
  datacontenttype: 'application/json',
  apiversion: object.apiVersion,
  kind: object.kind,
  name: object.metadata.name,
  namespace: object.metadata.namespace ?? '',
  data: type.startsWith('ref') ? { apiVersion: object.apiVersion, kind: object.kind, ...object.metadata } : object,
});

/** The lines that Knative's event_display prints for an event. */
export function displayed({ data, apiversion, kind, name, namespace, ...context }) {
  const indented = (fields) => Object.entries(fields).map(([key, value]) => `  ${key}: ${value}`);
  return [
    '☁️  cloudevents.Event',
    'Context Attributes,',
    ...indented(context),
    'Extensions,',
    ...indented({ apiversion, kind, name, namespace }),
    'Data,',
    ...JSON.stringify(data, null, 2)
      .split('\n')
      .map((line) => `  ${line}`),
  ];
}
