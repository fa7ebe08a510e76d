package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.version.VersionType;
import java.sql.CallableStatement;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.type.BaseTypeHandler;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.TypeHandler;
import org.jspecify.annotations.Nullable;

/**
 * The version that a new row gets: its object's, or 0. It is read when it is bound, since a plugin
 * may fill it in until then.
 *
 * @param holder null if the row has no object
 * @param written the number that the SQL has for it, which overrides the object's
 */
public record StartingVersion(
    @Nullable Object holder, @Nullable Property property, @Nullable Long written) {
  /** Names the list of those whose rows are new if the statement succeeds. */
  static final String OF_NEW_ROWS = "_startingVersions";

  static final TypeHandler<StartingVersion> HANDLER =
      new BaseTypeHandler<>() {
        @Override
        public void setNonNullParameter(
            PreparedStatement target, int i, StartingVersion version, JdbcType type)
            throws SQLException {
          target.setLong(i, version.value());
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

  /** Call once the SQL has inserted all its rows, so that their objects can be saved at once. */
  public static void giveToObjects(BoundSql inserted) {
    if (MyBatisInternals.additionalParameters(inserted).get(OF_NEW_ROWS)
        instanceof List<?> versions) {
      versions.forEach(version -> ((StartingVersion) version).giveToObject());
    }
  }

  /** Whether {@link #giveToObjects} has anything to do. */
  public static boolean areIn(BoundSql sql) {
    return MyBatisInternals.additionalParameters(sql).containsKey(OF_NEW_ROWS);
  }

  private void giveToObject() {
    if (holder != null
        && property != null
        && !(property.get(holder) instanceof Number own && own.longValue() == value())) {
      property.set(holder, VersionType.box(property.type(), value()));
    }
  }

  private long value() {
    if (written != null) {
      return written;
    }
    return holder != null && property != null && property.get(holder) instanceof Number own
        ? own.longValue()
        : 0;
  }

  @Override
  public String toString() {
    return String.valueOf(value());
  }
}
