package io.github.mybatisidempotent.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.CatalogRead;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.OtherName;
import io.github.mybatisidempotent.internal.dialect.ShapeCheck;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.jdbc.StatementLog;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.ibatis.executor.keygen.Jdbc3KeyGenerator;
import org.apache.ibatis.executor.statement.StatementUtil;
import org.apache.ibatis.logging.Log;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** A session's way to its database, for the plugin's own statements. */
public final class SessionConnection {
  public final SharedState shared;
  public final Transaction transaction;

  private @Nullable Connection pinned;
  private @Nullable Connection connection;
  private @Nullable Database database;
  private @Nullable Routing routing;

  /** Whether the connection is Seata's, or null if that has not mattered yet. */
  private @Nullable Boolean proxiedBySeata;

  private @Nullable Integer limit;

  public SessionConnection(SharedState shared, Transaction transaction) {
    this.shared = shared;
    this.transaction = transaction;
  }

  /** Flex picks a connection each time that it is asked, also while a batch waits on another. */
  void pin(@Nullable Connection held) {
    pinned = held;
  }

  /** Gives the plugin's own statements at most this many seconds each. Null lifts the limit. */
  public void limitStatements(@Nullable Integer seconds) {
    limit = seconds;
  }

  boolean isPinned() {
    return pinned != null;
  }

  public Connection jdbc() throws SQLException {
    Connection current = pinned != null ? pinned : transaction.getConnection();
    if (current != connection) {
      routing = shared.routings.behind(current, shared.dedupTable);
      connection = current;
      database = null;
      proxiedBySeata = null;
    }
    return current;
  }

  /** Null unless the latest {@link #jdbc} connection leads to several databases. */
  public @Nullable Routing routing() {
    return routing;
  }

  /** What Seata does, right now, with statements on the latest {@link #jdbc} connection. */
  public Seata.Role seata() {
    Seata.Role role = shared.seata == null ? Seata.Role.NONE : shared.seata.role();
    if (!role.mayUndoCommit || connection == null) {
      return role;
    }
    if (proxiedBySeata == null) {
      proxiedBySeata = Seata.proxies(connection);
    }
    return proxiedBySeata ? role : Seata.Role.NONE;
  }

  /** Whether SQL passes Druid's filters, whose wall rejects all that its parser does not know. */
  public boolean passesDruidFilters() throws SQLException {
    return shared.druidFilters != null && jdbc().isWrapperFor(shared.druidFilters);
  }

  public Database database() throws SQLException {
    Connection current = jdbc();
    if (database == null) {
      database =
          routing == null
              ? shared.databases.of(current)
              : shared.databases.named("", routing.name(), routing.dialect());
    }
    return database;
  }

  public Dialect dialect() throws SQLException {
    return database().dialect;
  }

  /** A table's definition as of the last minute, or null if it is missing. */
  public @Nullable TableShape shape(MappedStatement statement, String table) throws SQLException {
    return database()
        .shape(table, true, () -> searchPath(statement), name -> readShape(statement, name));
  }

  /**
   * Checks a table's definition, which is read only once for each database. A refusal may rest on a
   * definition that has since changed, so it is given only after a fresh look.
   *
   * @param check is given null if the table is missing
   */
  public <T> T verify(
      MappedStatement statement, String table, Function<@Nullable TableShape, T> check)
      throws SQLException {
    return verify(statement, table, name -> readShape(statement, name), check);
  }

  /** Checks one of the plugin's own tables, or one part of it. {@code subject} starts a refusal. */
  public TableShape verifyOwn(
      MappedStatement statement,
      String table,
      Routing.@Nullable Node node,
      String subject,
      Consumer<ShapeCheck> rules)
      throws SQLException {
    return verifyOwn(statement, table, node, subject, "", rules);
  }

