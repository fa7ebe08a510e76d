package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or DELETE with the version spliced in. The user's text stays as it is, comments and
 * hints included. Immutable, and it keeps no tokens, so it is fit for a cache.
 */
public final class VersionedSql {
  private record Locking(boolean plain, List<String> more, Splice select) {}

  private final String sql;
  private final Syntax syntax;
  private final Escapes escapes;
  private final Name column;
  private final boolean guarded;
  private final Splice write;
  private final boolean raises;
  private final boolean returnsRows;
  private final int placeholders;
  private final String table;
  private final boolean joins;
  private final boolean limits;
  private final boolean nestsWrite;
  private final List<Condition.Equality> pins;
  private final List<Fragment> replaced;
  private final int boundVersion;
  private final boolean checksByHand;
  private final boolean assignsVersion;
  private final boolean probeSeesChangedRows;
  private final boolean replacesOtherArithmetic;
  private volatile @Nullable Splice probe;
  private volatile @Nullable Locking lock;
  private volatile @Nullable Map<String, Fragment> pinsByName;

  /**
   * Checks the version, and raises it if the statement is an UPDATE.
   *
   * @param sql as JDBC gets it, with {@code ?} for parameters
   * @throws UnsafeSqlException if the statement cannot be protected
   */
  public static VersionedSql guard(String sql, Syntax syntax, String column) {
    return read(sql, syntax, Name.ofColumn(column), true);
  }

  /**
   * Raises the version in an UPDATE, and checks nothing.
   *
   * @throws UnsafeSqlException if the version cannot be raised
   */
  public static VersionedSql bump(String sql, Syntax syntax, String column) {
    return read(sql, syntax, Name.ofColumn(column), false);
  }

  /**
   * Accepts a plain, quoted or qualified identifier.
   *
   * @throws UnsafeSqlException for anything else
   */
  public static void checkColumn(String column) {
    Name.ofColumn(column);
  }

  private static VersionedSql read(String sql, Syntax syntax, Name column, boolean guarded) {
    return Readings.agreed(
        sql, syntax, t -> new VersionedSql(t, column, guarded), VersionedSql::readsLike);
  }

  private VersionedSql(Tokens t, Name column, boolean guarded) {
    this.sql = t.sql;
    this.syntax = t.syntax;
    this.escapes = t.escapes;
    this.column = column;
    this.guarded = guarded;

    Clauses clauses = new Clauses(t);
    if (guarded) {
      requireCheckable(clauses);
    } else if (!clauses.update) {
      throw t.refuse(
          clauses.outline.verb(),
          "A DELETE leaves no version to raise",
          "Use @VersionGuarded to check the version, or remove the annotation");
    }
    List<Assignment> assignments = clauses.assignments();
    VersionColumn version = new VersionColumn(clauses, assignments, column);
    Increment increment = new Increment(t, clauses.set, assignments, version);
    Span where = clauses.where;

    Splicer out = new Splicer(t);
    if (clauses.update) {
      increment.splice(out);
    }
    if (guarded) {
      version.requireCheckKeepsRows();
      ProbeSql.requireCopyable(clauses, version);
      if (where.isEmpty()) {
        out.copyTo(t.executable.after(where.from() - 1)).text(" WHERE ");
      } else {
        out.copyTo(t.executable.before(where.from())).text("(");
        out.copyTo(t.executable.after(where.last())).text(") AND ");
      }
      out.text(version.reference() + " = ").expectedVersion();
    }
    write = out.finish(clauses.end);

    List<VersionCheck> checks =
        VersionCheck.find(t, where, version).stream().filter(check -> check.source() >= 0).toList();
    raises = clauses.update;
    returnsRows = clauses.outline.returnsRows(t, clauses.end);
    placeholders = t.placeholders();
    table = version.tableSql();
    joins = version.isJoined();
    limits = !clauses.tail.isEmpty() && !Outline.isReturning(t, clauses.tail.from());
    nestsWrite = Outline.nestedWrite(t) >= 0;
    pins = Condition.equalities(t, where, version::isOfTable);
    replaced = increment.replaced();
    checksByHand = !checks.isEmpty();
    assignsVersion = increment.isAssigned();
    probeSeesChangedRows = guarded && VersionCheck.otherMention(clauses, version) < 0;
    replacesOtherArithmetic = increment.replacesOtherArithmetic();
    boundVersion = checks.isEmpty() ? increment.boundSource() : checks.get(0).source();
  }

  private static void requireCheckable(Clauses clauses) {
    Tokens t = clauses.t;
    int where = clauses.where.from();
    if (clauses.where.isEmpty() && !clauses.picksRowsByJoin()) {
      throw t.refuse(
          where,
          "The statement has no WHERE condition, so it would write every row that has the version",
          "Add a WHERE that picks the row"
              + (clauses.update ? ", or use @VersionBumped for a mass update" : ""));
    }
    if (t.is(where, "CURRENT") && t.is(where + 1, "OF")) {
      throw t.refuse(
          where, "WHERE CURRENT OF takes no further condition", "Pick the row by its key");
    }
    clauses.requireNoIgnore();
    int nested = Outline.nestedWrite(t);
    if (nested >= 0) {
      throw t.refuse(
          nested,
          "The statement holds another write, which would run even if the version is stale",
          "Give that write its own method, and call both in one transaction");
    }
  }

