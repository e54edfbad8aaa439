export interface Taint {
  readonly key: string;
  readonly value: string;
  /** `NoSchedule`, `PreferNoSchedule` or `NoExecute`. Only a node that is set aside has any other. */
  readonly effect: string;
  /** Kept so that a patch of the taint list hands other people's taints back unchanged. */
  readonly timeAdded?: string;
}
