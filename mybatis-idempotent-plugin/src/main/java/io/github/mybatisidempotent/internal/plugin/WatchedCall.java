package io.github.mybatisidempotent.internal.plugin;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.EarlyKey;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.table.CallCheck;
import io.github.mybatisidempotent.internal.table.PassedVersions;
import io.github.mybatisidempotent.internal.table.StartingVersion;
import io.github.mybatisidempotent.internal.table.Watch;
import io.github.mybatisidempotent.internal.write.BatchQueue;
import io.github.mybatisidempotent.internal.write.DirectWriter;
import io.github.mybatisidempotent.internal.write.GuardedSession;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Write;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.ibatis.executor.keygen.Jdbc3KeyGenerator;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.jspecify.annotations.Nullable;

/**
 * One call of an unannotated statement that may write a guarded table. It goes on as written, has
 * its rows' versions raised, or becomes a guarded write.
 */
final class WatchedCall implements DerivedStatement.Renderer {
  /** Runs a query with SQL that is rendered already. */
  interface Query<E> {
    List<E> run(BoundSql rendered) throws SQLException;
  }

  private final Watched watched;
  private final Watch watch;
  private MappedStatement statement;
  private final @Nullable Object parameter;
  private final Plans plans;
  private final Supplier<GuardedSession> session;

  /** The SQL, if it has been rendered and is yet to be used. */
  private @Nullable BoundSql rendered;

  /** The SQL, if it writes a guarded table. */
  private @Nullable BoundSql sent;

  /** The same, before another plugin has changed it in place. */
  private @Nullable RenderedStatement asRendered;

  private boolean looked;
  private boolean unconcerned;
  private boolean ofFlex;

  WatchedCall(
      Watched watched,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given,
      Plans plans,
      Supplier<GuardedSession> session) {
    this.watched = watched;
    this.watch = requireNonNull(watched.watch);
    this.statement = statement;
    this.parameter = parameter;
    this.rendered = given;
    this.plans = plans;
    this.session = session;
  }

  /** {@code unchecked} sends a statement that has no version to check. */
  int update(
      @Nullable PassedVersions passed,
      @Nullable BatchQueue batch,
      DerivedStatement.Sender unchecked)
      throws SQLException {
    // What a selectKey finds may decide whether dynamic SQL inserts or updates.
    if (watch.mayCheck
        && statement.getKeyGenerator() instanceof SelectKeyGenerator
        && !watch.hasStaticSql(statement)) {
      statement = watched.earlyKey(statement).run(session.get().executor, parameter);
    }
    CallCheck check = check(passed);
    if (check != null) {
      return write(check, passed, null);
    }
    DerivedStatement derived =
        batch == null ? watched.statements.borrow(statement) : batch.unguarded(statement);
    try {
      int rows = derived.send(this, parameter, unchecked);
      succeeded();
      return rows;
    } finally {
      if (batch == null) {
        watched.statements.giveBack(derived);
      }
    }
  }

  /** {@code requireCountable} throws unless a checked write could count the rows it returns. */
  @SuppressWarnings("unchecked") // As in MyBatis, the statement's result map gives the type.
  <E> List<E> query(Consumer<Plan> requireCountable, Query<E> unchecked) throws SQLException {
    CallCheck check = check(null);
    if (check != null) {
      requireCountable.accept(watched.plan(check, statement.getConfiguration()));
      List<Object> returned = new ArrayList<>();
      write(check, null, returned);
      return (List<E>) returned;
    }
    List<E> rows = unchecked.run(render(parameter));
    succeeded();
    return rows;
  }

  /** Returns a statement with this call's SQL. A cursor hides the count that a check needs. */
  MappedStatement forCursor(Function<Plan, InvalidGuardException> refusal) throws SQLException {
    CallCheck check = check(null);
    if (check != null) {
      throw refusal.apply(watched.plan(check, statement.getConfiguration()));
    }
    BoundSql sql = render(parameter);
    return DerivedStatement.copy(
        statement, unused -> sql, builder -> builder.statementType(statement.getStatementType()));
  }

