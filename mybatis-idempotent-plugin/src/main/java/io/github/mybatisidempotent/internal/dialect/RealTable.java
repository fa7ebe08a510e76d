package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.sql.TableName;
import org.jspecify.annotations.Nullable;

/**
 * One table of a database, however SQL spells its name.
 *
 * @param name as the catalog has it
 * @param schema null if no other schema has such a table, and empty if a search path decides
 */
public record RealTable(String name, @Nullable String schema) {
  public static RealTable of(String written, TableShape shape, Database database) {
    String current =
        database.schema == null && shape.is(Trait.HAS_NAMESAKES) ? "" : database.schema;
    return new RealTable(
        shape.name(),
        TableName.of(written, shape.syntax())
            .schema()
            .filter(given -> !given.equalsIgnoreCase(current))
            .orElse(current));
  }

  /** False where that is not sure. */
  public boolean isSameAs(RealTable other) {
    return name.equals(other.name)
        && (schema == null || other.schema == null || schema.equals(other.schema));
  }

  @Override
  public String toString() {
    return schema == null || schema.isEmpty() ? name : schema + "." + name;
  }
}
