package io.github.mybatisidempotent.internal.sql;

/**
 * A table that a statement names.
 *
 * @param name empty for a subquery, a table function or a table of WITH, which cannot be written
 * @param label what qualifies its columns: the alias, or else the name
 * @param labelSpan the label's tokens
 * @param optional whether an outer join may give a row of nulls in its place
 */
record Table(Name name, Span nameSpan, Name label, Span labelSpan, boolean optional) {
  boolean isWritable() {
    return !name.isEmpty();
  }

  /** The label as the user wrote it, less any comments in it. */
  String labelSql(Tokens t) {
    return PlainValues.text(t, labelSpan.from(), labelSpan.to());
  }

  String nameSql(Tokens t) {
    return PlainValues.text(t, nameSpan.from(), nameSpan.to());
  }

  Table asOptional() {
    return new Table(name, nameSpan, label, labelSpan, true);
  }
}
