package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the session's privileges. Unlike information_schema, SHOW GRANTS includes its roles'. */
final class MySqlGrants {
  /** One name in backticks or, under ANSI_QUOTES, in double quotes; or the star for all. */
  private static final String NAME = "(\\*|`[^`]+`|\"[^\"]+\")";

  private static final Pattern LINE =
      Pattern.compile("(GRANT|REVOKE) (.+?) ON " + NAME + "\\." + NAME + " (?:TO|FROM) ");

  private static final Pattern TRIGGER = Pattern.compile("(^|, ?)(ALL PRIVILEGES|TRIGGER)(,|$)");

  private MySqlGrants() {}

  /** Whether the TRIGGER privilege is sure to cover the table. A null schema is the current one. */
  static boolean hasTrigger(@Nullable String schema, String table, Jdbc.Preparer preparer)
      throws SQLException {
    String database =
        schema != null
            ? schema
            : new Jdbc(preparer)
                .sql("SELECT COALESCE(DATABASE(), '')")
                .query(row -> row.getString(1))
                .get(0);
    boolean granted = false;
    for (String text : new Jdbc(preparer).sql("SHOW GRANTS").query(row -> row.getString(1))) {
      Matcher line = LINE.matcher(text);
      if (line.lookingAt()
          && TRIGGER.matcher(line.group(2)).find()
          && covers(line.group(3), database)
          && covers(line.group(4), table)) {
        if (line.group(1).equals("REVOKE")) {
          return false;
        }
        granted = true;
      }
    }
    return granted;
  }

  /** A grant with wildcards does not count, since a narrower one may take its place. */
  private static boolean covers(String written, String name) {
    return written.equals("*")
        || written.substring(1, written.length() - 1).replace("\\_", "_").equals(name);
  }
}
