package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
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

  final IfAbsentRules rules;
  private final BoundSql parsed;

  /** Dynamic only so that type handlers follow the classes of each call's arguments. */
  private final SqlSource where;

  /** The start of the method's SQL, as far as it is the same in every call. */
  private final String fixedStart;

  private volatile @Nullable LockKeys latest;

  public IfAbsentRule(InsertIfAbsent annotation, MethodCheck check, IfAbsentRules rules) {
    this.rules = rules;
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
    RenderedStatement passed =
        request.session().transaction.connection.shared.plugins.others().isEmpty()
            ? null
            : new RenderedStatement(request.statement(), bind(request.parameter())).keepValues();
    return new InsertStep(request, call -> new IfAbsentWriter(call, this, passed).insert());
  }

  BoundSql bind(@Nullable Object parameter) {
    return where.getBoundSql(parameter);
  }

  Condition condition(Syntax syntax) {
    Condition condition = Condition.read(parsed.getSql(), syntax);
    BoundValues.requireCount(parsed, condition.text().placeholders(), "The where");
    if (condition.hasSubquery()) {
      throw new InvalidGuardException(
          "The where has a subquery, whose rows the lock does not cover. Run that query first, and pass its result as an argument.");
    }
    return condition;
  }

  /**
   * Worked out again when the table is read again, or when more mappers are known.
   *
   * @param written the table's name in the mapper, which a plugin may have replaced
   */
  LockKeys lockKeys(TableShape table, String written, InsertDialect dialect) {
    int known = rules.all.size();
    LockKeys keys = latest;
    if (keys == null || !keys.isFor(table, written, known)) {
      List<Condition> rivals =
          rules.all.stream().flatMap(other -> other.conditionFor(table, written).stream()).toList();
      keys = new LockKeys(condition(table.syntax()), rivals, table, written, known, dialect);
      latest = keys;
    }
    return keys;
  }

  /** Empty if this method cannot insert into the table. */
  private Optional<Condition> conditionFor(TableShape table, String written) {
    Syntax syntax = table.syntax();
    try {
      Condition condition = condition(syntax);
      String own = fixedTable(syntax);
      boolean possible =
          own != null
              ? own.equalsIgnoreCase(table.name()) || own.equalsIgnoreCase(written)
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
