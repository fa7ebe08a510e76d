package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/**
 * What SQL does to one table. Column names are as written, without a qualifier.
 *
 * @param qualifier what its columns need before them, with the dot; empty unless it is in a join
 * @param onlyIfItHas for a table in a join that no assignment names: the columns that are assigned
 *     without a qualifier, one of which may be its own
 * @param compared the values that pick its rows
 * @param pinned the one value that WHERE leaves a column, as {@code id = ?} does outside any OR
 * @param assigned the values that SET gives it
 * @param raised the columns to which every SET adds 1
 * @param firstPlaceholder the first one of its statement, among those of the whole SQL
 * @param placeholders how many its statement has
 */
public record TableWrite(
    Verb verb,
    TableName table,
    String qualifier,
    List<String> onlyIfItHas,
    List<Value> compared,
    List<Value> pinned,
    List<Value> assigned,
    List<String> raised,
    int firstPlaceholder,
    int placeholders) {

  /** The kinds of write. */
  public enum Verb {
    /** Adds rows, or fails. */
    INSERT,
    /** Adds rows, and passes over those that are there. */
    INSERT_OR_SKIP,
    /** Adds rows or updates them. A MERGE with an UPDATE is one too. */
    UPSERT,
    UPDATE,
    DELETE,
    /** Puts a new row in the place of an old one. */
    REPLACE;

    public boolean updates() {
      return this == UPDATE || this == UPSERT;
    }

    /** Whether it may change a row that is there. */
    public boolean overwrites() {
      return updates() || this == REPLACE;
    }

    public boolean inserts() {
      return this == INSERT || this == INSERT_OR_SKIP || this == UPSERT;
    }
  }

  /** A value that goes with a column. */
  public record Value(String column, Fragment value) {}

  /** The qualifier without its dot. */
  public String label() {
    return qualifier.replaceFirst("\\.$", "");
  }

  /** For a write of which no more is known. */
  public static TableWrite of(Verb verb, TableName table) {
    return new TableWrite(
        verb, table, "", List.of(), List.of(), List.of(), List.of(), List.of(), 0, 0);
  }
}
