package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.DeclaredPath;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.util.Map;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.reflection.MetaObject;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of a call as one element's SQL sees them. The entries are the parameters, with the
 * element in its collection's place. Any other name reads and writes the element itself, so a
 * property that a plugin or a {@code selectKey} fills in later is seen.
 */
@SuppressWarnings("serial") // It lives for one call.
final class ElementArguments extends ParamMap<@Nullable Object> implements PropertyPath.StandIn {
  final Object element;
  private final EachRule rule;
  private @Nullable MetaObject properties;

  ElementArguments(EachRule rule, Map<String, @Nullable Object> shared, Object element) {
    this.rule = rule;
    this.element = element;
    shared.forEach(super::put);
    for (String name : rule.elementNames) {
      if (!containsKey(name)) {
        super.put(name, element);
      }
    }
  }

  @Override
  public Object parameter() {
    return rule.bare ? element : this;
  }

  boolean hasProperty(String name) {
    return !isValue() && properties().hasGetter(name);
  }

  /** Whether an annotation's path leads into one of the other parameters. */
  boolean isShared(String path) {
    String head = path.strip().split("[.\\[]", 2)[0].strip();
    if (rule.otherNames.contains(head)) {
      return true;
    }
    return !rule.namesElement(head)
        && !hasProperty(head)
        && rule.otherNames.stream()
            .map(name -> getOrDefault(name, null))
            .anyMatch(
                other ->
                    other != null
                        && !PropertyPath.isValue(other.getClass())
                        && rule.configuration.newMetaObject(other).hasGetter(head));
  }

  @Override
  public @Nullable Object get(Object key) {
    if (containsKey(key) || !(key instanceof String name)) {
      return super.get(key);
    }
    if (hasProperty(name)) {
      return properties().getValue(name);
    }
    if (isValue()) {
      return rule.bare ? element : super.get(key);
    }
    if (rule.bare && DeclaredPath.BARE_NAMES.contains(name)) {
      return element;
    }
    // As in MyBatis, a map may leave out what is null, and a bean fails.
    return element instanceof Map ? null : properties().getValue(name);
  }

  @Override
  public @Nullable Object put(String name, @Nullable Object value) {
    if (containsKey(name) || isValue() || !properties().hasSetter(name)) {
      return super.put(name, value);
    }
    properties().setValue(name, value);
    return null;
  }

  /** Lets go of what only rendering needs, since a call holds a whole chunk of elements. */
  void rendered() {
    properties = null;
  }

  boolean isValue() {
    return properties == null
        && (PropertyPath.isValue(element.getClass())
            || MyBatisInternals.hasTypeHandler(rule.configuration, element.getClass()));
  }

  private MetaObject properties() {
    if (properties == null) {
      properties = rule.configuration.newMetaObject(element);
    }
    return properties;
  }
}
