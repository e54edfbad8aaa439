import type { Clock } from '../ports/services.js';
import type { AwsClients } from './clients.js';
import type { AwsDocuments } from './convert/aws-documents.js';
import type { DiscoverySettings } from './convert/discovery.js';
import { AccountReader } from './reading/account-reader.js';

/** Everything that `groupsFrom` needs, without user data. Whole but for prices, or it throws. */
export async function collectAwsDocuments(
  clients: AwsClients,
  settings: DiscoverySettings,
  clock: Clock,
): Promise<AwsDocuments> {
  const { documents, errorsByGroup } = await new AccountReader(clients, settings, clock).read(() => true, Infinity);
  const [failure] = errorsByGroup;
  if (failure) throw new Error(`Could not read Auto Scaling group ${failure[0]}: ${failure[1]}`);
  return documents;
}
