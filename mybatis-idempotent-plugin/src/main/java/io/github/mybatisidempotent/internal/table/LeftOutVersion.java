package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A version that a test has kept out of a call's SQL. {@code version != ''} does that to 0. */
record LeftOutVersion(TableWrite write, Guard guard, Arguments arguments, BoundPaths paths) {
  /** The path of one that belongs in WHERE, or else in SET. */
  @Nullable String find(boolean ofWhere) {
    for (Variables.Given given : arguments.leftOut(write, guard.table().column())) {
      String path = given.path();
      if (given.isCondition() == ofWhere
          && !BoundPaths.isCopy(path)
          && !path.startsWith(Arguments.FILTER)
          && !path.startsWith(Variables.OF_LOOP)
          && !BoundPaths.isNamedNext(path)
          && isMeantToBeChecked(path, ofWhere)) {
        return path;
      }
    }
    return null;
  }

  private boolean isMeantToBeChecked(String path, boolean ofWhere) {
    String holder = Arguments.holderOf(path);
    Class<?> type = arguments.type(holder);
    if (type == null) {
      return false;
    }
    boolean there = arguments.has(holder, path.substring(holder.length()));
    if (arguments.areOfALibrarysStatement()) {
      return there && !ofWhere && paths.givesToSet(holder);
    }
    if (guard.isPickedByKey(write)) {
      return there || Map.class.isAssignableFrom(type);
    }
    // With no key, an optional condition may be only a filter, unless its object is being saved.
    return there
        && write.verb() != TableWrite.Verb.DELETE
        && (!ofWhere || paths.givesToSet(holder) || !arguments.isNull(path));
  }
}
