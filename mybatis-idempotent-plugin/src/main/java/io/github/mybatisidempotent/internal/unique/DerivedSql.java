package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Fragment;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * SQL made of our own text and of fragments that have passed the other plugins already. It goes
 * straight to the connection, with the values that those fragments had.
 */
final class DerivedSql {
  private interface Value {
    void bind(PreparedStatement target, int placeholder) throws SQLException;
  }

  private final StringBuilder sql = new StringBuilder(256);
  private final List<Value> values = new ArrayList<>();

  DerivedSql(String start) {
    sql.append(start);
  }

  DerivedSql text(String text) {
    sql.append(text);
    return this;
  }

  DerivedSql copy(Fragment fragment, List<Setter> from) {
    for (int i = 0; i < fragment.placeholders(); i++) {
      values.add(from.get(fragment.first() + i)::bind);
    }
    return text(fragment.sql());
  }

  DerivedSql copy(Around around, Fragment fragment, List<Setter> from) {
    return text(around.before()).copy(fragment, from).text(around.after());
  }

  DerivedSql value(Object value) {
    values.add((target, placeholder) -> target.setObject(placeholder, value));
    return text("?");
  }

  String sql() {
    return sql.toString();
  }

  void bind(PreparedStatement target) throws SQLException {
    for (int i = 0; i < values.size(); i++) {
      values.get(i).bind(target, i + 1);
    }
  }
}
