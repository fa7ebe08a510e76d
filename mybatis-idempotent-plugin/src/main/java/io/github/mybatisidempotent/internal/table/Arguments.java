package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import java.util.List;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** A statement's arguments: those of one call, or what is declared of them. */
interface Arguments {
  /** Starts the paths into the entity that a wrapper of MyBatis-Plus takes its conditions from. */
  String FILTER = "ew.entity.";

  /** An object that was read, or may have been. {@code version} is a path. */
  record Saved(String version, HeldVersion.Kind kind) {}

  /** How an object's value compares with those that the SQL has for its column. */
  enum Match {
    /** The object has none. */
    UNSET,
    /** There is at least one, and each is the object's. */
    SAME,
    /** They are texts that differ, though a database may take them for the same. */
    ALIKE,
    OTHER,
    /** Only a call can tell. */
    UNKNOWN
  }

  Configuration configuration();

  /** The property path that a placeholder binds, or null. */
  @Nullable String path(int placeholder);

  /** The class of the object that a path's {@linkplain #holderOf first part} leads to, or null. */
  @Nullable Class<?> type(String holder);

  /** Whether that object has the property, even if it is null. */
  boolean has(String holder, String property);

  /** The name that the holder has, or would have, for the table's version. */
  default String versionProperty(String holder, GuardedTable table) {
    return table.property(name -> has(holder, name));
  }

  default boolean hasVersion(String holder, GuardedTable table) {
    return has(holder, versionProperty(holder, table));
  }

  /** Whether the holder is an element of a collection that the SQL loops over. */
  boolean isElement(String holder);

  /** The path to the entity's property for a column, if an argument has this value there. */
  default @Nullable String pathByValue(
      TableWrite write, GuardedTable table, TableWrite.Value value) {
    return null;
  }

  /** Whether a mapper library writes the SQL, for one of its entities. */
  default boolean areOfALibrarysStatement() {
    return false;
  }

  /**
   * The object that a library's own statement saves or deletes, unless it is known to be fresh. The
   * library may leave its version out of the SQL.
   */
  default @Nullable Saved saved(TableWrite write, GuardedTable table, List<String> key) {
    return null;
  }

  default Match match(String holder, String property, List<TableWrite.Value> values) {
    return Match.UNKNOWN;
  }

  default boolean isNull(String path) {
    return false;
  }

  /**
   * Whether the caller has given Flex the SET clause's values one by one, and in no row with this
   * key.
   */
  default boolean areLooseValues(List<String> key) {
    return false;
  }

  /** Whether the caller had this value at the path, before other plugins saw the call. */
  default boolean wasPassedAt(String path, TableWrite.Value value) {
    return false;
  }

  /** The path whose value <code>${...}</code> has put into the SQL as this literal. */
  default @Nullable String pathOfText(TableWrite.Value value) {
    return null;
  }

  /** What dynamic SQL may bind to the column, and has left out of this call. */
  default List<Variables.Given> leftOut(TableWrite write, String column) {
    return List.of();
  }

  /** All of a path up to its last dot, and that dot. It is empty for the parameter itself. */
  static String holderOf(String path) {
    return path.substring(0, path.lastIndexOf('.') + 1);
  }
}
