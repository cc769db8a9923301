import * as z from 'zod';
import type { Watch } from '../api/declaration.js';
import type { FunctionDefinition, HubFunction } from '../api/function.js';
import { atSite, type Site, siteIn, traceChanges, withSite } from '../api/sites.js';
import { checkEmits } from '../controller/emitter.js';
import { toStages } from '../controller/stages.js';
import { asError, TerminalError } from '../support/errors.js';
import { Mistake } from '../support/options.js';
import { Hangs } from './hangs.js';
import { spellChecker } from './misspelt.js';
import { lineWith } from './source.js';

/** The hub's doing, and no line's. By name, since a function may be bundled with another copy of these classes. */
const NOT_MISTAKES = ['ApiError', 'KindMissingError'];

/** A project's function, made to report its mistakes at their file and line, and to keep its faults to itself. */
export function guard(definition: FunctionDefinition): FunctionDefinition {
  traceChanges();
  const origin = siteIn(definition.origin);
  return {
    ...definition,
    configure(section) {
      try {
        return contained(definition.configure(section), origin);
      } catch (thrown) {
        if (thrown instanceof z.ZodError) throw thrown;
        // The declaration is checked long after it was made, so the stack does not pass through it.
        if (thrown instanceof Mistake) throw withSite(lineWith(thrown.word, origin), thrown);
        throw new TerminalError(located(thrown, origin).message, { cause: thrown });
      }
    },
  };
}

/** What was thrown, with the line at fault before its message. `fallback` is for a stack that tells of none. */
export function located(thrown: unknown, fallback?: Site): Error {
  const error = asError(thrown);
  if (NOT_MISTAKES.includes(error.name)) return error;
  const site = (error === thrown ? siteIn(error) : undefined) ?? fallback;
  return withSite(error instanceof Mistake ? lineWith(error.word, site) : site, error);
}

function contained(fn: HubFunction, origin: Site | undefined): HubFunction {
  const { survey } = fn;
  const attempt = (part: 'plan' | 'survey'): Hangs['run'] => {
    const site = lineWith(part, origin);
    const advice = 'It may await only its context. To come back later, return waitFor(...) or requeueAt(...).';
    const hangs = new Hangs(() => new Error(atSite(site, `the ${part} of ${fn.name} hangs. ${advice}`)));
    return (work, context) =>
      hangs.run(work, context).catch((thrown: unknown) => {
        throw located(thrown, site);
      });
  };
  const [planning, surveying] = [attempt('plan'), attempt('survey')];
  const misspelt = spellChecker(fn);

  // Routing serves every function, so nothing may be thrown into it. The object gets a key that fails in its place.
  const unroutable = new Map<string, Error>();
  const routed = (watch: Watch): Watch['keysOf'] => {
    return (object) => {
      try {
        return watch.keysOf(object);
      } catch (thrown) {
        const key = [watch.kind.kind, object.namespace ?? [], object.name].flat().join('/');
        unroutable.set(key, new TerminalError(located(thrown, origin).message, { cause: thrown }));
        return [key];
      }
    };
  };

  return {
    ...fn,
    watches: fn.watches.map((watch) => ({ ...watch, keysOf: routed(watch) })),
    subject(key) {
      try {
        return fn.subject(key);
      } catch {
        // It is asked only while another failure is being reported, which then goes without its Event.
        return undefined;
      }
    },
    async plan(key, context) {
      const fault = unroutable.get(key);
      if (fault) throw fault;
      return planning(async (counted) => {
        const plan = await fn.plan(key, counted);
        // The runtime checks this too, but knows of no line.
        checkEmits(fn, toStages(plan, context.now));
        return [plan, misspelt(key, plan)];
      }, context);
    },
    survey: survey && ((context) => surveying(survey, context)),
  };
}
