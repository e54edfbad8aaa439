import { CfnOutput, Stack, type StackProps } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { Ebbtide } from './ebbtide.js';
import type { EbbtideProps } from './props.js';

export interface EbbtideStackProps extends StackProps {
  /** A function, because imported VPCs, secrets and topics must belong to the stack. */
  readonly ebbtideProps: (stack: Stack) => EbbtideProps;
}

/** One `Ebbtide`, with the outputs that setting up a cluster needs. */
export class EbbtideStack extends Stack {
  readonly ebbtide: Ebbtide;

  constructor(scope: Construct, id: string, props: EbbtideStackProps) {
    super(scope, id, { description: 'Ebbtide, a serverless Kubernetes node autoscaler', ...props });
    this.ebbtide = new Ebbtide(this, 'Ebbtide', props.ebbtideProps(this));
    const outputs = {
      IterationRoleArn: this.ebbtide.role.roleArn,
      DrainRoleArn: this.ebbtide.drainRole.roleArn,
      LogGroupName: this.ebbtide.logGroup.logGroupName,
      SecurityGroupId: this.ebbtide.securityGroups[0]?.securityGroupId,
      DashboardName: this.ebbtide.dashboard?.dashboardName,
    };
    for (const [name, value] of Object.entries(outputs)) if (value) new CfnOutput(this, name, { value });
  }
}
