import * as z from 'zod';
import type { Kind } from 'hubfn';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  isDnsSubdomain,
  isLabelKey,
  isObjectName,
  RBAC_GROUP,
  Role,
  RoleBinding,
  ServiceAccount,
} from 'hubfn/kinds';
import type { RbacObject } from '../_ocm/rbac.js';

/** An object that the templates hold. */
export interface Template {
  readonly kind: Kind;
  readonly object: RbacObject;
}

const stringMap = z.record(z.string(), z.string());
const strings = z.array(z.string());
const byName = z.array(z.strictObject({ name: z.string() }));

const rules = z.array(
  z.strictObject({
    verbs: strings.min(1),
    apiGroups: strings.optional(),
    resources: strings.optional(),
    resourceNames: strings.optional(),
    nonResourceURLs: strings.optional(),
  }),
);
const role = { rules: rules.nullish().transform((given) => given ?? []) };

const subject = z.strictObject({
  kind: z.enum(['ServiceAccount', 'User', 'Group']),
  name: z.string().min(1),
  apiGroup: z.string().optional(),
  namespace: z.string().optional(),
});
const binding = (...roleKinds: string[]) => ({
  roleRef: z.strictObject({
    apiGroup: z.literal(RBAC_GROUP).optional(),
    kind: z.enum(roleKinds),
    name: z.string().min(1),
  }),
  subjects: z.array(subject).optional(),
});

// Strict, because the API server would drop a misspelt field, and the object would then never match its template.
function supported(kind: Kind, isName: (text: string) => boolean, body: z.ZodRawShape) {
  const metadata = z.strictObject({
    name: z.string().refine(isName, `Not a valid name for a ${kind.kind}`),
    namespace: z.string().optional(),
    labels: z.record(z.string().refine(isLabelKey), z.string()).optional(),
    annotations: stringMap.optional(),
    // As `kubectl create --dry-run` writes it.
    creationTimestamp: z.null().optional(),
  });
  return {
    kind,
    schema: z.strictObject({ apiVersion: z.literal(kind.apiVersion), kind: z.string(), metadata, ...body }),
  };
}

/** What templates can hold. Pruning must look through all of these, so each one widens the function's access. */
export const SUPPORTED: readonly { readonly kind: Kind; readonly schema: z.ZodType }[] = [
  supported(ServiceAccount, isDnsSubdomain, {
    automountServiceAccountToken: z.boolean().optional(),
    imagePullSecrets: byName.optional(),
    secrets: byName.optional(),
  }),
  supported(ConfigMap, isDnsSubdomain, { data: stringMap.optional(), binaryData: stringMap.optional() }),
  supported(Role, isObjectName, role),
  supported(ClusterRole, isObjectName, role),
  supported(RoleBinding, isObjectName, binding(Role.kind, ClusterRole.kind)),
  supported(ClusterRoleBinding, isObjectName, binding(ClusterRole.kind)),
];

/** The template of the role that a binding refers to, unless that role is someone else's. */
export function roleOf({ roleRef }: RbacObject, templates: readonly Template[]): Template | undefined {
  return templates.find(({ object }) => object.kind === roleRef?.kind && object.metadata.name === roleRef.name);
}
