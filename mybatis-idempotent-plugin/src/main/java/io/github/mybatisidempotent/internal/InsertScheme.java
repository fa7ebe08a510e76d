package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** What {@code @UniqueInsert} and {@code @InsertIfAbsent} share. Thread-safe. */
abstract class InsertScheme implements Scheme {
  static @Nullable Scheme plan(Declaration method, Planner planner) {
    UniqueInsert unique = method.annotation(UniqueInsert.class);
    InsertIfAbsent ifAbsent = method.annotation(InsertIfAbsent.class);
    if ((unique != null || ifAbsent != null) && method.annotationCount() > 1) {
      planner.mistake(
          (unique != null ? "@UniqueInsert" : "@InsertIfAbsent")
              + " decides alone whether a row is written, and the method has another of our annotations. Keep one.");
    }
    if (unique != null) {
      return new UniqueRule(unique, planner);
    }
    return ifAbsent == null ? null : new AbsenceRule(ifAbsent, planner);
  }

  /** Returns how many rows were written. */
  abstract int run(InsertCall call) throws SQLException;

  @Override
  public final int update(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      Executor next)
      throws SQLException {
    return runNamed(new InsertCall(session, plan, statement, parameter, null, next, null));
  }

  @Override
  @SuppressWarnings("unchecked") // As in MyBatis, the statement's result map gives the type.
  public final <E> List<E> query(
      GuardedSession session,
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given,
      Executor next)
      throws SQLException {
    List<Object> returned = new ArrayList<>();
    runNamed(new InsertCall(session, plan, statement, parameter, given, next, returned));
    return (List<E>) returned;
  }

  private int runNamed(InsertCall call) throws SQLException {
    try {
      int rows = run(call);
      if (rows == 0) {
        call.keys.restore();
      } else {
        call.transaction.promise();
        call.transaction.count(Host.Event.WRITE, call.statement, 1);
      }
      return rows;
    } catch (UnsafeSqlException | InvalidGuardException e) {
      call.keys.restore();
      throw call.plan.refusal(e);
    } catch (SQLException | RuntimeException e) {
      call.keys.restore();
      throw e;
    }
  }
}
