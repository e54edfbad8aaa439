import { PbfReader } from 'pbf';

export const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';
/** Most of an object's metadata is `managedFields`, which protobuf lets a reader skip and JSON does not. */
export const VERSION_LIST_TYPE = `${PROTOBUF_TYPE};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1`;

// From k8s.io/apimachinery's generated.proto files.
const MAGIC_LENGTH = 4;
const ENVELOPE = { typeMeta: 1, raw: 2 };
const TYPE_META = new Map([[2, 'kind']]);
const LIST = { metadata: 1, items: 2 };
const LIST_META = new Map([
  [2, 'resourceVersion'],
  [3, 'continue'],
]);
const ITEM = { metadata: 1 };
const OBJECT_META = new Map([
  [1, 'name'],
  [3, 'namespace'],
  [5, 'uid'],
  [6, 'resourceVersion'],
]);

type Strings = Record<string, string>;

interface VersionList {
  kind?: string;
  metadata: Strings;
  items: { metadata: Strings }[];
}

/** Returns the same shape as the JSON reply. An error's Status comes in protobuf too, and yields only its kind. */
export function decodeVersionList(bytes: Uint8Array): VersionList {
  const reader = new PbfReader(bytes.subarray(MAGIC_LENGTH));
  const list: VersionList = { metadata: {}, items: [] };
  return reader.readFields((field) => {
    if (field === ENVELOPE.typeMeta) list.kind = readStrings(reader, TYPE_META).kind;
    if (field === ENVELOPE.raw && list.kind === 'PartialObjectMetadataList') readList(reader, list);
  }, list);
}

function readList(reader: PbfReader, list: VersionList): void {
  reader.readMessage((field) => {
    if (field === LIST.metadata) list.metadata = readStrings(reader, LIST_META);
    if (field === LIST.items) list.items.push(readItem(reader));
  }, list);
}

function readItem(reader: PbfReader): { metadata: Strings } {
  return reader.readMessage(
    (field, item) => {
      if (field === ITEM.metadata) item.metadata = readStrings(reader, OBJECT_META);
    },
    { metadata: {} },
  );
}

function readStrings(reader: PbfReader, names: ReadonlyMap<number, string>): Strings {
  return reader.readMessage<Strings>((field, strings) => {
    const name = names.get(field);
    if (name !== undefined) strings[name] = reader.readString();
  }, {});
}
