// For tests of the runtime: a function that is too simple to be at fault, and ways to get between it and its hub.
import * as z from 'zod';
import * as fn from 'hubfn';
import { refTo } from '../../eventing/kube/objects.js';
import { ApiError } from '../../eventing/kube/errors.js';
import { Dispatcher } from '../../eventing/controller/dispatcher.js';
import { createLog, LogObserver } from '../../eventing/telemetry/log.js';
import { Metrics } from '../../eventing/telemetry/metrics.js';
import { NOW } from './fixtures.js';

const kind = (name, plural) =>
  fn.defineKind({
    apiVersion: 'example.com/v1',
    kind: name,
    plural,
    namespaced: false,
    fields: { spec: z.object({ text: z.string() }) },
  });

export const Original = kind('Original', 'originals');
export const Copy = kind('Copy', 'copies');

export const original = (name, text = 'hello') => fn.objectOf(Original, { name }, { spec: { text } });
export const copy = (name, text = 'hello') => fn.objectOf(Copy, { name }, { spec: { text } });

/** Keeps a Copy of each Original. `changes` replaces parts of its declaration. */
export const copier = (changes = {}) =>
  fn
    .defineFunction({
      name: 'copier',
      summary: 'Copies',
      for: Original,
      owns: [Copy],
      async plan({ name }, { kube }) {
        const [from, to] = await Promise.all([kube.get(Original, { name }), kube.get(Copy, { name })]);
        return [from ? fn.ensure(to, copy(name, from.spec.text), 'it differs') : fn.remove(to, 'its original is gone')];
      },
      ...changes,
    })
    .configure();

/** What a declaration comes to, with all that it implies. */
export const declared = (parts) =>
  fn.defineFunction({ name: 'test', summary: 'Tests', plan: async () => [], ...parts }).configure();

export const watchOf = (spec) => declared({ watches: [spec] }).watches[0];

export const copiesIn = async (hub) =>
  Object.fromEntries((await hub.list(Copy)).map(({ metadata, spec }) => [metadata.name, spec.text]));

export const names = (count, prefix = 'n') =>
  Array.from({ length: count }, (_, i) => prefix + String(i).padStart(4, '0'));

export const changed = (kind, name, verb = 'update') => ({
  type: 'object',
  id: `about-${name}`,
  verb,
  ref: refTo(kind, { name }),
});
export const TICK = { type: 'tick', id: 'tick' };

export const unavailable = () => new ApiError(503, 'ServiceUnavailable', 'the API server answered 503');

/** `kube`, with every call passing through `around({ verb, kind, name, isWrite, args }, proceed)`. */
export function intercepted(kube, around) {
  const method =
    (verb) =>
    async (...args) => {
      const [kind, subject] = args;
      const name = verb === 'create' ? subject.metadata.name : verb === 'list' ? undefined : subject.name;
      const call = { verb, kind, name, isWrite: verb !== 'get' && verb !== 'list', args };
      return around(call, (others = args) => kube[verb](...others));
    };
  return Object.fromEntries(['get', 'list', 'create', 'patch', 'delete'].map((verb) => [verb, method(verb)]));
}

/** Something to wait at until the test opens it. */
export function gate() {
  let open, arrive;
  const [opened, reached] = [new Promise((resolve) => (open = resolve)), new Promise((resolve) => (arrive = resolve))];
  return { open, reached, wait: () => (arrive(), opened) };
}

export function capturedLog(level = 'info') {
  const lines = [];
  const log = createLog(level, { write: (line) => lines.push(JSON.parse(line)) });
  return { log, lines, said: (level) => lines.filter((line) => line.level === level).map(({ msg }) => msg) };
}

/** Functions running as they do live. `calls` holds each request, such as `get Copy east`. `timers` ring when told. */
export function running(functions, hub, { around = (_call, proceed) => proceed(), observers = [], ...options } = {}) {
  const calls = [];
  const kube = intercepted(hub, (call, proceed) => {
    calls.push([call.verb, call.kind.kind, call.name ?? []].flat().join(' '));
    return around(call, proceed);
  });
  const timers = new Set();
  const setTimer = (ring, ms) => {
    const timer = { ms, ring: () => (timers.delete(timer), ring()) };
    timers.add(timer);
    return () => timers.delete(timer);
  };
  const [logs, metrics] = [capturedLog(), new Metrics()];
  const dispatcher = new Dispatcher([functions].flat(), {
    kube,
    now: () => NOW,
    setTimer,
    observers: [new LogObserver(logs.log), metrics, ...observers],
    ...options,
  });
  return { ...logs, metrics, calls, timers, dispatcher, dispatch: (event) => dispatcher.dispatch(event) };
}
