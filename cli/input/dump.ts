import type { AwsDocuments } from '../../lambda/aws/convert/aws-documents.js';
import { isAwsDocument, parseAwsDocument } from '../../lambda/aws/convert/parse-documents.js';
import { ClusterBuilder } from '../../lambda/kubernetes/convert/cluster-builder.js';
import { isKind } from '../../lambda/kubernetes/convert/kinds.js';
import type { Situation } from '../situation.js';
import { readSnapshotFile, SNAPSHOT_KIND } from './snapshot-file.js';

type Mapping = Readonly<Record<string, unknown>>;

function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What one file held. */
export interface Contents {
  usedCount: number;
  /** The kind of each document that planning has no use for. */
  readonly passedOver: string[];
  /** A YAML alias can make a list hold itself, or another many times over. */
  readonly seenLists: Set<unknown>;
}

/** Sorts documents by their content, and converts each at once so that the caller can drop it. */
export class Dump {
  readonly cluster = new ClusterBuilder();
  readonly awsDocuments: AwsDocuments[] = [];
  readonly snapshots: Situation[] = [];

  addFile(documents: readonly unknown[]): Contents {
    const contents: Contents = { usedCount: 0, passedOver: [], seenLists: new Set() };
    this.add(documents, contents);
    return contents;
  }

  private add(document: unknown, contents: Contents, kindOfList?: string): void {
    if (Array.isArray(document)) this.addList(document, contents, kindOfList);
    else if (isMapping(document)) this.addMapping(document, contents, kindOfList);
    else if (document !== null)
      throw new Error(`holds ${JSON.stringify(document)?.slice(0, 60)} where an object belongs.`);
  }

  private addList(items: readonly unknown[], contents: Contents, kindOfList?: string): void {
    if (contents.seenLists.has(items)) return;
    contents.seenLists.add(items);
    for (const item of items) this.add(item, contents, kindOfList);
  }

  private addMapping(document: Mapping, contents: Contents, kindOfList?: string): void {
    const kind = typeof document.kind === 'string' ? document.kind : kindOfList;
    if (kind !== undefined && (isKind(kind) || kind === 'PriorityClass')) {
      this.cluster.add(document, kind);
    } else if ('items' in document && (kind ?? 'List').endsWith('List')) {
      // The API server leaves the kind off the items of a `PodList`.
      this.add(document.items, contents, kind?.slice(0, -'List'.length) || undefined);
    } else if (kind === SNAPSHOT_KIND) {
      this.snapshots.push(readSnapshotFile(document));
    } else if (isAwsDocument(document)) {
      this.awsDocuments.push(parseAwsDocument(document));
    } else {
      contents.passedOver.push(kind ?? 'with no kind');
      return;
    }
    contents.usedCount++;
  }
}
