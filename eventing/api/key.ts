/** What a plan is asked about: the name of an object of the function's `for` kind, which may no longer exist. */
export interface Key {
  /** Absent if the kind is cluster-scoped. */
  readonly namespace?: string;
  readonly name: string;
  /** Set only for a watch with `key: 'self'`. The key is then the name of an object of this other kind. */
  readonly kind?: string;
}

/** A key as queues, logs and `--key` have it: `east`, `clusters/hc1` or `Klusterlet/east`. */
export function formatKey({ kind, namespace, name }: Key): string {
  return `${kind ? `${kind}/` : ''}${namespace ? `${namespace}/` : ''}${name}`;
}

// No name holds a slash, and only a kind begins with a capital.
export function parseKey(text: string): Key {
  const parts = text.split('/');
  const name = parts.pop() ?? '';
  const kind = /^[A-Z]/.test(parts[0] ?? '') ? parts.shift() : undefined;
  const [namespace] = parts;
  return { name, ...(namespace && { namespace }), ...(kind && { kind }) };
}
