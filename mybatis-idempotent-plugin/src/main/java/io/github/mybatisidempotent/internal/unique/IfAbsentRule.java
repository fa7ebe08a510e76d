package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.Condition;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.util.List;
import java.util.Optional;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.apache.ibatis.scripting.xmltags.DynamicSqlSource;
import org.apache.ibatis.scripting.xmltags.TextSqlNode;
import org.jspecify.annotations.Nullable;

/** What {@code @InsertIfAbsent} asks of one method. Thread-safe. */
public final class IfAbsentRule {
  final OnDuplicate onDuplicate;

  private final List<IfAbsentRule> all;
  private final BoundSql parsed;

  /** Dynamic only so that type handlers follow the classes of each call's arguments. */
  private final SqlSource where;

  /** The start of the method's SQL, as far as it is the same in every call. */
  private final String fixedStart;

  private volatile @Nullable LockKeys latest;

  /** {@code all} is the thread-safe list that holds every rule of the configuration. */
  public IfAbsentRule(InsertIfAbsent annotation, MethodCheck check, List<IfAbsentRule> all) {
    this.all = all;
    onDuplicate = annotation.onDuplicate();
    if (onDuplicate != OnDuplicate.THROW && onDuplicate != OnDuplicate.SKIP) {
      check.mistake(
          "OnDuplicate." + onDuplicate + " is not for @InsertIfAbsent. Use THROW or SKIP.");
    }
    parsed = parse(annotation.where(), check);
    where = new DynamicSqlSource(check.configuration, new TextSqlNode(annotation.where()));
    MappedStatement statement = check.statement();
    fixedStart = statement == null ? "" : MyBatisInternals.fixedStart(statement.getSqlSource());
    check.verify(() -> Syntax.requireAny(this::condition));
  }

  public Writer writer(Request request) {
    return new InsertStep(request, arrived -> new IfAbsentWriter(arrived, this));
  }

  BoundSql bind(@Nullable Object parameter) {
    return where.getBoundSql(parameter);
  }

  Condition condition(Syntax syntax) {
    Condition condition = Condition.read(parsed.getSql(), syntax);
    BoundValues.requireCount(parsed, condition.text().placeholders(), "The where");
    return condition;
  }

  /** Worked out again when the table is read again, or when more mappers are known. */
  LockKeys lockKeys(TableShape table, InsertDialect dialect) {
    int known = all.size();
    LockKeys keys = latest;
    if (keys == null || !keys.isFor(table, known)) {
      List<Condition> rivals =
          all.stream().flatMap(other -> other.conditionFor(table).stream()).toList();
      keys = new LockKeys(condition(table.syntax()), rivals, table, known, dialect);
      latest = keys;
    }
    return keys;
  }

  /** Empty if this method cannot insert into the table. */
  private Optional<Condition> conditionFor(TableShape table) {
    Syntax syntax = table.syntax();
    try {
      Condition condition = condition(syntax);
      String own = fixedTable(syntax);
      boolean possible =
          own != null
              ? own.equalsIgnoreCase(table.name())
              : condition.equalities().stream()
                      .allMatch(term -> table.column(term.column()) != null)
                  && condition.names().stream().anyMatch(name -> table.column(name) != null);
      return possible ? Optional.of(condition) : Optional.empty();
    } catch (UnsafeSqlException | InvalidGuardException neverRuns) {
      return Optional.empty();
    }
  }

  /** Null if the table may differ from call to call. */
  private @Nullable String fixedTable(Syntax syntax) {
    try {
      String start = fixedStart.split("\\(", 2)[0];
      List<String> name =
          Names.parts(InsertSql.read(start + "\n() VALUES ()", syntax).table(), syntax);
      return name.get(name.size() - 1);
    } catch (UnsafeSqlException incomplete) {
      return null;
    }
  }

  private static BoundSql parse(String where, MethodCheck check) {
    try {
      if (!where.contains("${") && !where.strip().startsWith("<script>")) {
        return new RawSqlSource(check.configuration, where, Object.class).getBoundSql(null);
      }
      check.mistake(
          "The where is dynamic, and the lock must follow from its text. Use plain SQL with #{...}.");
    } catch (PersistenceException e) {
      check.mistake("The where has a #{...} that MyBatis cannot read. " + e.getMessage());
    }
    return new BoundSql(check.configuration, "FALSE", List.of(), null);
  }
}
