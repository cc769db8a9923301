/** A time as Kubernetes writes it: RFC 3339 in whole seconds. */
export function timestamp(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, 'Z');
}

/** Negative if `later` is the earlier. */
export function secondsBetween(earlier: Date | string, later: Date | string): number {
  return (new Date(later).getTime() - new Date(earlier).getTime()) / 1000;
}

/** A later time, or with negative seconds an earlier one. */
export function secondsAfter(time: Date | string, seconds: number): Date {
  return new Date(new Date(time).getTime() + seconds * 1000);
}

/** A duration as kubectl shows it: `45s`, `5m`, `2h10m`. */
export function formatDuration(seconds: number): string {
  const whole = Math.floor(Math.abs(seconds));
  const parts = [
    [Math.floor(whole / 86_400), 'd'],
    [Math.floor(whole / 3600) % 24, 'h'],
    [Math.floor(whole / 60) % 60, 'm'],
    [whole % 60, 's'],
  ] as const;
  const shown = parts.filter(([count]) => count > 0).slice(0, 2);
  return shown.map(([count, unit]) => `${count}${unit}`).join('') || '0s';
}

/** Whether a clock was set between two readings that lie close together, as at a server's first answer. */
export function wasReset(before: Date, after: Date): boolean {
  return after < before || secondsBetween(before, after) > 60;
}
