package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dedup.GeneratedValues;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.ibatis.executor.keygen.Jdbc3KeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.MetaObject;
import org.jspecify.annotations.Nullable;

/** Gives generated keys to the elements that their rows came from. */
final class GeneratedKeys {
  private static final Set<Class<?>> COUNTABLE =
      Set.of(Long.class, Integer.class, BigInteger.class, BigDecimal.class, String.class);

  /** Where one row's key goes. */
  record Target(MappedStatement statement, @Nullable Object parameter) {
    static Target of(RecordedStatement row) {
      String path = row.statement().getKeyProperties()[0];
      return new Target(row.statement(), KeyProperties.root(row.parameter, path));
    }

    String property() {
      return statement.getKeyProperties()[0];
    }

    /** MySQL takes zero, like NULL, as a request for an id. */
    boolean hasKey() {
      Object key = holder().getValue(property());
      return key != null && !key.toString().equals("0");
    }

    private Class<?> type() {
      return Property.box(holder().getSetterType(property()));
    }

    private MetaObject holder() {
      return statement.getConfiguration().newMetaObject(requireNonNull(parameter));
    }
  }

  private GeneratedKeys() {}

  /** Whether each row's key goes to one property that is declared to hold a number. */
  static boolean canBeCounted(List<RecordedStatement> rows) {
    return rows.stream()
        .allMatch(
            row ->
                row.statement().getKeyProperties().length == 1
                    && COUNTABLE.contains(Target.of(row).type()));
  }

  static void assign(Statement executed, RecordedStatement row) {
    Jdbc3KeyGenerator.INSTANCE.processBatch(row.statement(), executed, row.parameter);
  }

  static void assign(Statement executed, List<RecordedStatement> rows, SessionConnection connection)
      throws SQLException {
    if (connection.dialect().bulk().insertsRowsLoosely()) {
      count(executed, rows.stream().map(Target::of).toList(), connection);
    } else {
      List<@Nullable Object> parameters = new ArrayList<>(rows.size());
      rows.forEach(row -> parameters.add(row.parameter));
      Jdbc3KeyGenerator.INSTANCE.processBatch(rows.get(0).statement(), executed, parameters);
    }
  }

  /**
   * The server reports the first id. MariaDB's driver passes on only that one, and MySQL's counts
   * on with the step that was set when it connected.
   */
  static void count(Statement executed, List<Target> rows, SessionConnection connection)
      throws SQLException {
    List<BigInteger> reported = new ArrayList<>();
    Class<?> driversType = Long.class;
    try (ResultSet keys = executed.getGeneratedKeys()) {
      while (keys.next()) {
        driversType = keys.getObject(1).getClass();
        reported.add(keys.getBigDecimal(1).toBigInteger());
      }
    }
    if (reported.isEmpty()) {
      return;
    }
    BigInteger step =
        BigInteger.valueOf(connection.dialect().bulk().idStep(connection.jdbc()::prepareStatement));
    // A sharding layer makes up ids of its own, and reports each.
    boolean told = reported.size() == rows.size() && !isEvenlySpaced(reported);
    BigInteger next = reported.get(0);
    for (int i = 0; i < rows.size(); i++, next = next.add(step)) {
      Target row = rows.get(i);
      Class<?> declared = row.type();
      Class<?> type = declared.isAssignableFrom(driversType) ? driversType : declared;
      row.holder()
          .setValue(row.property(), GeneratedValues.convert(told ? reported.get(i) : next, type));
    }
  }

  private static boolean isEvenlySpaced(List<BigInteger> ids) {
    for (int i = 2; i < ids.size(); i++) {
      if (!ids.get(i).subtract(ids.get(i - 1)).equals(ids.get(1).subtract(ids.get(0)))) {
        return false;
      }
    }
    return true;
  }
}
