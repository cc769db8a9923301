import { isLabelKey, isLabelValue } from './names.js';

/** One condition on a label. `NotIn` also takes an object that lacks the label. */
export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  readonly values?: readonly string[] | null;
}

/** Kubernetes' label selector. All its parts must match, so an empty one selects everything. */
export interface LabelSelector {
  readonly matchLabels?: Readonly<Record<string, string>> | null;
  readonly matchExpressions?: readonly Requirement[] | null;
}

type Labels = Readonly<Record<string, string>>;

export function requirementsOf(selector: LabelSelector | undefined): Requirement[] {
  return [
    ...Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => equalTo(key, value)),
    ...(selector?.matchExpressions ?? []),
  ];
}

export function equalTo(key: string, value: string): Requirement {
  return { key, operator: 'In', values: [value] };
}

/** The one value that a requirement demands, if it is of that form. */
export function demandedValue({ operator, values }: Requirement): string | undefined {
  return operator === 'In' && values?.length === 1 ? values[0] : undefined;
}

export function selectorOf(requirements: readonly Requirement[]): LabelSelector {
  const matchLabels = new Map<string, string>();
  const matchExpressions: Requirement[] = [];
  for (const requirement of requirements) {
    const value = demandedValue(requirement);
    if (value === undefined || matchLabels.has(requirement.key)) matchExpressions.push(requirement);
    else matchLabels.set(requirement.key, value);
  }
  return {
    ...(matchLabels.size > 0 && { matchLabels: Object.fromEntries(matchLabels) }),
    ...(matchExpressions.length > 0 && { matchExpressions }),
  };
}

/** Selects the objects that have this label, with any value. */
export function hasLabel(key: string): LabelSelector {
  return { matchExpressions: [{ key, operator: 'Exists' }] };
}

export function matches(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  return !selector || requirementsOf(selector).every((requirement) => meets(requirement, labels));
}

function meets({ key, operator, values }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  const found = value !== undefined && (!values?.length || values.includes(value));
  return found === demandsLabel({ key, operator });
}

/** Only an object that has the label can meet it. */
export function demandsLabel({ operator }: Requirement): boolean {
  return operator === 'In' || operator === 'Exists';
}

/** Whether `wide` is sure to select all that `narrow` does. */
export function selectsAllOf(wide: LabelSelector | undefined, narrow: LabelSelector | undefined): boolean {
  const given = requirementsOf(narrow);
  const follows = (wanted: Requirement, have: Requirement) =>
    wanted.operator === 'Exists'
      ? have.key === wanted.key && demandsLabel(have)
      : formatRequirement(have) === formatRequirement(wanted);
  return requirementsOf(wide).every((wanted) => given.some((have) => follows(wanted, have)));
}

/** What makes a selector one that the API server would refuse, if anything does. */
export function faultInSelector(selector: LabelSelector): string | undefined {
  const stray = Object.keys(selector).find((part) => part !== 'matchLabels' && part !== 'matchExpressions');
  if (stray !== undefined) return `${JSON.stringify(stray)} is neither matchLabels nor matchExpressions`;
  return requirementsOf(selector).map(faultInRequirement).find(Boolean);
}

function faultInRequirement({ key, operator, values }: Requirement): string | undefined {
  if (!isLabelKey(key)) return `${JSON.stringify(key)} cannot be a label's key`;
  if (['Exists', 'DoesNotExist'].includes(operator)) {
    return values?.length ? `${operator} on ${key} takes no values` : undefined;
  }
  if (!['In', 'NotIn'].includes(operator)) {
    return `operator ${JSON.stringify(operator)} on ${key} is not In, NotIn, Exists or DoesNotExist`;
  }
  if (!values?.length) return `${operator} on ${key} needs values`;
  const wrong = values.find((value) => !isLabelValue(value));
  return wrong === undefined ? undefined : `${JSON.stringify(wrong)} cannot be the value of label ${key}`;
}

/** As kubectl's `-l` takes it. */
export function formatSelector(selector: LabelSelector): string {
  return requirementsOf(selector).map(formatRequirement).join(',');
}

function formatRequirement(requirement: Requirement): string {
  const { key, operator, values } = requirement;
  if (!values?.length) return operator === 'Exists' ? key : `!${key}`;
  const value = demandedValue(requirement);
  return value === undefined ? `${key} ${operator.toLowerCase()} (${values.join(',')})` : `${key}=${value}`;
}
