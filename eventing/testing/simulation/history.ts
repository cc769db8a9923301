import { ApiError } from '../../kube/errors.js';
import type { Fields } from '../../kube/fields.js';
import { Intake, loadState } from '../../replay/engine/intake.js';
import { asError } from '../../support/errors.js';
import { type Fixture, objectsIn } from '../fixture.js';
import { checkedSeconds, type HubActions, patchWhole } from '../test-hub.js';
import { type HubView, viewOf } from '../view.js';
import type { Chances, Strike } from './faults.js';
import { heal, requireSameEvents, requireSameObjects } from './rest.js';
import { Violation } from './scheduler.js';
import { World } from './world.js';

/** What a step gets. An action returns before the functions have answered it, and does nothing to what is not there. */
export type SimulatedHub = HubView & HubActions<void>;

/** Throws if something is wrong, as any assertion does. */
export type Check = (hub: HubView) => void;

export interface Scenario extends Fixture {
  readonly steps: ReadonlyMap<string, (hub: SimulatedHub) => unknown>;
  readonly always?: Check;
  readonly atRest?: Check;
}

/** All that decides how a history goes. */
export interface History {
  readonly seed: number;
  readonly steps: readonly string[];
  readonly faults: Chances | readonly Strike[];
  /** It lets the hub come to rest after each step, and so has one right outcome. */
  readonly patient: boolean;
}

export interface Played {
  readonly history: History;
  readonly violation?: string;
  readonly world: World;
}

export async function play(scenario: Scenario, history: History): Promise<Played> {
  const { seed, faults, patient } = history;
  const faulty = new Player(scenario, { seed, faults, source: seed % 3 ? 'watcher' : 'apiserver' });
  const faultFree = patient
    ? new Player({ ...scenario, always: undefined, atRest: undefined }, { seed, replicas: 1 })
    : undefined;
  const { world } = faulty;
  try {
    for (const step of [undefined, ...history.steps]) {
      await faulty.take(step);
      if (!faultFree) {
        await world.scheduler.run(world.random.pick([0, 1, 2, 3, 5, 10, 30]));
        continue;
      }
      await faulty.rest();
      await faultFree.take(step);
      await faultFree.rest();
      requireSameObjects(world, faultFree.world);
      requireSameEvents(world, faultFree.world);
    }
    if (!faultFree) await faulty.rest();
    return { history, world };
  } catch (error) {
    if (error instanceof Violation) return { history, world, violation: error.message };
    throw error;
  } finally {
    world.close();
    faultFree?.world.close();
  }
}

/** Takes a scenario's steps in one world. */
class Player {
  readonly world: World;
  readonly #hub: SimulatedHub;

  constructor(
    private readonly scenario: Scenario,
    options: Pick<ConstructorParameters<typeof World>[0], 'seed' | 'faults' | 'source' | 'replicas'>,
  ) {
    const { functions, now, answers, state, kinds } = scenario;
    const load = (hub: World['hub']) => loadState(hub, state);
    const world = (this.world = new World({ ...options, functions, now, answers, load, implyNamespaces: true }));
    const [{ hub }, intake] = [world, new Intake(world.hub)];

    this.#hub = Object.assign(
      viewOf(hub, world.wire, () => world.now),
      {
        apply: (manifests) => atOnce(() => objectsIn(manifests, kinds).forEach((object) => intake.apply(object))),
        patch: (kind, name, patch) => ifPresent(patchWhole(hub, kind, name, patch as Fields)),
        delete: (kind, name) => ifPresent(hub.delete(kind, name)),
        advance: (seconds) =>
          atOnce(() => {
            world.pass(checkedSeconds(seconds));
            world.tick();
          }),
      } satisfies HubActions<void>,
    );
    world.onChange((_change, actor) => actor && this.#check('always'));
  }

  /** With no step, the functions start. */
  async take(step: string | undefined): Promise<void> {
    const { world } = this;
    world.faults.on = true;
    world.trace.push(step === undefined ? 'the functions start' : `step "${step}"`);
    if (step === undefined) world.tick();
    else await this.scenario.steps.get(step)?.(this.#hub);
  }

  async rest(): Promise<void> {
    await this.world.scheduler.run();
    await heal(this.world);
    this.#check('atRest');
    await this.world.scheduler.run();
  }

  #check(when: 'always' | 'atRest'): void {
    try {
      this.scenario[when]?.(this.#hub);
    } catch (error) {
      this.world.scheduler.fail(`${when}: ${asError(error).message}`);
    }
  }
}

function atOnce(action: () => void): Promise<void> {
  action();
  return Promise.resolve();
}

async function ifPresent(request: Promise<unknown>): Promise<void> {
  await request.catch((error: unknown) => {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  });
}
