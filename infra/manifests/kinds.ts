import { defineKind } from '../../eventing/kube/schema.js';

const kind = (apiVersion: string, name: string, plural: string) =>
  defineKind({ apiVersion, kind: name, plural, namespaced: true });

export const NetworkPolicy = kind('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies');
export const PodDisruptionBudget = kind('policy/v1', 'PodDisruptionBudget', 'poddisruptionbudgets');
export const PodMonitor = kind('monitoring.coreos.com/v1', 'PodMonitor', 'podmonitors');
export const PrometheusRule = kind('monitoring.coreos.com/v1', 'PrometheusRule', 'prometheusrules');
