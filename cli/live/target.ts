/** Which deployment a command is about. */
export interface Target {
  readonly clusterName: string;
  /** Undefined leaves it to the AWS SDK's own conventions. */
  readonly region: string | undefined;
}

/** As `aws eks update-kubeconfig` and eksctl name a cluster. */
const EKS_ENTRIES = [
  /^arn:aws[\w-]*:eks:(?<region>[\w-]+):\d+:cluster\/(?<name>.+)$/,
  /^(?<name>[^.]+)\.(?<region>[\w-]+)\.eksctl\.io$/,
];

/** Other tools, kOps among them, call the kubeconfig's entry by the cluster's plain name. */
export function targetOfEntry(entryName: string): Target {
  const { name = entryName, region } =
    EKS_ENTRIES.map((pattern) => pattern.exec(entryName)).find(Boolean)?.groups ?? {};
  return { clusterName: name, region };
}
