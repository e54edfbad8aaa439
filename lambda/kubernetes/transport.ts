export interface KubernetesRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH';
  /** With its query. */
  readonly path: string;
  /** Sent as JSON; for PATCH, as a JSON merge patch. */
  readonly body?: unknown;
  /** Lets a list's reply leave out all of each item but its namespace, name and resourceVersion. */
  readonly versionsOnly?: boolean;
}

export interface KubernetesReply {
  readonly status: number;
  /** Parsed JSON, or the text of any other reply. Callers do not change it. */
  readonly body: unknown;
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  /** For `ERROR`, a Status. */
  readonly object: unknown;
}

/** Exchanges with an API server. Both methods throw when no whole reply comes in time. */
export interface KubernetesTransport {
  send(request: KubernetesRequest): Promise<KubernetesReply>;
  /** Ends when the server ends it. A refused watch yields one `ERROR`. Leaving the loop closes the stream. */
  watch(path: string): AsyncIterable<WatchEvent>;
}
