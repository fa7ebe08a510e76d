package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.mybatis.FlexSql;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** A statement with no annotation that may write a guarded table. Thread-safe. */
public final class Watch {
  /** Finds an UPDATE that is no half of an upsert, or a DELETE. */
  private static final Pattern CHECKABLE =
      Pattern.compile("(?i)\\bDELETE\\b|\\bUPDATE\\b(?<!\\b(?:KEY|DO)\\s{1,99}UPDATE)");

  /** What has been found out of one text on one database, for arguments like those of one call. */
  private record Known(Database database, Likeness likeness, @Nullable CallCheck check) {}

  /**
   * One call, once its SQL is known to write a guarded table.
   *
   * @param bound null if static SQL has not had to be rendered
   * @param check null if the arguments hold no version
   */
  public record Look(@Nullable BoundSql bound, @Nullable CallCheck check) {}

  /** Whether a call may have a version to check, so that its SQL is needed before it sets out. */
  public final boolean mayCheck;

  private final GuardedTables tables;

  /** Whether only a call can tell which tables it updates without raising a version. */
  private final boolean anyTable;

  /** Whether its own text names a guarded table, so that no call needs a look for one. */
  private final boolean namesTable;

  /** Static SQL has one text, and so skips the shared cache. */
  private final AtomicReference<@Nullable Known> ofStaticSql = new AtomicReference<>();

  private final @Nullable String staticSql;

  /** Most calls of a statement start alike, and comparing costs less than reading. */
  private volatile @Nullable String harmlessStart;

  private Watch(GuardedTables tables, @Nullable SqlTemplate template, boolean anyTable) {
    this.tables = tables;
    staticSql = template != null && template.isStatic() ? template.text : null;
    this.anyTable = anyTable;
    namesTable =
        template != null && tables.mentions.inTargetsOf(template.text.split("\\$\\{", 2)[0]);
    mayCheck =
        tables.anyDeclared()
            && (staticSql == null || tables.mentions.inTargetsOf(staticSql))
            && (template == null
                || template.takesText()
                || CHECKABLE.matcher(template.text).find());
  }

  /**
   * Null if the statement cannot write a guarded table.
   *
   * @param template null if each call may have other SQL
   */
  static @Nullable Watch of(
      GuardedTables tables, @Nullable SqlTemplate template, boolean anyTable) {
    // With no guarded table, all that matters is which tables it writes before one is guarded.
    boolean matters =
        tables.all.isEmpty()
            ? anyTable
            : template == null || anyTable || mayWrite(template, tables.mentions);
    return matters ? new Watch(tables, template, anyTable) : null;
  }

  private static boolean mayWrite(SqlTemplate template, Mentions mentions) {
    if (template.onlyReads()) {
      return false;
    }
    String text = template.text;

    return template.takesText()
        || ((template.isStatic() ? mentions.inTargetsOf(text) : mentions.in(text))
            && Mentions.namesAWrite(text));
  }

  /** Whether SQL that was rendered for a call may write a guarded table. It needs no connection. */
  public boolean concerns(BoundSql bound) {
    String sql = bound.getSql();
    String start = harmlessStart;
    if (start != null && Mentions.isOneThatStarts(sql, start)) {
      return false;
    }
    boolean concerns = namesTable || tables.mentions.inTargetsOf(sql);
    if (!concerns && start == null) {
      harmlessStart = tables.mentions.harmlessStartOf(sql);
    }
    return concerns;
  }

  /**
   * Whether that SQL updates a table that has not been checked for sharing a guarded one's rows. It
   * needs no connection.
   */
  public boolean writesUnforeseenTable(MappedStatement statement, BoundSql bound) {
    String sql = bound.getSql();
    return (anyTable || (staticSql == null && sql.indexOf(';') >= 0))
        && tables.unraised.mayBeUnforeseen(statement, sql);
  }

  /** Makes that check. */
  public void requireUnshared(
      MappedStatement statement, BoundSql bound, SessionConnection connection) throws SQLException {
    tables.requireUnshared(statement, bound.getSql(), connection);
  }

  /** Whether a call's SQL is known without rendering it. */
  @SuppressWarnings("ReferenceEquality") // Another plugin may have put other text in its place.
  public boolean hasStaticSql(MappedStatement statement) {
    return staticSql != null && staticSql == MyBatisInternals.staticSql(statement.getSqlSource());
  }

  /**
   * Finds the version that a call's arguments hold.
   *
   * @param rendered null for {@linkplain #hasStaticSql static SQL}
   */
  public Look look(
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql rendered,
      @Nullable PassedVersions passed,
      SessionConnection connection)
      throws SQLException {
    Configuration configuration = statement.getConfiguration();
    Database database = connection.database();
    AtomicReference<@Nullable Known> kept =
        rendered == null
            ? ofStaticSql
            : connection.shared.sqlCache.get(
                this, database.dialect.syntax(), rendered.getSql(), AtomicReference::new);
    Known known = kept.get();
    BoundSql bound = rendered;
    if (known != null && known.database == database && known.likeness.holds(parameter, bound)) {
      CallCheck check = known.check;
      return new Look(
          bound == null && check != null && check.path == null
              ? statement.getBoundSql(parameter)
              : bound,
          check);
    }
    bound = bound == null ? statement.getBoundSql(parameter) : bound;
    TableSql sql = tables.read(statement, bound.getSql(), connection);
    BoundSql readable =
        sql.checkable().findAny().isEmpty() ? bound : FlexSql.withMappings(configuration, bound);
    CallArguments arguments = new CallArguments(statement, readable, tables.findings, passed);
    CallCheck check = null;
    if (sql.checkable().findAny().isPresent()) {
      sql.requireValues(readable);
      check =
          CallCheck.find(
              sql.checkable().toList(), statement, arguments, tables.findings, tables.all);
    }
    if (check != null && check.held.kind() == HeldVersion.Kind.ONE) {
      tables.findings.observe(statement, check.held.table(), Treatment.CHECKED);
    }
    Likeness likeness = arguments.likeness();
    if (likeness != null && sql.lasting && readable == bound) {
      kept.set(new Known(database, likeness, check));
    }
    return new Look(readable, check);
  }

  /**
   * Raises the versions of the rows that the SQL updates, and gives new rows theirs.
   *
   * @param looked whether the call has been found to need no check
   */
  public BoundSql protect(
      MappedStatement statement, BoundSql bound, boolean looked, SessionConnection connection)
      throws SQLException {
    TableSql sql = tables.read(statement, bound.getSql(), connection);
    sql.observe(statement, tables.findings);
    if (!looked && mayCheck && sql.checkable().findAny().isPresent()) {
      CallCheck.requireNone(
          sql, sql.checkable().toList(), statement, bound, tables.findings, tables.all);
    }
    return sql.protect(
        statement,
        bound,
        null,
        statement.getStatementType() != StatementType.STATEMENT,
        tables.findings);
  }
}
