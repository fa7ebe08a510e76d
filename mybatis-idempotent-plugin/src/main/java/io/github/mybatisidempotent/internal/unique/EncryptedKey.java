package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a unique key that another plugin makes different each time. A second INSERT would look
 * real to the plugins, so a value that they have changed is shown to them in a query.
 */
public final class EncryptedKey {
  /** The text and bytes that the caller passed. */
  private final List<Object> passed = new ArrayList<>();

  private final boolean hasPlugins;

  /** Call before the request passes the other plugins. */
  public EncryptedKey(Request request) {
    hasPlugins = !request.session().transaction.connection.shared.plugins.others().isEmpty();
    if (hasPlugins && canBeReadTwice(request.parameter())) {
      try {
        BoundSql bound = request.statement().getBoundSql(request.parameter());
        for (int i = 0; i < bound.getParameterMappings().size(); i++) {
          Object value = BoundValues.read(request.statement().getConfiguration(), bound, i);
          if (value != null && Setter.isTextOrBytes(value)) {
            passed.add(value);
          }
        }
      } catch (PersistenceException missing) {
        // A plugin has yet to add an argument. The values that were not read count as changed.
      }
    }
  }

  void requireRepeatable(UniqueKey key, InsertCall call) throws SQLException {
    if (!hasPlugins || key.sql.rows().isEmpty()) {
      return;
    }
    for (Fragment given : key.firstRowsKey) {
      for (int i = given.first(); i < given.first() + given.placeholders(); i++) {
        ParameterMapping mapping = call.own.mapping(i);
        if (mapping != null
            && Setter.isTextOrBytes(call.own.argument(i))
            && !wasPassed(call.own.value(i))
            && !Objects.deepEquals(rehearse(mapping, key, call), rehearse(mapping, key, call))) {
          throw KeyValues.varies("The key's #{" + mapping.getProperty() + "}");
        }
      }
    }
  }

  private boolean wasPassed(@Nullable Object value) {
    return passed.stream().anyMatch(each -> Objects.deepEquals(each, value));
  }

  /** The text and bytes that a query for the value would bind. */
  private static Object[] rehearse(ParameterMapping mapping, UniqueKey key, InsertCall call)
      throws SQLException {
    String column = call.quote(key.columns.get(0).name());
    BoundSql query =
        BoundValues.rebind(
            call.statement.getConfiguration(),
            call.own.bound,
            "SELECT 1 FROM " + call.tableAsWritten() + " WHERE " + column + " = ?",
            new ArrayList<>(List.of(mapping)));
    return QueryRehearsal.of(call, query).setters().stream()
        .map(setter -> setter.value)
        .filter(Setter::isTextOrBytes)
        .toArray();
  }

  /** An Iterable may stand on a stream. */
  private static boolean canBeReadTwice(@Nullable Object argument) {
    return argument instanceof ParamMap<?> arguments
        ? arguments.values().stream().allMatch(EncryptedKey::isNoStream)
        : isNoStream(argument);
  }

  private static boolean isNoStream(@Nullable Object argument) {
    return argument instanceof Collection || !(argument instanceof Iterable);
  }
}
