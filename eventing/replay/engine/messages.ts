import type { Message } from '../../api/plan.js';

/** A message without its durations, which grow from one look to the next while nothing new is being said. */
export function timeless(message: string): string {
  return message.replace(/(?<![\w.:/-])(\d+[dhms]){1,2}(?![\w/-])/g, '<time>');
}

export function waitsIn(messages: readonly Message[]): string[] {
  return messages.filter(({ type }) => type === 'wait').map(({ message }) => timeless(message));
}
