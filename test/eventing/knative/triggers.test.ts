import { EVENT_VERBS } from '../../../eventing/api/declaration.js';
import t from 'tap';
import { refTo, sameKind } from '../../../eventing/kube/objects.js';
import { tickSourceOf } from '../../../eventing/knative/ticks.js';
import { triggersOf } from '../../../eventing/knative/triggers.js';
import { nameInScope } from '../../../eventing/kube/scope.js';
import { tickCloudEvent, toCloudEvent } from '../../../eventing/controller/events.js';
import { ALL_NAMES, setupOf } from '../../support/catalogue.js';
import { takes } from '../../support/router.js';

const { functions } = setupOf(ALL_NAMES, { 'addon-render': { imageManifestNamespace: 'images' } });
const triggers = functions.flatMap((fn) => triggersOf(fn, { namespace: 'hubfn', tickTimeoutSeconds: 1 }));
const takers = (event) => triggers.filter((trigger) => takes(trigger, event)).map(({ metadata }) => metadata.name);

// For each watch, objects on both sides of each part of its scope.
const events = functions
  .flatMap(({ watches }) => watches)
  .flatMap(({ kind, scope: { namespace = 'east', name, namePrefix = '', nameSuffix = '' } }) => {
    const fitting = name ?? `${namePrefix}east${nameSuffix}`;
    const namespaces = kind.namespaced ? [namespace, 'other'] : [undefined];
    return [fitting, `x${fitting}`, `${fitting}x`]
      .flatMap((name) => namespaces.map((namespace) => refTo(kind, { namespace, name })))
      .flatMap((ref) => EVENT_VERBS.map((verb) => ({ kind, event: { id: '1', verb, ref } })));
  });

t.test('an event reaches exactly the functions that declare its kind, scope and verb', async (t) => {
  const wrong = events.filter(({ kind, event }) => {
    // No filter dialect matches within a name.
    const hears = (watch) =>
      sameKind(watch.kind, kind) &&
      watch.verbs.includes(event.verb) &&
      nameInScope({ ...watch.scope, nameContains: '' }, event.ref);
    const wanted = functions.filter(({ watches }) => watches.some(hears)).map(({ name }) => `${name}-events`);
    return takers(toCloudEvent(event, kind, 'https://hub')).join() !== wanted.join();
  });
  t.ok(events.length > 100);
  t.strictSame(
    wrong.map(({ event }) => event),
    [],
  );
});

t.test('a tick reaches its own function alone', async (t) => {
  for (const name of ALL_NAMES) t.strictSame(takers(tickCloudEvent(tickSourceOf(name, 'hubfn'))), [`${name}-ticks`]);
  t.strictSame(takers(tickCloudEvent(tickSourceOf('hub-accept', 'another'))), []);
});

t.test('an event passes over the functions that the watcher says it does not concern', async (t) => {
  const { kind, event } = events.find(({ kind }) => kind.kind === 'ManagedCluster');
  const [skipped, ...others] = takers(toCloudEvent(event, kind, 'https://hub'));
  const skip = [skipped.replace(/-events$/, '')];
  t.strictSame(takers(toCloudEvent({ ...event, skip }, kind, 'https://hub')), others);
  t.ok(others.length > 0);
});
