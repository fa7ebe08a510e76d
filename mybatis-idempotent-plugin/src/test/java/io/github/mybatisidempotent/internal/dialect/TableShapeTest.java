package io.github.mybatisidempotent.internal.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TableShapeTest {
  @ParameterizedTest
  @EnumSource
  void readsColumnsAndUniqueIndexes(Vendor vendor) throws SQLException {
    try (TestDatabase db = TestDatabase.create(vendor);
        Connection connection = db.dataSource().getConnection()) {
      db.execute(
          "CREATE TABLE item (id "
              + vendor.identity()
              + ", code VARCHAR(20) NOT NULL, price DECIMAL(8,2) DEFAULT 1, n INT,"
              + " twice INT "
              + (vendor == Vendor.H2 ? "AS (n * 2)" : "GENERATED ALWAYS AS (n * 2) STORED")
              + ", CONSTRAINT by_code UNIQUE (n, code))",
          "CREATE INDEX by_price ON item (price)");
      Dialect dialect = Dialects.of(connection);

      TableShape shape = dialect.readShape("item", connection::prepareStatement);

      assertThat(shape.columns()).filteredOn(Column::identity).containsExactly(shape.column("ID"));
      assertThat(shape.columns())
          .filteredOn(Column::generated)
          .containsExactly(shape.column("item.twice"));
      assertThat(shape.column("code").nullable()).isFalse();
      assertThat(shape.column("code").sqlType()).endsWith("(20)");
      assertThat(shape.column("price").hasDefault()).isTrue();
      assertThat(shape.column("n").hasDefault()).isFalse();
      assertThat(shape.column("other")).isNull();
      assertThat(shape.primaryKey()).containsExactly(shape.column("id").name());
      assertThat(shape.uniqueIndexes())
          .extracting(index -> index.columns().toString().toLowerCase(Locale.ROOT))
          .containsExactlyInAnyOrder("[id]", "[n, code]");
      assertThat(shape.hasTriggers()).isFalse();
      assertThat(shape.transactional()).isTrue();
      assertThat(dialect.readShape("missing", connection::prepareStatement)).isNull();
    }
  }
}
