package io.github.mybatisidempotent.internal.version;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.sql.Effects;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.jspecify.annotations.Nullable;

/**
 * The first statements of one attempt. They are only noted as they pass, and read after a conflict,
 * to find out what the next attempt can lock early without changing the order of its locks.
 */
final class AttemptLog {
  private static final int MAX_STEPS = 64;

  /** A statement or, with none, a lock that was taken in another way. */
  static final class Step {
    final @Nullable Object session;
    final @Nullable MappedStatement statement;
    final @Nullable Object parameter;
    private @Nullable WrittenRow row;
    private int writes;

    private Step(
        @Nullable Object session, @Nullable MappedStatement statement, @Nullable Object parameter) {
      this.session = session;
      this.statement = statement;
      this.parameter = parameter;
    }

    boolean isQuery() {
      return statement != null
          && statement.getSqlCommandType() == SqlCommandType.SELECT
          && writes == 0;
    }

    /** Whether a lock can be taken before this step, in place of after it. */
    private boolean canBeOvertaken(@Nullable Object locking) {
      if (statement == null || (session != locking && !isQuery())) {
        return false; // Another transaction of this thread might wait for that very lock.
      }
      return writes > 0 ? writes == 1 && row != null : locksNoStoredRow(statement, parameter);
    }
  }

  static boolean locksNoStoredRow(MappedStatement statement, @Nullable Object parameter) {
    try {
      return Effects.locksNoStoredRow(statement.getBoundSql(parameter).getSql());
    } catch (RuntimeException needsAPluginFirst) {
      return false;
    }
  }

  private final List<Step> steps = new ArrayList<>(4);
  private boolean full;

  boolean isEmpty() {
    return steps.isEmpty();
  }

  Step first() {
    return steps.get(0);
  }

  void add(
      @Nullable Object session, @Nullable MappedStatement statement, @Nullable Object parameter) {
    full = steps.size() == MAX_STEPS;
    if (!full) {
      steps.add(new Step(session, statement, parameter));
    }
  }

  /** The latest statement writes a guarded row, or several if it is null. */
  void writes(@Nullable WrittenRow row) {
    if (!full && !steps.isEmpty()) {
      Step step = steps.get(steps.size() - 1);
      step.row = row;
      step.writes++;
    }
  }

  /** How often the statement has been run. */
  int count(String statement) {
    return count(statement, steps.size());
  }

  private int count(String statement, int before) {
    int count = 0;
    for (Step step : steps.subList(0, before)) {
      count += step.statement != null && step.statement.getId().equals(statement) ? 1 : 0;
    }
    return count;
  }

  /**
   * The guarded rows up to the stale one, in the order of their writes, to be locked before the
   * earliest query from which on the attempt took no other lock. Null if there is no such query.
   */
  @SuppressWarnings("ReferenceEquality") // One write has one object.
  @Nullable EarlyLocks locksFor(WrittenRow stale) {
    int last = steps.size() - 1;
    while (last >= 0 && steps.get(last).row != stale) {
      last--;
    }
    int query = -1;
    for (int i = last; i >= 0 && steps.get(i).canBeOvertaken(steps.get(last).session); i--) {
      if (steps.get(i).isQuery() && steps.get(i).session == steps.get(last).session) {
        query = i;
      }
    }
    if (query < 0) {
      return null;
    }
    List<WrittenRow> rows = new ArrayList<>();
    for (Step step : steps.subList(query, last + 1)) {
      if (step.row != null) {
        step.row.keepValues();
        rows.add(step.row);
      }
    }
    String id = requireNonNull(steps.get(query).statement).getId();
    return new EarlyLocks(id, count(id, query), rows);
  }
}