  /** The same, for one of several sets of rules on a table, each of which has its own name. */
  public TableShape verifyOwn(
      MappedStatement statement,
      String table,
      Routing.@Nullable Node node,
      String subject,
      String ruleSet,
      Consumer<ShapeCheck> rules)
      throws SQLException {
    Database known = database();
    String id = node == null ? table : node.dataSource() + "/" + table;
    return verify(
        statement,
        id,
        name -> readShape(statement, table, node),
        shape -> {
          if (shape == null) {
            throw missing(subject + table, known.dialect, null);
          }
          known.checkOnce(
              ruleSet.isEmpty() ? id : id + " " + ruleSet,
              shape,
              found -> {
                ShapeCheck check = new ShapeCheck(found);
                rules.accept(check);
                check.finish(subject + table, known.dialect);
              });
          return shape;
        });
  }

  private <T> T verify(
      MappedStatement statement,
      String table,
      Database.Catalog catalog,
      Function<@Nullable TableShape, T> check)
      throws SQLException {
    CatalogRead<String> searchPath = () -> searchPath(statement);
    try {
      return check.apply(database().shape(table, false, searchPath, catalog));
    } catch (InvalidGuardException e) {
      database().forget(table);
      return check.apply(database().shape(table, false, searchPath, catalog));
    }
  }

  /** As {@link Dialect#isSameTable}, for two names that {@linkplain TableName#mayBe may be} one. */
  public boolean isSameTable(TableName named, TableName written, MappedStatement statement)
      throws SQLException {
    Dialect dialect = dialect();
    // A routing layer has its own names, and takes them in any case.
    return routing != null
        || dialect.isSameTable(named, written, jdbc(), unseenPreparer(statement, null));
  }

  /** Whether two names, as SQL writes them, lead to one table now. */
  public boolean isSameTable(String one, String other, MappedStatement statement)
      throws SQLException {
    if (one.equals(other)) {
      return true;
    }
    TableName first = TableName.of(one, dialect().syntax());
    TableName second = TableName.of(other, dialect().syntax());
    return first.mayBe(second) && isSameTable(first, second, statement);
  }

  /** The {@link #searchPath}, if the name may mean another table on another one. Else empty. */
  public String searchPathOf(String table, MappedStatement statement) throws SQLException {
    TableShape shape = hasSearchPath() ? shape(statement, table) : null;
    return shape != null && shape.is(TableShape.Trait.HAS_NAMESAKES) ? searchPath(statement) : "";
  }

  /** As {@link Dialect#hasSearchPath}. A routing layer has names of its own. */
  public boolean hasSearchPath() throws SQLException {
    return dialect().hasSearchPath() && routing == null;
  }

  /** As {@link Dialect#schemasLeft}. A routing layer has no schemas to move between. */
  public @Nullable List<String> schemasLeft(MappedStatement statement) throws SQLException {
    Dialect dialect = dialect();
    return routing == null ? dialect.schemasLeft(jdbc(), unseenPreparer(statement, null)) : null;
  }

  /** As {@link Dialect#tablesIn}. */
  public List<String> tablesIn(MappedStatement statement, String schema) throws SQLException {
    Dialect dialect = dialect();
    return requireNonNull(
        readCatalog(
            null, () -> Optional.of(dialect.tablesIn(schema, unseenPreparer(statement, null)))));
  }

  /** As {@link Dialect#searchPath}. */
  public String searchPath(MappedStatement statement) throws SQLException {
    return hasSearchPath() ? dialect().searchPath(unseenPreparer(statement, null)) : "";
  }

  private @Nullable TableShape readShape(MappedStatement statement, String table)
      throws SQLException {
    Routing.Node node = routing == null ? null : routing.anyPart(table);
    return readShape(statement, node == null ? table : node.table(), node);
  }

  private @Nullable TableShape readShape(
      MappedStatement statement, String table, Routing.@Nullable Node node) throws SQLException {
    return readCatalog(
        node,
        () -> Optional.ofNullable(dialect().readShape(table, unseenPreparer(statement, node))));
  }

  /** As {@link Dialect#otherNames}. */
  public @Nullable List<OtherName> otherNames(
      MappedStatement statement, String table, Set<String> schemas) throws SQLException {
    Dialect dialect = dialect();
    Routing.Node node = routing == null ? null : routing.anyPart(table);
    String real = node == null ? table : node.table();
    return readCatalog(
        node,
        () ->
            Optional.ofNullable(
                dialect.otherNames(real, schemas, jdbc(node), unseenPreparer(statement, node))));
  }

