import { App } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { EbbtideProps } from '../../../infra/props.js';
import { EbbtideStack } from '../../../infra/stack.js';
import { ACCOUNT_ID, REGION } from '../../account/types.js';
import type { Template } from './template.js';

/** Also copies each function's built bundle into `outdir`. */
export function synthesize(outdir: string, props: EbbtideProps): Template {
  // Validation would take most of the lab's starting time, and the construct's own tests do it.
  const app = new App({ outdir, builtinCloudFormationValidation: false });
  const { artifactId } = new EbbtideStack(app, 'Lab', {
    env: { account: ACCOUNT_ID, region: REGION },
    ebbtideProps: (stack) => ({ topic: new Topic(stack, 'Notifications'), ...props }),
  });
  return app.synth().getStackArtifact(artifactId).template as Template;
}
