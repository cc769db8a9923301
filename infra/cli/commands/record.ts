import { type Command, InvalidArgumentError } from 'commander';
import type { ClusterChoice } from '../../../eventing/kube/client/kubeconfig.js';
import type { LiveClient } from '../../../eventing/kube/client/live-client.js';
import { ApiError, ifInstalled } from '../../../eventing/kube/errors.js';
import { type Feed, feedsOf, unrecordedKinds } from '../../../eventing/replay/recording/feeds.js';
import { Recorder } from '../../../eventing/replay/recording/recorder.js';
import { RecordingWriter } from '../../../eventing/replay/recording/writer.js';
import { createLog } from '../../../eventing/telemetry/log.js';
import { connect, shutdownSignal } from '../../process/live.js';
import type { Setup } from '../../settings/settings.js';
import { parseDuration } from '../flags.js';
import { parseSeconds, setupFor } from '../options.js';
import { outputFor, requireRotatable } from '../recording-output.js';
import { redact } from '../redact.js';

/** About the longest that a timer can wait. */
const LONGEST_DAYS = 24;

export function register(program: Command): void {
  program
    .command('record')
    .description("write a live hub's state and then its events to a file, for replay")
    .argument('[file]', 'a new file to write, compressed if it ends in .gz, or - for standard output', '-')
    .option(
      '--duration <duration>',
      'stop after this long: 8h, or 0s for the state alone (default: at Ctrl-C)',
      parseLength,
    )
    .option('--rotate-size <size>', 'go on in a new file after this much: 100M (needs a .gz file)', parseSize)
    .option('--rotate-every <duration>', 'go on in a new file after this long: 1h (needs a .gz file)', parseDuration)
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

function parseSize(text: string): number {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?)([KMG])(?:i?B|i)?$/i.exec(text) ?? [];
  if (!Number(count)) throw new InvalidArgumentError('Give a size with its unit, such as 500K, 100M or 1G.');
  return Number(count) * 1024 ** ('KMG'.indexOf(unit.toUpperCase()) + 1);
}

interface RecordOptions extends ClusterChoice {
  readonly rotateSize?: number;
  readonly rotateEvery?: number;
  /** Seconds to go on for, once the starting state is written. */
  readonly duration?: number;
  readonly tickSeconds?: number;
}

const WATCH_TRIAL_MS = 1000;

/** Records what the chosen functions read on a live hub, until it is told to stop. */
async function record({ functions, runtime }: Setup, file: string, options: RecordOptions): Promise<void> {
  const log = createLog(runtime.logLevel);
  const feeds = feedsOf(functions);
  const { rotateSize: bytes, rotateEvery: seconds } = options;
  const rotation = (bytes ?? seconds) === undefined ? undefined : { bytes, seconds };
  if (rotation) requireRotatable(file, rotation);
  const client = await connect(options, runtime);
  try {
    await checkAccess(client, feeds);
    const { sink, discard } = outputFor(file, rotation);
    const writer = new RecordingWriter(client.server, sink, redact);
    const tickSeconds = options.tickSeconds ?? Math.min(...functions.map((fn) => fn.tickSeconds));
    const recorder = new Recorder(client, { feeds, writer, tickSeconds, log });
    const about = { functions: functions.map(({ name }) => name), unrecorded: unrecordedKinds(functions, feeds) };

    try {
      const startedAt = new Date();
      writer.header(startedAt, { ...about, tickSeconds });
      await recorder.start(startedAt);
    } catch (error) {
      discard();
      throw error;
    }
    const signal = stopSignal(options.duration);
    log.info({ ...about, server: client.server, objects: writer.counts.objects }, 'recording');
    await recorder.follow(signal);
    sink.close?.();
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
