import type { AwsDocuments } from '../../lambda/aws/convert/aws-documents.js';
import { isAwsDocument, parseAwsDocument } from '../../lambda/aws/convert/documents.js';
import { ClusterBuilder } from '../../lambda/kubernetes/convert/cluster-builder.js';

type Mapping = Readonly<Record<string, unknown>>;

function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Sorts documents by their content, and converts each at once so that the caller can drop it. */
export class Dump {
  readonly cluster = new ClusterBuilder();
  readonly awsDocuments: AwsDocuments[] = [];

  /** Answers whether it came from Kubernetes or AWS at all, even if planning has no use for it. */
  add(document: unknown, kindOfList?: string): boolean {
    if (Array.isArray(document)) return this.addAll(document, kindOfList);
    if (!isMapping(document)) return false;
    const kind = typeof document.kind === 'string' ? document.kind : kindOfList;
    if (kind?.endsWith('List') === true && (kind === 'List' || 'items' in document)) {
      return this.addList(document.items ?? [], kind);
    }
    if (kind !== undefined) this.cluster.add(document, kind);
    else if (isAwsDocument(document)) this.awsDocuments.push(parseAwsDocument(document));
    else return false;
    return true;
  }

  /** The API server leaves the kind off the items of a `PodList`. */
  private addList(items: unknown, kind: string): boolean {
    if (!Array.isArray(items)) throw new Error(`the items of a ${kind} must be a list`);
    const itemKind = kind === 'List' ? undefined : kind.slice(0, -'List'.length);
    const stray = items.findIndex((item) => !this.add(item, itemKind));
    if (stray !== -1) throw new Error(`items[${String(stray)}] is not an object with a kind`);
    return true;
  }

  private addAll(documents: readonly unknown[], kindOfList?: string): boolean {
    return documents.filter((document) => this.add(document, kindOfList)).length > 0;
  }
}
