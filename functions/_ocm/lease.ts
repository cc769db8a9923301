/** A time as a Lease holds it. The API server insists on six fraction digits. */
export function microTimestamp(time: Date): string {
  return time.toISOString().replace('Z', '000Z');
}
