package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The generated keys that a bulk write has given out, so that none outlives its row. */
final class KeyLog {
  private record Named(Configuration configuration, String name) implements Property {
    @Override
    public @Nullable Object get(Object holder) {
      return configuration.newMetaObject(holder).getValue(name);
    }

    @Override
    public void set(Object holder, @Nullable Object value) {
      configuration.newMetaObject(holder).setValue(name, value);
    }

    @Override
    public Class<?> type() {
      return Object.class;
    }
  }

  private final Configuration configuration;
  private final KeyProperties watched;
  private final Map<String, Property> properties = new HashMap<>();
  private final Deque<Edit> given = new ArrayDeque<>();

  KeyLog(MappedStatement statement) {
    configuration = statement.getConfiguration();
    watched = new KeyProperties(statement);
  }

  /** Takes an element or the call's parameter, before it is written. */
  void watch(@Nullable Object object) {
    watched.save(object);
  }

  /** Of the objects watched so far, keeps only what has changed. */
  void endChunk() {
    watched.drain(
        (holder, name, before, after) -> {
          Property property =
              properties.computeIfAbsent(name, unused -> new Named(configuration, name));
          given.add(new Edit(holder, property, before, after));
        });
  }

  void restore() {
    endChunk();
    while (!given.isEmpty()) {
      given.removeLast().undo();
    }
  }

  /** Where the transaction's end cannot be seen, a commit would be taken for a rollback. */
  void restoreAtRollback(SessionTransaction transaction) {
    if (transaction.isOpen() && transaction.seesItsEnd()) {
      endChunk();
      while (!given.isEmpty()) {
        transaction.undoAtRollback(given.removeFirst().forRollback());
      }
    }
  }
}
