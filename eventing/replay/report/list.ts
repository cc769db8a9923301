import type { KubeObject } from '../../kube/types.js';
import type { Redact } from '../../redaction/redact.js';
import { printable } from '../../support/text.js';
import { toYaml } from '../../support/yaml.js';

/** The text of a `v1` List, redacted, an object at a time: a large hub would not fit in one string. */
export function* listText(objects: readonly KubeObject[], format: 'yaml' | 'json', redact: Redact): Generator<string> {
  if (format === 'yaml') {
    yield `apiVersion: v1\nkind: List\nitems:${objects.length === 0 ? ' []' : ''}\n`;
    for (const object of objects) yield toYaml([redact(object)]);
    return;
  }
  yield '{\n  "apiVersion": "v1",\n  "kind": "List",\n  "items": [';
  for (const [i, object] of objects.entries()) {
    yield `${i > 0 ? ',' : ''}${`\n${toJson(redact(object))}`.replaceAll('\n', '\n    ')}`;
  }
  yield '\n  ]\n}\n';
}

/** JSON leaves some control characters as they are. Their escapes mean the same, and cannot drive a terminal. */
export function toJson(value: unknown): string {
  return printable(JSON.stringify(value, undefined, 2));
}
