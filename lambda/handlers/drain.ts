import { createAwsClients } from '../aws/clients.js';
import { readEnvironment } from '../config/environment.js';
import type { DrainOutput } from '../drain/state-machine.js';
import { handleDrainStep } from '../drain/step.js';
import type { Invocation } from '../ports/ports.js';
import type { DrainInput } from '../ports/services.js';
import { createDrainPorts } from './wiring.js';

const { settings, deployment } = readEnvironment(process.env);
const ports = createDrainPorts(createAwsClients(), settings, deployment);

export function handler(input: DrainInput, invocation: Invocation): Promise<DrainOutput> {
  return handleDrainStep(input, invocation, settings, ports);
}
