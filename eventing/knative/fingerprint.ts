import { createHash } from 'node:crypto';

/** Eight hex digits that change when `content` does. An object named by its content is the same whoever applies it. */
export function fingerprint(content: unknown): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, 8);
}
