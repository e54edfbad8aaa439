import { ALL_FIELDS } from './schema/schema.js';
import type { Settings } from './settings.js';

/** With no cluster name there are no discovery tags either. */
export function defaultSettings(clusterName = ''): Settings {
  const values: Record<string, unknown> = {};
  for (const field of ALL_FIELDS) {
    if (field.default !== undefined) values[field.name] = field.type.read(field.default);
    else if (field.type.isRepeatable) values[field.name] = [];
  }
  return withDefaultDiscovery({ ...(values as unknown as Settings), clusterName });
}

/** The tags that EKS, eksctl and Cluster Autoscaler's Helm chart agree on. */
export function withDefaultDiscovery(settings: Settings): Settings {
  if (settings.clusterName === '' || settings.discovery.length + settings.explicitGroups.length > 0) return settings;
  const tags = ['enabled', settings.clusterName].map((suffix) => ({ key: `k8s.io/cluster-autoscaler/${suffix}` }));
  return { ...settings, discovery: [tags] };
}