  private boolean readsLike(VersionedSql other) {
    return write.equals(other.write)
        && returnsRows == other.returnsRows
        && placeholders == other.placeholders
        && boundVersion == other.boundVersion
        && pins.equals(other.pins)
        && replaced.equals(other.replaced);
  }

  /** The first mode in which the SQL could be read. */
  Escapes escapes() {
    return escapes;
  }

  /** The statement to send. It ends in neither a semicolon nor an open line comment. */
  public Splice write() {
    return write;
  }

  /** Whether the statement raises the version; a DELETE does not. */
  public boolean raises() {
    return raises;
  }

  /** Whether the statement has a RETURNING clause. */
  public boolean returnsRows() {
    return returnsRows;
  }

  /** The number of placeholders in the user's SQL. */
  public int placeholders() {
    return placeholders;
  }

  /** The table that has the version, as the SQL names it. */
  public String table() {
    return table;
  }

  /** The version column, as SQL with no qualifier. */
  public String column() {
    return column.last().toSql(syntax);
  }

  /** Whether the statement has other tables too, so that its count may include their rows. */
  public boolean joins() {
    return joins;
  }

  /** Whether it may write only some of the rows that match, as with a LIMIT. */
  public boolean limits() {
    return limits;
  }

  /** Whether it may write other tables too. */
  public boolean mayWriteOthers() {
    return joins || nestsWrite;
  }

  /**
   * The columns of the table that WHERE sets equal to a constant. An unqualified one may be another
   * table's.
   */
  public List<Condition.Equality> pins() {
    return pins;
  }

  /** The values that the user's SQL assigns to the version, in whose place the increment stands. */
  public List<Fragment> replaced() {
    return replaced;
  }

  /** Whether the increment replaces an expression that gives neither the version nor the next. */
  public boolean replacesOtherArithmetic() {
    return replacesOtherArithmetic;
  }

  /** Whether the SQL that was read assigns the version already. */
  public boolean assignsVersion() {
    return assignsVersion;
  }

  /** Whether the SQL that was read compares the version with a placeholder already. */
  public boolean checksByHand() {
    return checksByHand;
  }

  /**
   * A SELECT that locks the very rows that the statement would write if it checked no version, and
   * gives their versions.
   *
   * @param plain whether to use a bare FOR UPDATE, which may lock more than the write does
   * @param more columns to read after the version, by their stored names
   * @throws UnsafeSqlException if no SELECT is sure to find the same rows
   */
  public Splice lock(boolean plain, List<String> more) {
    Locking built = lock;
    if (built == null || built.plain != plain || !built.more.equals(more)) {
      Splice select = select(plain ? ProbeSql.Lock.PLAIN : ProbeSql.Lock.AS_THE_WRITE, more);
      built = new Locking(plain, more, select);
      lock = built;
    }
    return built.select;
  }

  /**
   * Whether a {@link #probe} that finds nothing shows that no row matches, whatever its version.
   */
  public boolean probeSeesChangedRows() {
    return probeSeesChangedRows;
  }

  /**
   * A SELECT of the version of all rows that have the values which WHERE gives some columns. Null
   * if it gives none to one that is required. The names are in lower case.
   */
  public @Nullable Splice allWith(List<String> required, List<String> optional) {
    List<Condition.Equality> terms =
        pins.stream()
            .filter(pin -> required.contains(nameOf(pin)) || optional.contains(nameOf(pin)))
            .toList();
    return joins || required.stream().anyMatch(name -> pinOf(name) == null)
        ? null
        : ProbeSql.ofEqualities(column(), table, terms, syntax);
  }

  /** The value that WHERE gives a column, which is named in lower case. Null if it gives none. */
  public @Nullable Fragment pinOf(String name) {
    Map<String, Fragment> built = pinsByName;
    if (built == null) {
      built =
          pins.stream()
              .collect(
                  Collectors.toMap(
                      this::nameOf, Condition.Equality::value, (first, later) -> first));
      pinsByName = built;
    }
    return built.get(name);
  }

  private String nameOf(Condition.Equality pin) {
    return Names.read(pin.column(), syntax).last().name().toLowerCase(Locale.ROOT);
  }

  private Splice select(ProbeSql.Lock locking, List<String> more) {
    Clauses clauses = new Clauses(Lexer.lex(sql, syntax, escapes));
    return ProbeSql.of(
        clauses, new VersionColumn(clauses, clauses.assignments(), column), locking, more);
  }

  /**
   * The placeholder that the user's SQL equates with the version: that of a hand-written check,
   * else that of an assignment {@code version = ?}, else -1.
   */
  public int boundVersion() {
    return boundVersion;
  }

  /**
   * A SELECT of the version of the rows that the user's own condition matches, hand-written version
   * checks aside. It is built at the first call, since only a miss or a batch needs it.
   *
   * @throws IllegalStateException if this came from {@link #bump}
   */
  public Splice probe() {
    if (!guarded) {
      throw new IllegalStateException("Only a guarded statement has a probe");
    }
    Splice built = probe;
    if (built == null) {
      built = select(ProbeSql.Lock.NONE, List.of());
      probe = built;
    }
    return built;
  }
}
