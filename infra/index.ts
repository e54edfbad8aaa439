export { SettingsError } from '../lambda/config/settings-error.js';
export { Ebbtide } from './ebbtide.js';
export type { EbbtideMetrics } from './observability/metrics.js';
export type { DeploymentProps, EbbtideProps, EksCluster } from './props.js';
export type * from './prop-values.js';
export type { SettingsProps } from './settings-props.js';
export { EbbtideStack } from './stack.js';
