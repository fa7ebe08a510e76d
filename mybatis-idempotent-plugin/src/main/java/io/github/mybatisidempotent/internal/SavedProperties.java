package io.github.mybatisidempotent.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.MetaObject;
import org.jspecify.annotations.Nullable;

/**
 * Values of {@code keyProperty} from before a write, so that no object keeps the id of a row that
 * was undone.
 */
final class SavedProperties {
  private record Saved(MetaObject holder, String property, @Nullable Object value) {}

  private final List<Saved> saved = new ArrayList<>();

  void save(MetaObject holder, String property) {
    if (holder.hasSetter(property)) {
      saved.add(
          new Saved(
              holder, property, holder.hasGetter(property) ? holder.getValue(property) : null));
    }
  }

  void restore() {
    for (Saved entry : saved) {
      if (entry.holder.hasGetter(entry.property)
          && !Objects.equals(entry.holder.getValue(entry.property), entry.value)) {
        entry.holder.setValue(entry.property, entry.value);
      }
    }
  }

  /** Saves the generated properties of each element of a bulk call. */
  static SavedProperties ofElements(MappedStatement single, List<ElementArguments> elements) {
    SavedProperties saved = new SavedProperties();
    String[] properties = DedupRule.keyProperties(single);
    if (properties == null || single.getKeyGenerator() instanceof NoKeyGenerator) {
      return saved;
    }
    for (ElementArguments arguments : elements) {
      for (String property : properties) {
        // A selectKey may name the property without its parameter.
        int dot = property.indexOf('.');
        boolean named = dot > 0 && arguments.containsKey(property.substring(0, dot));
        saved.save(
            single.getConfiguration().newMetaObject(named ? arguments : arguments.element),
            property);
      }
    }
    return saved;
  }
}
