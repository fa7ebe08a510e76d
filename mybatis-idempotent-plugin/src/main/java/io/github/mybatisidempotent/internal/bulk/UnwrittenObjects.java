package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;

/**
 * The objects of one chunk that have yet to get a generated key or a new version. An element that
 * refers to one, as a child does to its parent, may not be read until that one is written.
 */
final class UnwrittenObjects {
  private final Set<Object> objects = Collections.newSetFromMap(new IdentityHashMap<>(4));
  private final MappedStatement statement;
  private final ObjectWalk walk;
  private final boolean getKeys;
  private final boolean getVersions;

  /** The paths of the objects that have the key properties, where those have one. */
  private final List<String> keyHolders;

  UnwrittenObjects(MappedStatement statement, boolean getVersions, ObjectWalk walk) {
    this.statement = statement;
    this.getVersions = getVersions;
    this.walk = walk;
    getKeys = KeyProperties.areGenerated(statement);
    String[] paths = statement.getKeyProperties();
    keyHolders =
        !getKeys || paths == null
            ? List.of()
            : Stream.of(paths)
                .filter(path -> path.contains("."))
                .map(path -> path.substring(0, path.lastIndexOf('.')))
                .toList();
  }

  /** Takes the next element, unless it has to wait for the next chunk. */
  boolean admit(Object element, Object parameter) {
    if (!getKeys && !getVersions) {
      return true;
    }
    if (!objects.isEmpty() && mayReferToOne(element, parameter)) {
      return false;
    }
    objects.add(element);
    for (String path : keyHolders) {
      objects.add(statement.getConfiguration().newMetaObject(parameter).getValue(path));
    }
    return true;
  }

  /** Also true if the element leads to too many objects to tell. */
  private boolean mayReferToOne(Object element, Object parameter) {
    // An object that is saved twice follows its own version within a chunk.
    return (getKeys && objects.contains(element))
        || !walk.walk(
            element,
            parameter,
            (holder, property, value) ->
                value == null
                    || value == element
                    || value instanceof String
                    || value instanceof Number
                    || !objects.contains(value));
  }
}
