import { App, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { SettingsError } from '../lambda/config/settings-error.js';
import { stackFromContext } from './context-stack.js';

try {
  const app = new App();
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  stackFromContext(app);
} catch (error) {
  if (!(error instanceof SettingsError)) throw error;
  console.error(`${error.message}\nGive settings as context, as in: npx cdk synth -c clusterName=demo`);
  // At once, or the CDK would synthesize the half-built app on the way out.
  process.exit(1);
}
