package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.version.VersionType;
import java.sql.CallableStatement;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import org.apache.ibatis.type.BaseTypeHandler;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.TypeHandler;
import org.jspecify.annotations.Nullable;

/**
 * The version that a new row gets: its object's, or 0. It is read when it is bound, since a plugin
 * may fill it in until then.
 *
 * @param holder null if the row has no object
 * @param tell whether the row is sure to be new, so that an object without a version gets it too
 */
record StartingVersion(@Nullable Object holder, @Nullable Property property, boolean tell) {
  static final TypeHandler<StartingVersion> HANDLER =
      new BaseTypeHandler<>() {
        @Override
        public void setNonNullParameter(
            PreparedStatement target, int i, StartingVersion version, JdbcType type)
            throws SQLException {
          target.setLong(i, version.take(0));
        }

        @Override
        public StartingVersion getNullableResult(ResultSet rows, String column) {
          throw new UnsupportedOperationException();
        }

        @Override
        public StartingVersion getNullableResult(ResultSet rows, int column) {
          throw new UnsupportedOperationException();
        }

        @Override
        public StartingVersion getNullableResult(CallableStatement call, int column) {
          throw new UnsupportedOperationException();
        }
      };

  /** Returns the object's version. If it has none, that is {@code first} from now on. */
  long take(long first) {
    if (holder == null || property == null) {
      return first;
    }
    long own = property.get(holder) instanceof Number number ? number.longValue() : -1;
    // A primitive cannot be null.
    if (own > 0 || own == first) {
      return own;
    }
    if (tell) {
      property.set(holder, VersionType.box(property.type(), first));
    }
    return first;
  }

  @Override
  public String toString() {
    return String.valueOf(
        holder == null || property == null
            ? 0
            : Objects.requireNonNullElse(property.get(holder), 0));
  }
}
