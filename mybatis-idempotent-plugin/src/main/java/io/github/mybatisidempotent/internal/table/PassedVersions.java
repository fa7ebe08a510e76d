package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * The versions among a call's arguments, read before another plugin can change them, as
 * MyBatis-Plus's optimistic locker does.
 */
public final class PassedVersions {
  private record Passed(Object holder, String name, @Nullable Object version) {}

  private final Configuration configuration;
  private final List<Passed> passed = new ArrayList<>(2);

  PassedVersions(
      Configuration configuration, @Nullable Object parameter, Collection<String> properties) {
    this.configuration = configuration;
    add(parameter, properties);
    if (parameter instanceof Map<?, ?> named) {
      named.values().forEach(argument -> add(argument, properties));
    }
  }

  private void add(@Nullable Object holder, Collection<String> properties) {
    for (String name : properties) {
      if (holder != null && ArgumentValues.has(configuration, holder, name)) {
        passed.add(new Passed(holder, name, configuration.newMetaObject(holder).getValue(name)));
      }
    }
  }

  /** What the slot held then, or else what it holds now. */
  public @Nullable Object in(PropertyPath.Slot slot, String property) {
    for (Passed each : passed) {
      if (each.holder == slot.holder() && each.name.equals(property)) {
        return each.version;
      }
    }
    return slot.get();
  }

  /**
   * Undoes what other plugins have raised. A version that is ahead of its row's would match a
   * rival's next write.
   *
   * @param kept the object whose version a write is about to check, and looks after itself
   */
  public void takeBackRaises(@Nullable Object kept) {
    for (Passed each : passed) {
      if (each.holder == kept) {
        continue;
      }
      MetaObject holder = configuration.newMetaObject(each.holder);
      if (holder.hasSetter(each.name)
          && each.version instanceof Number before
          && holder.getValue(each.name) instanceof Number now
          && now.longValue() == before.longValue() + 1) {
        holder.setValue(each.name, before);
      }
    }
  }
}
