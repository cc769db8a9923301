import type { Access, Declaration, Watch } from '../../api/declaration.js';
import { Secret } from '../../kube/kinds.js';
import { sameKind } from '../../kube/objects.js';
import { within } from '../../kube/scope.js';

/** Some objects of one kind, to be listed and then watched. */
export type Feed = Pick<Access, 'kind' | 'scope' | 'metadataOnly'>;

type Reads = Pick<Declaration, 'access' | 'watches'>;

/** The fewest feeds that hold all that these functions list or watch. Those of whole objects come first. */
export function feedsOf(functions: readonly Reads[]): Feed[] {
  const wanted = functions
    .flatMap(({ access, watches }) => [
      ...access.filter(({ verbs }) => verbs.includes('list')),
      ...watches.flatMap((watch) => watchedButNotListed(watch, access)),
    ])
    .sort((a, b) => Number(a.metadataOnly) - Number(b.metadataOnly));
  // Of two feeds that cover each other, the first stays.
  return wanted.filter(
    (feed, i) => !wanted.some((other, j) => j !== i && covers(other, feed) && (j < i || !covers(feed, other))),
  );
}

/** The kinds of which functions fetch objects by name that no feed holds. */
export function unrecordedKinds(functions: readonly Reads[], feeds: readonly Feed[]): string[] {
  const unlisted = functions
    .flatMap(({ access }) => access)
    .filter((access) => access.verbs.includes('get') && !feeds.some((feed) => covers(feed, access)));
  return [...new Set(unlisted.map(({ kind }) => kind.kind))];
}

// Its source lists it, so a recorder may too. Secrets are listed only where a function itself does that.
function watchedButNotListed({ kind, scope }: Watch, access: readonly Access[]): Feed[] {
  const own = access.filter((candidate) => sameKind(candidate.kind, kind));
  if (sameKind(kind, Secret) || own.some(({ verbs }) => verbs.includes('list'))) return [];
  return [{ kind, scope, metadataOnly: own.every(({ metadataOnly }) => metadataOnly) }];
}

function covers(wide: Feed, narrow: Feed): boolean {
  return (
    sameKind(wide.kind, narrow.kind) && (narrow.metadataOnly || !wide.metadataOnly) && within(narrow.scope, wide.scope)
  );
}
