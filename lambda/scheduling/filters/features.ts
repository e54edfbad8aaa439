import { CSI_FEATURE_PREFIX } from '../../model/node.js';
import type { StaticFilter } from './filter.js';

/** kube-scheduler's NodeDeclaredFeatures, and its check for drivers that set `preventPodSchedulingIfMissing`. */
export const nodeFeatures: StaticFilter<string, 'features'> = {
  reads: ['features'],
  find: ({ needs }, node) => needs.features?.find((feature) => !node.features?.includes(feature)),
  describe: (feature) =>
    feature.startsWith(CSI_FEATURE_PREFIX)
      ? {
          reason: 'CsiDriverMissing',
          message: `the pod's volume needs the CSI driver ${feature.slice(CSI_FEATURE_PREFIX.length)}, which the node lacks`,
          remedy: "Let the driver's DaemonSet run on the group's nodes.",
        }
      : {
          reason: 'NodeFeatureMissing',
          message: `the pod needs the feature ${feature}, which the node does not declare`,
          remedy: "Upgrade the group's kubelets, or turn the feature's gate on in them.",
        },
};
