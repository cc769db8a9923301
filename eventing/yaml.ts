import { stringify } from 'yaml';

/** YAML that means the same to kubectl as to us: `on` and `no` are quoted, and nothing becomes an anchor. */
export function toYaml(value: unknown): string {
  return stringify(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 });
}
