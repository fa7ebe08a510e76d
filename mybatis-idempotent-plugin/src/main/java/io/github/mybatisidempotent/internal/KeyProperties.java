package io.github.mybatisidempotent.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.MetaObject;
import org.jspecify.annotations.Nullable;

/** The elements' {@code keyProperty} values, so that none keeps the id of a row that was undone. */
final class KeyProperties {
  private record Saved(ElementArguments arguments, String property, @Nullable Object value) {}

  private final List<Saved> saved = new ArrayList<>();
  private final MappedStatement statement;

  KeyProperties(MappedStatement single, List<ElementArguments> elements) {
    statement = single;
    String[] properties = DedupRule.keyProperties(single);
    if (properties == null || single.getKeyGenerator() instanceof NoKeyGenerator) {
      return;
    }
    for (ElementArguments arguments : elements) {
      for (String property : properties) {
        MetaObject holder = holder(arguments, property);
        boolean readable = holder.hasGetter(property);
        if (readable || holder.hasSetter(property)) {
          saved.add(new Saved(arguments, property, readable ? holder.getValue(property) : null));
        }
      }
    }
  }

  void restore() {
    for (Saved entry : saved) {
      MetaObject holder = holder(entry.arguments, entry.property);
      if (holder.hasGetter(entry.property)
          && !Objects.equals(holder.getValue(entry.property), entry.value)) {
        holder.setValue(entry.property, entry.value);
      }
    }
  }

  /** A selectKey may name the property without its parameter. */
  private MetaObject holder(ElementArguments arguments, String property) {
    int dot = property.indexOf('.');
    boolean named = dot > 0 && arguments.containsKey(property.substring(0, dot));
    return statement.getConfiguration().newMetaObject(named ? arguments : arguments.element);
  }
}