  /** Returns null unless the arguments hold a version that is to be checked. */
  private @Nullable CallCheck check(@Nullable PassedVersions passed) throws SQLException {
    // A key generator may run before the SQL is rendered.
    boolean keyFirst =
        !(statement.getKeyGenerator() instanceof NoKeyGenerator
            || statement.getKeyGenerator().getClass() == Jdbc3KeyGenerator.class
            || EarlyKey.hasRunFor(statement));
    if (!watch.mayCheck || (keyFirst && statement.getSqlCommandType() == SqlCommandType.INSERT)) {
      return null;
    }
    BoundSql bound =
        rendered != null || watch.hasStaticSql(statement)
            ? rendered
            : statement.getBoundSql(parameter);
    if (bound != null && !watch.concerns(bound)) {
      unconcerned = !keyFirst;
      rendered = keyFirst ? null : bound;
      return null;
    }
    try {
      Watch.Look look = watch.look(statement, parameter, bound, passed, session.get().connection());
      looked = true;
      ofFlex = bound != null && look.bound() != bound;
      rendered = keyFirst ? null : look.bound();
      CallCheck check = look.check();
      return check != null && check.applies(parameter, look.bound(), passed) ? check : null;
    } catch (InvalidGuardException | UnsafeSqlException e) {
      throw watched.refusal(e);
    }
  }

  /** Runs it as if it had {@code @VersionGuarded}. */
  private int write(
      CallCheck check, @Nullable PassedVersions passed, @Nullable List<Object> returned)
      throws SQLException {
    Request request =
        new Request(
            session.get(),
            watched.plan(check, statement.getConfiguration()),
            ofFlex ? watched.withMappings(statement) : statement,
            parameter,
            watch.hasStaticSql(statement) && returned == null ? null : rendered,
            returned);
    Write write = new Write(new DirectWriter(request));
    PropertyPath.Slot slot =
        passed == null || check.path == null || check.held.objectKey() != null
            ? null
            : check.path.locate(parameter);
    if (passed != null) {
      passed.takeBackRaises(slot == null ? null : slot.holder());
    }
    Property property = slot == null ? null : slot.property();
    if (property == null) {
      return write.run((lead, rest) -> rest.run(lead));
    }
    // The write reads the version as the caller passed it, and then goes on with the plugins' one.
    Object holder = requireNonNull(slot).holder();
    Object changed = slot.get();
    Object original = requireNonNull(passed).in(slot, requireNonNull(check.path).lastName());
    property.set(holder, original);
    return write.run(
        (lead, rest) -> {
          // In a batch, an object that is saved again shows what its earlier saves will give it.
          if (Objects.equals(slot.get(), original)) {
            property.set(holder, changed);
          }
          return rest.run(lead);
        });
  }

  /** The SQL with the versions raised. */
  @Override
  public BoundSql render(@Nullable Object arguments) throws SQLException {
    BoundSql first = rendered;
    rendered = null;

    BoundSql bound = first != null ? first : statement.getBoundSql(arguments);
    try {
      // A name that another plugin replaces need not exist.
      if (!TextCheck.mayRename(plans) && watch.writesUnforeseenTable(statement, bound)) {
        watch.requireUnshared(statement, bound, session.get().connection());
      }
      if (!(first != null && unconcerned) && watch.concerns(bound)) {
        sent = watch.protect(statement, bound, looked, session.get().connection());
        asRendered = new RenderedStatement(statement, sent);
        return sent;
      }
      return bound;
    } catch (InvalidGuardException | UnsafeSqlException e) {
      throw watched.refusal(e);
    }
  }

  @Nullable RenderedStatement asRendered() {
    return asRendered;
  }

  /** Call when the statement has run, or is queued. */
  private void succeeded() {
    if (sent != null) {
      StartingVersion.giveToObjects(sent);
    }
  }

  @Override
  public void executed(Statement jdbc) {}
}
