import { createHash } from 'node:crypto';
import * as z from 'zod';
import { UsageError } from '../../support/errors.js';
import { type Fields, formatPath, isRecord } from '../../kube/fields.js';
import { Secret } from '../../kube/kinds.js';
import { describe, sameKind } from '../../kube/objects.js';
import { metadataSchema, stringMap } from '../../kube/metadata.js';
import type { Kind, KubeObject, TypeMeta } from '../../kube/types.js';
import { slipFor } from '../../support/spelling.js';
import { type Conventions, warnOfWrapped } from './conventions.js';
import { describeValue, encodingFaults, type Fault, nameFaults, typeFaults } from './faults.js';
import { kindRecogniser } from './known-kinds.js';
import { placeholderAdvice } from './placeholders.js';
import { type Slip, tidy } from './shape.js';
import type { Place } from './source.js';
import type { ReadOptions } from './types.js';
import type { Warnings } from './warnings.js';

const ANY_OBJECT = z.object({ metadata: metadataSchema });
const WRITTEN_SECRET = Secret.schema.and(z.object({ stringData: stringMap.optional() }));
const SECRET_FIELDS = z.object({ data: stringMap.optional(), stringData: stringMap.optional() });
const TYPE_EXAMPLES = { apiVersion: 'v1 or apps/v1', kind: 'Namespace' };
const TYPE_PATTERNS = { apiVersion: /^(?:[-\w.]+\/)?[-\w.]+$/, kind: /^[A-Za-z][-\w]*$/ };
const MOST_FAULTS = 10;

type Typed = Fields & TypeMeta;

/** Takes objects in as the API server would: refuses what it would refuse, and drops what it would drop. */
export class ObjectReader {
  readonly #recognise: ReturnType<typeof kindRecogniser>;
  #namesGenerated = 0;

  constructor(
    private readonly options: ReadOptions & Conventions,
    private readonly warnings: Warnings,
  ) {
    this.#recognise = kindRecogniser(options.kinds);
  }

  /** The kind as functions declare it, if any of them reads it. */
  kindOf(type: TypeMeta, place: Place): Kind | undefined {
    const { kind, warning } = this.#recognise(type);
    if (warning) this.warnings.add(place, warning);
    return kind;
  }

  /** A hub has held a `recorded` object, so only its metadata is judged. Functions meet its faults as they did live. */
  read(written: unknown, place: Place, { recorded = false } = {}): KubeObject {
    assertTyped(written, place);
    const value = this.#converted(written);
    const kind = this.kindOf(value, place);
    const isSecret = !recorded && sameKind(value, Secret);
    const schema = (recorded ? undefined : kind?.schema) ?? ANY_OBJECT;

    const slips = [...tidy(value, schema), ...(isSecret ? tidy(value, SECRET_FIELDS).filter(isOfStringData) : [])];
    const placed = this.#placed(value, kind);
    refuse(placed, place, typeFaults(placed, isSecret ? WRITTEN_SECRET : schema), slips);
    const object = placed as KubeObject;
    refuse(placed, place, nameFaults(object, kind), slips);
    if (isSecret) refuse(placed, place, encodingFaults((object as Secret).data), slips);

    for (const slip of kind ? slips : []) {
      this.warnings.add(place.at(...slip.path), `${object.kind} ${describeSlip(slip)}`);
    }
    if (!recorded) warnOfWrapped(object, place, this.options, this.warnings);
    return isSecret ? withStringDataFolded(object) : object;
  }

  #converted(object: Typed): Typed {
    const isOf = ({ apiVersion, kind }: TypeMeta) => kind === object.kind && apiVersion === object.apiVersion;
    const conversion = this.options.conversions?.find(({ from }) => isOf(from));
    return conversion && !this.options.kinds.some(isOf) ? (conversion.convert(object) as Typed) : object;
  }

  // A copy where anything changes, since a YAML alias may share the metadata between objects.
  #placed(object: Typed, kind: Kind | undefined): Typed {
    if (!isRecord(object.metadata)) return object;
    const { name, generateName, namespace } = object.metadata;
    const unnamed = !name && name !== 0 && name !== false && typeof generateName === 'string' && generateName !== '';
    const strayNamespace = namespace !== undefined && (namespace === '' || kind?.namespaced === false);
    if (!unnamed && !strayNamespace) return object;

    const metadata = { ...object.metadata };
    if (unnamed) metadata.name = generateName.slice(0, 58) + this.#suffixFor(object);
    if (strayNamespace) delete metadata.namespace;
    return { ...object, metadata };
  }

  // The server's suffix is random. This one is the same in every run, so that a replay can be a test.
  #suffixFor(object: Typed): string {
    const seed = `${this.#namesGenerated++} ${JSON.stringify(object)}`;
    return createHash('sha256').update(seed).digest('hex').slice(0, 5);
  }
}

function assertTyped(value: unknown, place: Place): asserts value is Typed {
  if (!isRecord(value)) {
    const found = placeholderAdvice(value, { secret: true }) ?? `is ${describeValue(value, true)}.`;
    throw place.error(`a Kubernetes object or an event must stand here, but this ${found}`);
  }
  for (const field of ['apiVersion', 'kind'] as const) {
    const given = value[field];
    if (typeof given === 'string' && TYPE_PATTERNS[field].test(given)) continue;
    if (given !== undefined) {
      const complaint = `must be one word like ${TYPE_EXAMPLES[field]}, but is ${describeValue(given)}.`;
      throw place.at(field).error(`${field} ${placeholderAdvice(given) ?? complaint}`);
    }
    const slip = Object.keys(value).find((key) => slipFor(key, [field]));
    if (slip) throw place.at(slip).error(`${field} is missing. Did you mean it by ${slip}?`);
    throw place.error(`${field} is missing. An object needs apiVersion and kind, and a CloudEvent needs specversion.`);
  }
}

function refuse(object: Typed, place: Place, faults: readonly Fault[], slips: readonly Slip[]): void {
  if (faults.length === 0) return;
  const { name, namespace } = isRecord(object.metadata) ? object.metadata : ({} as Fields);
  const named = typeof name === 'string' && !faults.some(({ path }) => path[0] === 'metadata' && path.length <= 2);
  const subject = named ? describe({ ...object, metadata: { name, namespace } } as KubeObject) : object.kind;

  const lines = faults.slice(0, MOST_FAULTS).map(({ path, complaint }) => {
    const slip = slips.find(({ meant }) => formatPath(meant) === formatPath(path));
    const problem = slip && complaint.startsWith('is missing') ? slip : undefined;
    const message = problem ? `${subject} ${describeSlip(problem)}` : `${subject}: ${formatPath(path)} ${complaint}`;
    return place.at(...(problem?.path ?? path)).error(message).message;
  });
  throw new UsageError(lines.join('\n'));
}

function describeSlip({ path, meant }: Slip): string {
  return `has no field ${formatPath(path)}. Did you mean ${formatPath(meant)}?`;
}

function isOfStringData({ meant }: Slip): boolean {
  return meant[0] === 'stringData';
}

function withStringDataFolded({ stringData, ...secret }: KubeObject): KubeObject {
  if (!isRecord(stringData)) return secret;
  const encoded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(String(text)).toString('base64')]);
  return { ...secret, data: { ...(secret as Secret).data, ...(Object.fromEntries(encoded) as Fields) } };
}
