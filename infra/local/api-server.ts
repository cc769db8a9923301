import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Binaries } from './binaries.js';

export interface ApiServerOptions {
  /** More flags for kube-apiserver. */
  readonly flags?: Readonly<Record<string, string>>;
}

/** One request from the audit log. */
export interface AuditedRequest {
  readonly verb: string;
  readonly requestURI: string;
  readonly user: { readonly username: string };
  readonly objectRef?: { readonly resource: string; readonly subresource?: string; readonly name?: string };
  readonly responseStatus?: { readonly code: number };
}

const START_SECONDS = 180;

/** A throwaway kube-apiserver and etcd on loopback, with RBAC on, for tests and benchmarks. */
export class LocalApiServer {
  readonly folder = mkdtempSync(join(tmpdir(), 'hubfn-hub-'));
  /** Both are cluster administrators. The audit log leaves out `admin`, so that it holds the subject's requests alone. */
  readonly tokens = { admin: randomUUID(), subject: randomUUID() };
  readonly caFile = join(this.folder, 'apiserver.crt');
  #etcd?: ChildProcess;
  #apiServer?: ChildProcess;
  readonly #kill = () => [this.#apiServer, this.#etcd].forEach((child) => child?.kill('SIGKILL'));

  private constructor(
    private readonly binaries: Binaries,
    private readonly ports: Record<'api' | 'etcd' | 'peer', number>,
    private readonly options: ApiServerOptions,
  ) {}

  static async start(binaries: Binaries, options: ApiServerOptions = {}): Promise<LocalApiServer> {
    const [api = 0, etcd = 0, peer = 0] = await freePorts(3);
    const server = new LocalApiServer(binaries, { api, etcd, peer }, options);
    process.once('exit', server.#kill);
    server.#writeFiles();
    server.#startEtcd();
    await server.resume();
    return server;
  }

  get url(): string {
    return `https://127.0.0.1:${this.ports.api}`;
  }

  get pids(): Partial<Record<'apiServer' | 'etcd', number>> {
    return { apiServer: this.#apiServer?.pid, etcd: this.#etcd?.pid };
  }

  /** Writes a kubeconfig for this token and returns its path. */
  kubeconfigFor(token: string): string {
    const cluster = { server: this.url, 'certificate-authority-data': readFileSync(this.caFile, 'base64') };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'hub',
      clusters: [{ name: 'hub', cluster }],
      users: [{ name: 'user', user: { token } }],
      contexts: [{ name: 'hub', context: { cluster: 'hub', user: 'user' } }],
    };
    return this.#write(`${randomUUID()}.kubeconfig`, JSON.stringify(config));
  }

  /** The finished requests of everyone but `admin` and the server itself. */
  requests(): AuditedRequest[] {
    const lines = readFileSync(join(this.folder, 'audit.log'), 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line) as AuditedRequest);
  }

  /** Kills kube-apiserver and leaves etcd, so that `resume` brings the same hub back. */
  async pause(): Promise<void> {
    await end(this.#apiServer);
  }

  async resume(): Promise<void> {
    const key = join(this.folder, 'accounts.key');
    this.#apiServer = this.#spawn(this.binaries.apiServer, 'apiserver.log', {
      'etcd-servers': `http://127.0.0.1:${this.ports.etcd}`,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': String(this.ports.api),
      'cert-dir': this.folder,
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '127.64.0.0/16',
      'authorization-mode': 'RBAC',
      'token-auth-file': join(this.folder, 'tokens.csv'),
      'service-account-issuer': this.url,
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'audit-policy-file': join(this.folder, 'audit-policy.json'),
      'audit-log-path': join(this.folder, 'audit.log'),
      'audit-log-maxsize': '2000',
      ...this.options.flags,
    });
    const deadline = Date.now() + START_SECONDS * 1000;
    while (!(await this.#isReady())) {
      if (this.#apiServer.exitCode !== null || Date.now() > deadline) {
        const log = readFileSync(join(this.folder, 'apiserver.log'), 'utf8').slice(-2000);
        await this.stop();
        throw new Error(`kube-apiserver did not start:\n${log}`);
      }
      await sleep(200);
    }
  }

  async stop(): Promise<void> {
    process.off('exit', this.#kill);
    await Promise.all([end(this.#apiServer), end(this.#etcd)]);
    rmSync(this.folder, { recursive: true, force: true });
  }

  #writeFiles(): void {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.#write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
    const users = Object.entries(this.tokens).map(([user, token]) => `${token},${user},${user},system:masters\n`);
    this.#write('tokens.csv', users.join(''));
    const policy = {
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['RequestReceived', 'ResponseStarted'],
      rules: [{ level: 'None', users: ['admin', 'system:apiserver'] }, { level: 'Metadata' }],
    };
    this.#write('audit-policy.json', JSON.stringify(policy));
  }

  #startEtcd(): void {
    const [client, peer] = [`http://127.0.0.1:${this.ports.etcd}`, `http://127.0.0.1:${this.ports.peer}`];
    this.#etcd = this.#spawn(this.binaries.etcd, 'etcd.log', {
      'data-dir': join(this.folder, 'etcd'),
      'unsafe-no-fsync': 'true',
      'listen-client-urls': client,
      'advertise-client-urls': client,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    });
  }

  async #isReady(): Promise<boolean> {
    // The server makes its own certificate as it starts.
    if (!existsSync(this.caFile)) return false;
    const options = {
      ca: readFileSync(this.caFile),
      headers: { authorization: `Bearer ${this.tokens.admin}` },
      agent: false,
    };
    return new Promise((resolve) => {
      get(`${this.url}/readyz`, options, (response) => resolve(response.resume().statusCode === 200)).on('error', () =>
        resolve(false),
      );
    });
  }

  #spawn(program: string, logName: string, flags: Record<string, string>): ChildProcess {
    const log = openSync(join(this.folder, logName), 'a');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const child = spawn(program, args, { stdio: ['ignore', log, log] });
    closeSync(log);
    return child;
  }

  #write(name: string, content: string | Buffer): string {
    const path = join(this.folder, name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }
}

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

async function end(child: ChildProcess | undefined): Promise<void> {
  if (child?.exitCode !== null || child.signalCode !== null) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}
