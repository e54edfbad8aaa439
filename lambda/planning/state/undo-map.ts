import type { UndoLog } from '../../scheduling/undo-log.js';

/** A map whose changes are undone with the rest of a transaction. */
export class UndoMap<Key, Value> extends Map<Key, Value> {
  constructor(private readonly undoLog: UndoLog) {
    super();
  }

  override set(key: Key, value: Value): this {
    this.recordUndo(key);
    return super.set(key, value);
  }

  override delete(key: Key): boolean {
    this.recordUndo(key);
    return super.delete(key);
  }

  private recordUndo(key: Key): void {
    const before = this.get(key);
    this.undoLog.record(() => (before === undefined ? super.delete(key) : super.set(key, before)));
  }
}