  /** As {@link Dialect#otherNamesOfAny}. */
  public List<OtherName> otherNamesOfAny(
      MappedStatement statement, List<TableName> tables, String words) throws SQLException {
    Dialect dialect = dialect();
    Routing.Node node = routing == null ? null : routing.anyPart(tables.get(0).toString());
    return requireNonNull(
        readCatalog(
            node,
            () ->
                Optional.of(
                    dialect.otherNamesOfAny(
                        tables, words, jdbc(node), unseenPreparer(statement, node)))));
  }

  private <T> @Nullable T readCatalog(Routing.@Nullable Node node, CatalogRead<Optional<T>> read)
      throws SQLException {
    return (dialect().hasEngines() ? CatalogRead.withoutSnapshot(jdbc(node), read) : read.run())
        .orElse(null);
  }

  private Connection jdbc(Routing.@Nullable Node node) throws SQLException {
    return node == null || routing == null ? jdbc() : routing.connection(node.dataSource());
  }

  /** As {@link #preparer(MappedStatement)}; for a node, the SQL goes straight to its database. */
  public Jdbc.Preparer preparer(MappedStatement statement, Routing.@Nullable Node node) {
    return sql -> prepare(jdbc(node), statement, sql);
  }

  /** The same, for statements that Seata must neither undo nor hold up with its global locks. */
  public Jdbc.Preparer unseenPreparer(MappedStatement statement, Routing.@Nullable Node node) {
    Jdbc.Preparer plain = preparer(statement, node);
    Seata seata = shared.seata;
    return seata == null || !seata().readsSql
        ? plain
        : sql -> seata.prepareUnseen(() -> plain.prepare(sql));
  }

  /** A refusal for something that this connection's database lacks. */
  public InvalidGuardException unsupported(String subject) throws SQLException {
    return new InvalidGuardException(
        subject
            + " does not support "
            + jdbc().getMetaData().getDatabaseProductName()
            + ". It works on MySQL, MariaDB, PostgreSQL and H2.");
  }

  /** Throws a refusal that says where the DDL is, if the failure is that our table is missing. */
  public void explainMissing(String table, SQLException failure) throws SQLException {
    if (dialect().classify(failure) == Failure.MISSING_TABLE) {
      throw missing(table, dialect(), failure);
    }
  }

  private static InvalidGuardException missing(
      String table, Dialect dialect, @Nullable SQLException cause) {
    return new InvalidGuardException(
        table
            + " does not exist. Create it with the DDL in the plugin's jar, at "
            + dialect.schemaResource()
            + ".",
        cause);
  }

  /** Prepares SQL with the logging and the time-out of the statement that it serves. */
  public Jdbc.Preparer preparer(MappedStatement statement) {
    return preparer(statement, null);
  }

  /** As {@link #preparer(MappedStatement)}, and asks for the keys that the statement wants. */
  public PreparedStatement prepareWithKeys(MappedStatement statement, String sql)
      throws SQLException {
    if (!(statement.getKeyGenerator() instanceof Jdbc3KeyGenerator)) {
      return prepare(jdbc(), statement, sql);
    }
    String[] columns = statement.getKeyColumns();
    return prepare(
        text ->
            columns == null
                ? jdbc().prepareStatement(text, Statement.RETURN_GENERATED_KEYS)
                : jdbc().prepareStatement(text, columns),
        statement,
        sql);
  }

  private PreparedStatement prepare(Connection target, MappedStatement statement, String sql)
      throws SQLException {
    return prepare(target::prepareStatement, statement, sql);
  }

  private PreparedStatement prepare(Jdbc.Preparer target, MappedStatement statement, String sql)
      throws SQLException {
    Integer timeout =
        statement.getTimeout() != null
            ? statement.getTimeout()
            : shared.configuration.getDefaultStatementTimeout();
    Integer remaining = limit != null ? limit : transaction.getTimeout();
    PreparedStatement prepared = target.prepare(sql);
    if (timeout != null) {
      prepared.setQueryTimeout(timeout);
    }
    StatementUtil.applyTransactionTimeout(prepared, timeout, remaining);
    Log log = statement.getStatementLog();
    return log.isDebugEnabled() ? StatementLog.around(prepared, sql, log::debug) : prepared;
  }
}
