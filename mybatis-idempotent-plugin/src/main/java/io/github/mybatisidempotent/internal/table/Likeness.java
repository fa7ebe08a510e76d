package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether another call of the same SQL would give the answers that one call's {@link
 * CallArguments} gave. Immutable.
 */
final class Likeness {
  /** The class at a path. For a map, {@code property} is one that it has or lacks. */
  record Seen(String path, @Nullable Class<?> type, @Nullable String property, boolean present) {}

  /** Two paths with the same value, such as an object's key and a key that is passed beside it. */
  private record Equal(PropertyPath one, PropertyPath other) {
    boolean holds(@Nullable Object parameter) {
      Object first = read(one, parameter);
      Object second = read(other, parameter);
      return first != null
          && second != null
          && (first.equals(second) || first.toString().equals(second.toString()));
    }
  }

  /** A path whose value agrees with a literal, as in {@code deleted = 0}. */
  private record Fixed(PropertyPath path, String text) {
    boolean holds(@Nullable Object parameter) {
      Object value = read(path, parameter);
      return value != null && value.toString().equals(text);
    }
  }

  private final Configuration configuration;
  private final Seen[] seen;
  private final Equal[] equal;
  private final Fixed[] fixed;
  private final int[] placeholders;
  private final String[] paths;

  Likeness(
      Configuration configuration,
      Collection<Seen> seen,
      Map<String, String> equal,
      Map<String, String> fixed,
      Map<Integer, String> asked) {
    this.configuration = configuration;
    this.seen = seen.toArray(Seen[]::new);
    this.equal =
        equal.entrySet().stream()
            .map(
                pair ->
                    new Equal(
                        PropertyPath.of(pair.getKey(), configuration),
                        PropertyPath.of(pair.getValue(), configuration)))
            .toArray(Equal[]::new);
    this.fixed =
        fixed.entrySet().stream()
            .map(each -> new Fixed(PropertyPath.of(each.getKey(), configuration), each.getValue()))
            .toArray(Fixed[]::new);
    placeholders = asked.keySet().stream().mapToInt(Integer::intValue).toArray();
    paths = asked.values().toArray(String[]::new);
  }

  /** {@code bound} may be null for static SQL. */
  boolean holds(@Nullable Object parameter, @Nullable BoundSql bound) {
    for (int i = 0; bound != null && i < paths.length; i++) {
      List<ParameterMapping> mappings = bound.getParameterMappings();
      if (placeholders[i] >= mappings.size()
          || !paths[i].equals(mappings.get(placeholders[i]).getProperty())) {
        return false;
      }
    }
    for (Seen each : seen) {
      Object holder = ArgumentValues.find(configuration, parameter, each.path);
      if ((holder == null ? null : holder.getClass()) != each.type
          || (each.property != null
              && holder instanceof Map<?, ?> map
              && ArgumentValues.hasKey(map, each.property) != each.present)) {
        return false;
      }
    }
    for (Equal pair : equal) {
      if (!pair.holds(parameter)) {
        return false;
      }
    }
    for (Fixed value : fixed) {
      if (!value.holds(parameter)) {
        return false;
      }
    }
    return true;
  }

  private static @Nullable Object read(PropertyPath path, @Nullable Object parameter) {
    PropertyPath.Slot slot = path.locateIfThere(parameter);
    return slot == null ? null : slot.get();
  }
}
