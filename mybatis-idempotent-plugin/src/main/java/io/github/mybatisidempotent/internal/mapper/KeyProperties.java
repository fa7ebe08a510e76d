package io.github.mybatisidempotent.internal.mapper;

import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * A statement's {@code keyProperty}, and its values from before a write, so that no object keeps
 * the id of a row that was undone.
 */
public final class KeyProperties {
  private record Saved(MetaObject holder, String property, @Nullable Object value) {}

  private final Configuration configuration;
  private final List<String> paths;
  private final List<Saved> saved = new ArrayList<>();

  public KeyProperties(MappedStatement statement) {
    this(statement, List.of());
  }

  /** {@code assigned} are the paths that get a value if the statement generates no keys. */
  public KeyProperties(MappedStatement statement, List<String> assigned) {
    configuration = statement.getConfiguration();
    paths = areGenerated(statement) ? of(statement) : assigned;
  }

  /** The paths as written. A selectKey keeps them on a statement of its own. */
  public static List<String> of(MappedStatement statement) {
    MappedStatement selectKey = selectKey(statement);
    String[] paths = (selectKey == null ? statement : selectKey).getKeyProperties();
    return paths == null ? List.of() : List.of(paths);
  }

  public static boolean areGenerated(MappedStatement statement) {
    return !(statement.getKeyGenerator() instanceof NoKeyGenerator) && !of(statement).isEmpty();
  }

  public static @Nullable MappedStatement selectKey(MappedStatement statement) {
    String id = statement.getId() + SelectKeyGenerator.SELECT_KEY_SUFFIX;
    // Its generator need not be MyBatis's: tk.mybatis has one of its own.
    return statement.getKeyGenerator() instanceof NoKeyGenerator
        ? null
        : StatementIds.find(statement.getConfiguration(), id);
  }

  /** What a path starts from. MyBatis lets it leave out the name of a method's only parameter. */
  public static @Nullable Object root(@Nullable Object parameter, String path) {
    if (!(parameter instanceof ParamMap<?> named)
        || named.getClass() != ParamMap.class
        || named.containsKey(path.split("\\.", 2)[0])
        || named.isEmpty()
        || named.containsKey("param2")) {
      return parameter;
    }
    return named.values().iterator().next();
  }

  /** Takes a call's parameter, or an element. A path may start with the name of either. */
  public void save(@Nullable Object object) {
    for (String path : paths) {
      String[] parts = path.split("\\.", 2);
      if (parts.length == 2 && object instanceof Map<?, ?> named && named.containsKey(parts[0])) {
        save(named.get(parts[0]), parts[1]);
      } else {
        Object root = root(object, path);
        Stream.of(path, parts[parts.length - 1]).distinct().forEach(each -> save(root, each));
      }
    }
  }

  private void save(@Nullable Object object, String property) {
    if (object != null
        && !PropertyPath.isValue(object.getClass())
        && !(object instanceof Collection)) {
      MetaObject holder = configuration.newMetaObject(object);
      if (holder.hasSetter(property)) {
        saved.add(
            new Saved(
                holder, property, holder.hasGetter(property) ? holder.getValue(property) : null));
      }
    }
  }

  /** Takes a property that has another value than when it was saved. */
  public interface Changed {
    void accept(Object holder, String property, @Nullable Object before, @Nullable Object after);
  }

  /** Hands over what has changed, and forgets all that was saved. */
  public void drain(Changed changed) {
    for (Saved entry : saved) {
      Object now =
          entry.holder.hasGetter(entry.property) ? entry.holder.getValue(entry.property) : null;
      if (!Objects.equals(now, entry.value)) {
        changed.accept(entry.holder.getOriginalObject(), entry.property, entry.value, now);
      }
    }
    saved.clear();
  }

  public void restore() {
    for (Saved entry : saved) {
      if (entry.holder.hasGetter(entry.property)
          && !Objects.equals(entry.holder.getValue(entry.property), entry.value)) {
        entry.holder.setValue(entry.property, entry.value);
      }
    }
  }
}
