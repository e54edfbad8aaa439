import type { AwsDocuments } from '../../lambda/aws/convert/aws-documents.js';
import { isAwsDocument, parseAwsDocument, type OddEntry } from '../../lambda/aws/convert/parse-documents.js';
import { ClusterBuilder } from '../../lambda/kubernetes/convert/cluster-builder.js';
import { isMapping } from '../../lambda/kubernetes/convert/fields.js';
import { isKind } from '../../lambda/kubernetes/convert/kinds.js';
import type { Situation } from '../situation.js';
import { checkDepth, MAX_DEPTH, tooDeep } from './nesting.js';
import { readSnapshotFile, SNAPSHOT_KIND } from './snapshot-file.js';

type Mapping = Readonly<Record<string, unknown>>;

/** What one file held. */
export interface Contents {
  usedCount: number;
  /** The kind of each document that planning has no use for. */
  readonly passedOver: string[];
  readonly oddEntries: OddEntry[];
}

/** Sorts documents by their content, and converts each at once so that the caller can drop it. */
export class Dump {
  readonly cluster = new ClusterBuilder();
  readonly awsDocuments: AwsDocuments[] = [];
  readonly snapshots: Situation[] = [];
  oddEntries: readonly OddEntry[] = [];

  addFile(documents: readonly unknown[]): Contents {
    const contents: Contents = { usedCount: 0, passedOver: [], oddEntries: [] };
    this.add(documents, contents, 0);
    this.oddEntries = this.oddEntries.concat(contents.oddEntries);
    return contents;
  }

  private add(document: unknown, contents: Contents, depth: number, kindOfList?: string): void {
    if (depth >= MAX_DEPTH) throw tooDeep();
    if (Array.isArray(document)) for (const item of document) this.add(item, contents, depth + 1, kindOfList);
    else if (isMapping(document)) this.addMapping(document, contents, depth, kindOfList);
    else if (document !== null)
      throw new Error(`holds ${JSON.stringify(document)?.slice(0, 60)} where an object belongs.`);
  }

  private addMapping(document: Mapping, contents: Contents, depth: number, kindOfList?: string): void {
    const kind = typeof document.kind === 'string' ? document.kind : kindOfList;
    if (kind !== undefined && (isKind(kind) || kind === 'PriorityClass')) {
      // Conversion reads only so deep. Walking every object that it has understood would slow a large file for nothing.
      if (this.cluster.add(document, kind)?.setAside) checkDepth(document, depth);
      contents.usedCount++;
    } else if ('items' in document && (kind ?? 'List').endsWith('List')) {
      // The API server leaves the kind off the items of a `PodList`.
      this.add(document.items, contents, depth + 1, kind?.slice(0, -'List'.length) || undefined);
      contents.usedCount++;
    } else {
      checkDepth(document, depth);
      this.addOther(document, contents, kind);
    }
  }

  private addOther(document: Mapping, contents: Contents, kind: string | undefined): void {
    if (kind === SNAPSHOT_KIND) {
      this.snapshots.push(readSnapshotFile(document));
    } else if (isAwsDocument(document)) {
      const parsed = parseAwsDocument(document);
      this.awsDocuments.push(parsed.document);
      for (const entry of parsed.oddEntries) contents.oddEntries.push(entry);
    } else {
      contents.passedOver.push(kind ?? 'with no kind');
      return;
    }
    contents.usedCount++;
  }
}
