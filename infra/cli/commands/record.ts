import { appendFileSync, closeSync, openSync, rmSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import type { ClusterChoice } from '../../../eventing/kube/client/kubeconfig.js';
import type { LiveClient } from '../../../eventing/kube/client/live-client.js';
import { ApiError, ifInstalled } from '../../../eventing/kube/errors.js';
import { type Feed, feedsOf, unrecordedKinds } from '../../../eventing/replay/recording/feeds.js';
import { Recorder } from '../../../eventing/replay/recording/recorder.js';
import { RecordingWriter } from '../../../eventing/replay/recording/writer.js';
import { asError, UsageError } from '../../../eventing/support/errors.js';
import { createLog } from '../../../eventing/telemetry/log.js';
import { connect, shutdownSignal } from '../../process/live.js';
import type { Setup } from '../../settings/settings.js';
import { parseDuration } from '../flags.js';
import { parseSeconds, setupFor } from '../options.js';
import { redact } from '../redact.js';

/** About the longest that a timer can wait. */
const LONGEST_DAYS = 24;

export function register(program: Command): void {
  program
    .command('record')
    .description("write a live hub's state and then its events to a file, for replay")
    .argument('[file]', 'a new file to write, or - for standard output', '-')
    .option(
      '--duration <duration>',
      'stop after this long: 8h, or 0s for the state alone (default: at Ctrl-C)',
      parseLength,
    )
    .option('--tick-seconds <seconds>', "time between ticks (default: the functions' shortest tick)", parseSeconds)
    .action(async (file: string, _options, command: Command) => {
      await record(await setupFor(command), file, command.optsWithGlobals());
    });
}

function parseLength(text: string): number {
  const seconds = parseDuration(text);
  if (seconds > LONGEST_DAYS * 86_400) throw new InvalidArgumentError(`Give at most ${LONGEST_DAYS} days.`);
  return seconds;
}

interface RecordOptions extends ClusterChoice {
  /** Seconds to go on for, once the starting state is written. */
  readonly duration?: number;
  readonly tickSeconds?: number;
}

interface Output {
  readonly write: (line: string) => void;
  readonly close: () => void;
  /** Removes what was written, where that can be done. */
  readonly discard: () => void;
}

const WATCH_TRIAL_MS = 1000;

/** Records what the chosen functions read on a live hub, until it is told to stop. */
async function record({ functions, runtime }: Setup, file: string, options: RecordOptions): Promise<void> {
  const log = createLog(runtime.logLevel);
  const feeds = feedsOf(functions);
  const client = await connect(options, runtime);
  try {
    await checkAccess(client, feeds);
    const output = file === '-' ? standardOutput() : newFile(file);
    const writer = new RecordingWriter(client.server, output.write, redact);
    const tickSeconds = options.tickSeconds ?? Math.min(...functions.map((fn) => fn.tickSeconds));
    const recorder = new Recorder(client, { feeds, writer, tickSeconds, log });
    const about = { functions: functions.map(({ name }) => name), unrecorded: unrecordedKinds(functions, feeds) };

    try {
      const startedAt = new Date();
      writer.header(startedAt, { ...about, tickSeconds });
      await recorder.start(startedAt);
    } catch (error) {
      output.discard();
      throw error;
    }
    const signal = stopSignal(options.duration);
    log.info({ ...about, server: client.server, objects: writer.counts.objects }, 'recording');
    await recorder.follow(signal);
    output.close();
    log.info(writer.counts, 'recorded');
  } finally {
    client.close();
  }
}

// A wrong address or a missing right should show before anything is written.
async function checkAccess(client: LiveClient, feeds: readonly Feed[]): Promise<void> {
  try {
    await Promise.all(feeds.map((feed) => ifInstalled(tryFeed(client, feed), undefined)));
  } catch (cause) {
    if (!isForbidden(cause)) throw cause;
    throw new Error(`${cause.message}. Grant list and watch on it, or record fewer functions with --only.`, { cause });
  }
}

async function tryFeed(client: LiveClient, { kind, scope }: Feed): Promise<void> {
  const resourceVersion = await client.latestVersion(kind, scope);
  // A refusal comes at once. A watch that is allowed may say nothing.
  const signal = AbortSignal.timeout(WATCH_TRIAL_MS);
  const events = client.watch(kind, { scope, resourceVersion, signal, metadataOnly: true });
  await events.next().catch((error: unknown) => {
    if (isForbidden(error)) throw error;
  });
  await events.return(undefined);
}

function isForbidden(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status === 403;
}

function stopSignal(seconds: number | undefined): AbortSignal {
  const stop = new AbortController();
  shutdownSignal().addEventListener('abort', () => stop.abort());
  // Whoever read the recording has gone.
  process.stdout.once('error', () => stop.abort());
  if (seconds !== undefined) setTimeout(() => stop.abort(), seconds * 1000).unref();
  return stop.signal;
}

function standardOutput(): Output {
  return { write: (line) => process.stdout.write(line), close: () => undefined, discard: () => undefined };
}

function newFile(file: string): Output {
  let descriptor: number;
  try {
    descriptor = openSync(file, 'wx', 0o600);
  } catch (cause) {
    const exists = (cause as NodeJS.ErrnoException).code === 'EEXIST';
    const problem = exists
      ? 'exists already. Choose another name, or remove it.'
      : `cannot be created: ${asError(cause).message}`;
    throw new UsageError(`${file} ${problem}`, { cause });
  }
  const close = () => closeSync(descriptor);
  return {
    write(line) {
      try {
        appendFileSync(descriptor, line);
      } catch (cause) {
        throw new Error(`${file} cannot be written: ${asError(cause).message}`, { cause });
      }
    },
    close,
    discard() {
      close();
      rmSync(file);
    },
  };
}
