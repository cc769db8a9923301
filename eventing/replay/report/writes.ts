import type { HubChange } from '../../kube/memory/memory-hub.js';
import { describe } from '../../kube/objects.js';
import type { KubeObject } from '../../kube/types.js';
import type { Write } from '../../controller/apply.js';
import { describeFields, fieldChanges } from './details.js';
import { diffOf, showable } from './diff.js';
import { type Printer, SIGNS } from './printer.js';

const MOST_FIELDS = 8;
const FEWEST_TO_FOLD = 3;

/** Each write with its whole diff. */
export function printDiffs(writes: readonly Write[], printer: Printer): void {
  for (const write of writes) {
    printer.signed(2, [`${SIGNS[write.change.type]} ${describe(write.change.object)}`]);
    printer.signed(4, diffOf(write, printer.redact));
  }
}

/** Writes in brief. Those that do the same to objects of one kind and namespace are told together. */
export function printWrites(writes: readonly Write[], printer: Printer, { fields }: { fields: boolean }): void {
  const alike = new Map<string, { sign: string; details: string[]; objects: Map<string, KubeObject> }>();
  for (const write of writes) {
    const { type, object } = write.change;
    const details = fields && type === 'patch' ? detailsOf(write, printer) : [];
    const likeness = JSON.stringify([type, object.kind, object.metadata.namespace, details]);
    const group = alike.get(likeness) ?? { sign: SIGNS[type], details, objects: new Map<string, KubeObject>() };
    alike.set(likeness, group);
    group.objects.set(object.metadata.name, object);
  }
  for (const { sign, details, objects } of alike.values()) {
    printer.signed(
      2,
      folded([...objects.values()]).map((names) => `${sign} ${names}`),
    );
    printer.signed(4, details, MOST_FIELDS);
  }
}

/** What an input changed in an object that was already there. */
export function printFields(change: HubChange, printer: Printer): void {
  printer.signed(4, detailsOf(change, printer), MOST_FIELDS);
}

function detailsOf(change: HubChange, { redact }: Printer): string[] {
  const { before, after } = showable(change, redact);
  return describeFields(fieldChanges(before, after));
}

/** Many names as a shell would abridge them: `ManifestWork east/east-addon-{policy, search, work}`. */
function folded(objects: readonly KubeObject[]): string[] {
  const described = objects.map(describe);
  const [first = ''] = described;
  if (described.length < FEWEST_TO_FOLD) return described;
  const stems = [...first.matchAll(/[ /:-]/g)].map(({ index }) => first.slice(0, index + 1));
  const stem = stems.findLast((start) => described.every((name) => name.startsWith(start))) ?? '';
  return [`${stem}{${described.map((name) => name.slice(stem.length)).join(', ')}}`];
}
