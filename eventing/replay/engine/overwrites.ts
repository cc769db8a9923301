import type { HubFunction } from '../../api/function.js';
import type { Change } from '../../api/plan.js';
import { atSite, formatSite, isTracing, siteOf } from '../../api/sites.js';
import { fieldsOf, type Write } from '../../controller/apply.js';
import { wishesOf } from '../../controller/fights.js';
import { describe } from '../../kube/objects.js';
import { TerminalError } from '../../support/errors.js';

/** A function, at work on a key. */
export interface Writer {
  readonly fn: HubFunction;
  readonly key: string;
}

interface Written extends Writer {
  readonly change: Change;
  readonly value: string;
  readonly round: number;
}

/** Two writes from each of several rivals. */
const REMEMBERED = 8;

/**
 * Finds two functions that want different things of one field. That one overwrites the other proves nothing, since the
 * other may agree by now. So the other is asked again, as its next sweep would, and a fight is when both insist.
 */
export class Overwrites {
  /** By object and field, the last few writes. */
  readonly #history = new Map<string, Written[]>();
  #round = 0;

  /** Something has changed from outside, so a write that is made again insists on nothing. */
  nextRound(): void {
    this.#round++;
  }

  /** Takes in a run's writes. Returns whom to ask again, and the fights. Only a project pays for this. */
  learn({ fn, key }: Writer, writes: readonly Write[]): { overwritten: Writer[]; fights: Error[] } {
    const overwritten: Writer[] = [];
    const fights: Error[] = [];
    for (const { change } of isTracing() ? writes.filter(({ outcome }) => outcome === 'made') : []) {
      for (const [i, [field, value]] of wishesOf(change).entries()) {
        const ours = { fn, key, change, value: value(), round: this.#round };
        const history = [ours, ...(this.#history.get(field) ?? [])].slice(0, REMEMBERED);
        this.#history.set(field, history);
        const [, theirs] = history;
        if (!theirs || theirs.fn === fn) continue;
        if (theirs.round === ours.round && isRepeat(ours, history) && isRepeat(theirs, history))
          fights.push(fight(ours, theirs, fieldsOf(change)[i]));
        else overwritten.push(theirs);
      }
    }
    return { overwritten, fights };
  }
}

function isRepeat(write: Written, history: readonly Written[]): boolean {
  return (
    history.filter(({ fn, value, round }) => fn === write.fn && value === write.value && round === write.round).length >
    1
  );
}

function fight(ours: Written, theirs: Written, field: string | undefined): Error {
  const site = siteOf(theirs.change);
  const both = `${ours.fn.name} and ${theirs.fn.name}${site ? ` (${formatSite(site)})` : ''}`;
  const what = field ? `write ${field} of` : 'create or delete';
  const message = `${both} both ${what} ${describe(ours.change.object)}, and undo each other. Leave it to one of them.`;
  return new TerminalError(atSite(siteOf(ours.change), message));
}
