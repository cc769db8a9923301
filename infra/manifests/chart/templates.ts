import { Deployment } from 'hubfn/kinds';
import { type Fields, valueAt } from '../../../eventing/kube/fields.js';
import { sameKind } from '../../../eventing/kube/objects.js';
import type { KubeObject } from '../../../eventing/kube/types.js';
import { toYaml } from '../../../eventing/support/yaml.js';
import { NetworkPolicy, PodDisruptionBudget, PodMonitor, PrometheusRule } from '../kinds.js';
import { DASHBOARD_LABEL } from '../monitoring/objects.js';
import { HEAP_PERCENT } from '../pod.js';

/**
 * The namespace for which a chart's objects are rendered, and which becomes the release's. It is all digits, so that
 * wherever it stands alone it is quoted, as a real namespace of digits must be.
 */
export const RELEASE_NAMESPACE = '908172635409182';
/** In a NetworkPolicy's list of namespaces, those that the values allow. */
export const ALLOWED_NAMESPACES = 'hubfn-allowed-namespaces';

export const HELPERS = `{{- /* Takes the root and a pod's name. Its own resources lie over the shared ones, and those over its default. */}}
{{- define "hubfn.resources" -}}
{{- $pod := index .root.Values.pods .name -}}
{{- $default := dict "limits" (dict "memory" .memory) -}}
{{- toJson (mergeOverwrite $default (deepCopy .root.Values.resources) (deepCopy $pod.resources)) -}}
{{- end }}

{{- /* V8 should collect in earnest before the kernel ends the process. */}}
{{- define "hubfn.nodeOptions" -}}
{{- $limit := (include "hubfn.resources" . | fromJson).limits.memory -}}
{{- $mebibytes := mul (regexFind "[0-9]+" $limit | atoi) (hasSuffix "Gi" $limit | ternary 1024 1) -}}
--max-old-space-size={{ div (mul $mebibytes ${HEAP_PERCENT}) 100 }}
{{- end }}
`;

/** The fields that values fill in. One that is `optional` is left out while it is empty. */
class Holes {
  readonly #holes: { expression: string; optional: boolean }[] = [];

  for(expression: string, { optional = false } = {}): string {
    return `hubfn-hole-${this.#holes.push({ expression, optional }) - 1}`;
  }

  fill(text: string): string {
    return text.replace(/^([ -]*\w+): hubfn-hole-(\d+)$/gm, (line, field: string, number: string) => {
      const hole = this.#holes[Number(number)];
      if (!hole?.optional) return hole ? `${field}: {{ ${hole.expression} | toJson }}` : line;
      const indent = ' '.repeat(field.search(/\S/));
      return `${indent}{{- with ${hole.expression} }}\n${field}: {{ toJson . }}\n${indent}{{- end }}`;
    });
  }
}

export function podIn(object: KubeObject): (Fields & { containers: [Fields] }) | undefined {
  return valueAt(object, ['spec', 'template', 'spec']) as ReturnType<typeof podIn>;
}

/** An object as a Helm template. All its own text stays text, such as the braces in settings and in alerts. */
export function templateOf(original: KubeObject): string {
  const [object, holes] = [structuredClone(original), new Holes()];
  const pod = podIn(object);
  if (pod) openPod(pod, object.metadata.name, holes);
  if (sameKind(object, Deployment)) Object.assign(object.spec as Fields, { replicas: holes.for('.Values.replicas') });
  if (isOperatorObject(object)) {
    const own = Object.entries(object.metadata.labels ?? {}).flatMap((pair) => pair.map((text) => `"${text}"`));
    const labels = `merge (dict ${own.join(' ').replace(`"${RELEASE_NAMESPACE}"`, '.Release.Namespace')}) .Values.monitoring.labels`;
    Object.assign(object.metadata, { labels: holes.for(labels) });
  }

  const text = holes
    .fill(toYaml(object).replaceAll('{{', '{{ "{{" }}'))
    .replaceAll(RELEASE_NAMESPACE, '{{ .Release.Namespace }}')
    .replace(
      new RegExp(`^( *)- ${ALLOWED_NAMESPACES}$`, 'm'),
      '$1{{- range .Values.networkPolicy.allowFrom }}\n$1- {{ quote . }}\n$1{{- end }}',
    );
  const condition = conditionFor(object);
  return condition ? `{{- if ${condition} }}\n---\n${text}{{- end }}\n` : `---\n${text}`;
}

function openPod(pod: Fields & { containers: [Fields] }, name: string, holes: Holes): void {
  const [container] = pod.containers;
  const memory = valueAt(container, ['resources', 'limits', 'memory']);
  const which = `(dict "root" . "name" "${name}" "memory" ${JSON.stringify(memory)})`;
  container.image = holes.for('.Values.image');
  container.resources = holes.for(`include "hubfn.resources" ${which} | fromJson`);
  for (const variable of container.env as Fields[]) {
    if (variable.name === 'NODE_OPTIONS') variable.value = holes.for(`include "hubfn.nodeOptions" ${which}`);
  }
  for (const field of ['imagePullSecrets', 'nodeSelector', 'tolerations']) {
    pod[field] = holes.for(`.Values.${field}`, { optional: true });
  }
}

function isOperatorObject(object: KubeObject): boolean {
  return sameKind(object, PodMonitor) || sameKind(object, PrometheusRule);
}

function conditionFor(object: KubeObject): string | undefined {
  if (sameKind(object, PodDisruptionBudget)) return 'gt (int .Values.replicas) 1';
  if (sameKind(object, NetworkPolicy)) return '.Values.networkPolicy.enabled';
  const monitors = isOperatorObject(object) || object.metadata.labels?.[DASHBOARD_LABEL];
  return monitors ? '.Values.monitoring.enabled' : undefined;
}
