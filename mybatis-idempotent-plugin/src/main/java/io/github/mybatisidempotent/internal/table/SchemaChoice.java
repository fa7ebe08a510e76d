package io.github.mybatisidempotent.internal.table;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How a mapper's statement changes the schema that unqualified names lead to. */
enum SchemaChoice {
  NONE,
  /** It sets or resets the schema or the search path. */
  SET,
  USE;

  private static final Pattern MENTION = Pattern.compile("(?i)USE\\b|SCHEMA\\b|search_path");

  /** Strings, and what any database takes for a comment. */
  private static final Pattern NO_SQL =
      Pattern.compile("(?s)'[^']*+'|(?:#(?!\\{)|--|//)[^\\n]*+|/\\*.*?\\*/");

  /** Within any of the other statements, those words name a column or an index. */
  private static final Pattern VERB =
      Pattern.compile(
          "(?i)\\b(?:(USE)|((?:RE)?SET\\s+(?:LOCAL\\s+|SESSION\\s+)?\"?(?:search_path|SCHEMA))"
              + "|SELECT|INSERT|UPDATE|DELETE|MERGE|REPLACE|CALL|CREATE|TABLE)\\b");

  /** The text has all of its branches, so a statement may start anywhere in it. */
  static SchemaChoice in(String text) {
    if (!MENTION.matcher(text).find()) {
      return NONE;
    }
    SchemaChoice found = NONE;
    for (String statement : NO_SQL.matcher(text).replaceAll(" ").split(";", -1)) {
      Matcher verb = VERB.matcher(statement);
      while (verb.find() && (verb.group(1) != null || verb.group(2) != null)) {
        if (verb.group(1) != null) {
          return USE;
        }
        found = SET;
      }
    }
    return found;
  }
}
