/** Where things are. The construct hands it to both functions, beside the settings. */
export interface Deployment {
  readonly tableName: string;
  /** The iteration function's only. */
  readonly stateMachineArn?: string;
  /** Present when the scan interval is under a minute. */
  readonly tickQueueUrl?: string;
  readonly topicArn?: string;
  /** Present for clusters that are not EKS. */
  readonly kubeconfigSecretId?: string;
}

/** Fixed by the cluster's name, so that the CLI finds the table and no upgrade replaces it. */
export function tableNameOf(clusterName: string): string {
  return `ebbtide-${clusterName}`;
}
