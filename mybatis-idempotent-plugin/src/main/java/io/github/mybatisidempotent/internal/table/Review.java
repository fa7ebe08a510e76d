package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.version.KeyReview;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks {@link OwnRow} again, with the keys of the table that a call really writes. */
abstract class Review implements KeyReview {
  final Guard guard;
  final Findings findings;
  private final String holder;

  Review(Guard guard, String holder, Findings findings) {
    this.guard = guard;
    this.holder = holder;
    this.findings = findings;
  }

  @Override
  public final List<UniqueIndex> assumed() {
    return guard.indexes();
  }

  final @Nullable ObjectKey doubt(TableWrite write, TableShape table, Arguments arguments) {
    return new OwnRow(write, new Guard(guard.table(), table), arguments, findings.entities, holder)
        .doubt();
  }
}
