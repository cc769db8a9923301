import { BlockList, isIP } from 'node:net';
import type { Cluster } from '@kubernetes/client-node/dist/config_types.js';
import { UsageError } from '../../support/errors.js';

const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

/**
 * The proxy by which kubectl reaches a cluster: its own, else the environment's by Go's rules. Node's libraries
 * follow others. They know no CIDR range in NO_PROXY, which is how a pod is told to reach its API server directly.
 */
export function proxyFor(
  { server, proxyUrl }: Pick<Cluster, 'server' | 'proxyUrl'>,
  env = process.env,
): string | undefined {
  const { protocol, hostname, port } = new URL(server);
  const variable = (name: string) => env[name] || env[name.toLowerCase()] || '';
  const name = protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const target = { host: hostname.replace(/^\[|\]$/g, ''), port: port || (protocol === 'https:' ? '443' : '80') };
  const exceptions = [...NEVER_PROXIED, ...variable('NO_PROXY').toLowerCase().split(',')];
  const direct = () => hostname === 'localhost' || exceptions.some((entry) => covers(entry.trim(), target));

  const given = proxyUrl ?? (variable(name) && !direct() ? variable(name) : '');
  if (given === '') return undefined;
  // Go leaves it to a SOCKS proxy to look names up, which client-node's does only for socks5h.
  const proxy = (given.includes('://') ? given : `http://${given}`).replace(/^socks5:/, 'socks5h:');
  if (!URL.canParse(proxy))
    throw new UsageError(`${proxyUrl ? 'proxy-url' : name} must be a URL such as http://proxy:3128.`);
  return proxy;
}

function covers(entry: string, { host, port }: { host: string; port: string }): boolean {
  if (entry === '*') return true;
  const [, withPort, onlyPort = port] = /^\[?([^:]*|(?<=\[).*(?=\]))\]?:(\d+)$/.exec(entry) ?? [];
  const [pattern = '', bits] = (withPort ?? entry).split('/');
  if (pattern === '' || onlyPort !== port) return false;
  if (!isIP(host)) {
    // example.com stands for itself and all below it; .example.com and *.example.com only for what is below.
    return host === pattern || host.endsWith(`.${pattern.replace(/^\*?\./, '')}`);
  }

  const [family, width] = isIP(host) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const prefix = Number(bits ?? width);
  if (isIP(pattern) !== isIP(host) || !/^\d+$/.test(bits ?? '0') || prefix > width) return false;
  const range = new BlockList();
  range.addSubnet(pattern, prefix, family);
  return range.check(host, family);
}
