import { type AccessSpec, type Context, defineFunction, waitFor, warn } from 'hubfn';
import { Deployment, isLeaseCurrent, Lease } from 'hubfn/kinds';
import { hold } from './hold.js';
import { holderIn, isHeld, type Lock, locksOf, REGISTRATION_LOCK } from './locks.js';
import { argumentsOf, differences, explain } from './registration.js';
import { type TakeOverSettings, takeOverSettings } from './settings.js';

const NAME = 'take-over';

export default defineFunction({
  name: NAME,
  summary: "Holds the Go controllers' leader locks, for as long as the functions that replace them are at work",
  settings: takeOverSettings,
  tickSeconds: 15,
  keys: (settings) => locksOf(settings).map(({ namespace, name }) => ({ namespace, name })),
  access(settings) {
    const { registration, beside } = settings;
    const locks = locksOf(settings);
    const sweepers = [NAME, ...locks.flatMap(({ functions }) => functions)];
    return [
      ...locks.map(({ namespace, name }): AccessSpec => ({ kind: Lease, namespace, name, verbs: ['get', 'patch'] })),
      ...sweepers.map((name): AccessSpec => ({ kind: Lease, namespace: beside.namespace, name, verbs: ['get'] })),
      { kind: Deployment, namespace: registration.namespace, name: registration.deployment, verbs: ['get'] },
    ];
  },
  subject: (key) => ({ ...key, kind: Lease }),
  cautions: (settings) =>
    locksOf(settings).map(({ controller }) => `It makes ${controller} stand by. Leave that and its operator running.`),

  async plan(key, context) {
    const { kube, settings, now } = context;
    const lock = locksOf(settings).find(({ name }) => name === key.name);
    if (!lock) return [];
    const live = await kube.get(Lease, { namespace: lock.namespace, name: lock.name });
    if (!live) {
      const advice = "If it runs in another namespace, name that in take-over's settings";
      return [waitFor(`${lock.controller} to make Lease ${lock.namespace}/${lock.name}. ${advice}`)];
    }

    const held = live.spec?.holderIdentity === holderIn(settings.beside.namespace);
    const refusal = (why: string) =>
      warn(`${held ? 'handing back to' : 'not taking over from'} ${lock.controller}: ${why}`);
    const objections = await objectionsTo(lock, context);
    if (objections.length > 0) return objections.map(refusal);

    const { idle, wellSince } = await healthOf(lock, context);
    if (idle.length === 0) return hold(live, wellSince, settings, now);
    return held
      ? [refusal(`${idle.join(', ')} finished no sweep lately`)]
      : [waitFor(`a sweep by ${idle.join(', ')}, before taking over from ${lock.controller}`)];
  },

  async survey({ kube, settings, now }) {
    const samples = locksOf(settings).map(async ({ namespace, name }) => {
      const live = await kube.get(Lease, { namespace, name });
      return { labels: { lock: name }, value: Number(isHeld(live, settings.beside.namespace, now)) };
    });
    const help = "1 while hubfn holds a Go controller's leader lock.";
    return { gauges: [{ name: 'lock_held', help, samples: await Promise.all(samples) }] };
  },
});

/** Only the registration controller has arguments that change what it does. */
async function objectionsTo(lock: Lock, { kube, settings }: Context<TakeOverSettings>): Promise<string[]> {
  if (lock.name !== REGISTRATION_LOCK) return [];
  const { namespace, deployment: name, args: stated, ignore } = settings.registration;
  const deployment = await kube.get(Deployment, { namespace, name });
  const args = deployment ? argumentsOf(deployment) : stated;
  if (args) return differences(args, settings.beside.functions, ignore).map(explain);
  return [
    `there is no Deployment ${namespace}/${name} to tell which jobs it does. ` +
      'Set take-over.registration.deployment, or list its arguments in take-over.registration.args',
  ];
}

/** From the functions' sweep Leases. This function's own counts towards the spell, so that it too must be steady. */
async function healthOf({ functions }: Lock, { kube, settings, now }: Context<TakeOverSettings>) {
  const { namespace } = settings.beside;
  const leases = await Promise.all([...functions, NAME].map((name) => kube.get(Lease, { namespace, name })));
  const starts = leases.map((lease) => (isLeaseCurrent(lease, now) ? lease?.spec?.acquireTime : undefined) ?? now);
  return {
    idle: functions.filter((_, i) => !isLeaseCurrent(leases[i], now)),
    wellSince: new Date(Math.max(...starts.map((start) => new Date(start).getTime()))),
  };
}
