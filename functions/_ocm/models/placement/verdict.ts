/** The model cannot tell whether a Placement takes a cluster. */
export interface Doubt {
  readonly reason: string;
  /** All that the answer depends on. While it stays the same, so does the answer. */
  readonly basis: string;
  /** What the controller would say if the hub really lacked all that the model lacks, where that can be worked out. */
  readonly asItStands?: boolean;
}

export type Verdict = boolean | Doubt;

export function allOf(verdicts: readonly Verdict[]): Verdict {
  return combined(verdicts, false);
}

export function anyOf(verdicts: readonly Verdict[]): Verdict {
  return combined(verdicts, true);
}

/** One `decisive` answer settles it, whatever the doubts. */
function combined(verdicts: readonly Verdict[], decisive: boolean): Verdict {
  if (verdicts.includes(decisive)) return decisive;
  const doubts = verdicts.filter((verdict) => typeof verdict !== 'boolean');
  const [first] = doubts;
  if (!first || doubts.length === 1) return first ?? !decisive;
  const answers = doubts.map(({ asItStands }) => asItStands);
  return {
    reason: first.reason,
    basis: `(${doubts.map(({ basis }) => basis).join(decisive ? ' or ' : ' and ')})`,
    asItStands: answers.includes(decisive) ? decisive : answers.includes(undefined) ? undefined : !decisive,
  };
}
