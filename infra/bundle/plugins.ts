import { pathToFileURL } from 'node:url';
import type { OnLoadResult, Plugin } from 'esbuild';

/** A module named `embedded.ts` reads files from its folder. The bundle gets what it read instead. */
export const embedFiles: Plugin = {
  name: 'embed-files',
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]embedded\.ts$/ }, async ({ path }) => {
      const exported = (await import(pathToFileURL(path).href)) as Record<string, unknown>;
      const lines = Object.entries(exported).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
      return { contents: lines.join('\n') };
    });
  },
};

const absent = (what: string) => `() => { throw new Error('${what} is left out of the bundles'); }`;

/**
 * What dependencies import at start-up for features that hubfn never or seldom uses, and what stands in for each.
 * Together they would be a third of every cold start. The live tests run the bundles, and so catch a wrong guess.
 */
const STAND_INS: readonly { importer: RegExp; path: string; contents: string }[] = [
  // For KubeConfig's makeApiClient and applyToFetchOptions.
  { importer: /client-node/, path: './gen/index.js', contents: 'export let createConfiguration, ServerConfiguration;' },
  { importer: /client-node/, path: 'node-fetch', contents: 'export let Headers;' },
  // Still there, but loaded only for a kubeconfig that names a SOCKS proxy.
  {
    importer: /client-node/,
    path: 'socks-proxy-agent',
    contents: `export function SocksProxyAgent(...args) { return new (require('socks-proxy-agent').SocksProxyAgent)(...args); }`,
  },
  // The host's routes have no schemas, and only tests inject requests.
  ...['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler'].map((path) => ({
    importer: /fastify/,
    path,
    contents: `module.exports = () => ${absent(path)};`,
  })),
  { importer: /fastify/, path: 'light-my-request', contents: `module.exports = ${absent('inject')};` },
  // `hubfn kind` lays out its own output.
  { importer: /json-schema-to-typescript/, path: 'prettier', contents: `exports.format = ${absent('prettier')};` },
  // Process metrics, the push gateway and cluster aggregation.
  ...['./lib/defaultMetrics', './lib/pushgateway', './lib/cluster', './lib/summary'].map((path) => ({
    importer: /prom-client/,
    path,
    contents: `module.exports = ${absent(path)};`,
  })),
];

export const trimDependencies: Plugin = {
  name: 'trim-dependencies',
  setup(bundler) {
    const filter = new RegExp(`^(${STAND_INS.map(({ path }) => path).join('|')})$`);
    bundler.onResolve({ filter, namespace: 'file' }, ({ path, importer, resolveDir }) => {
      const inPackage = importer.split('node_modules').slice(1).join();
      const standIn = STAND_INS.find((candidate) => candidate.path === path && candidate.importer.test(inPackage));
      return standIn && { path, namespace: 'stand-in', pluginData: { contents: standIn.contents, resolveDir } };
    });
    bundler.onLoad({ filter: /./, namespace: 'stand-in' }, ({ pluginData }) => pluginData as OnLoadResult);
  },
};

/** Importing a built-in module runs all its lazy getters, which for `node:http` loads a whole WebSocket client. */
export const requireBuiltIns: Plugin = {
  name: 'require-built-ins',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'built-in' } : { path, external: true },
    );
    bundler.onLoad({ filter: /./, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};
