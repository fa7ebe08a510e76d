package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.transaction.UndoLog;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A change to one property of a caller's object. */
record Edit(Object holder, Property property, @Nullable Object before, @Nullable Object after) {
  /** Leaves alone a property that has since been given some other value, and then returns false. */
  boolean undo() {
    return replace(after, before);
  }

  void redo() {
    replace(before, after);
  }

  /** The same for an undo log, which keeps no object alive. */
  UndoLog.Change forRollback() {
    return new Weak(this);
  }

  private boolean replace(@Nullable Object from, @Nullable Object to) {
    boolean holds = Objects.equals(property.get(holder), from);
    if (holds) {
      property.set(holder, to);
    }
    return holds;
  }

  private static final class Weak extends UndoLog.Change {
    private final Property property;
    private final @Nullable Object before;
    private final @Nullable Object after;

    Weak(Edit edit) {
      super(edit.holder);
      property = edit.property;
      before = edit.before;
      after = edit.after;
    }

    @Override
    protected void undo(@Nullable Object holder) {
      if (holder != null) {
        new Edit(holder, property, before, after).undo();
      }
    }
  }
}
