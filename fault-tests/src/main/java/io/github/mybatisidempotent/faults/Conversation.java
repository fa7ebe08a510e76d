package io.github.mybatisidempotent.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Follows what a client sends on one connection. Drivers wait for each reply, so one read holds a
 * whole commit.
 */
final class Conversation {
  enum Message {
    COMMIT,
    ROLLBACK,
    OTHER
  }

  /** As text on MySQL. PostgreSQL's driver names the statement, and later sends only the name. */
  private static final Pattern END = Pattern.compile("(?i)(S_\\d+\0)?(commit|rollback)(\0|$)");

  private static final Pattern WRITE =
      Pattern.compile("INSERT|UPDATE|DELETE|S_\\d+\0|autocommit=1");

  /** A stored key. MySQL's driver sends bytes in hex. */
  private static final String KEY = "s:" + Request.GROUPED_PREFIX;

  private static final String HEX_KEY = HexFormat.of().formatHex(KEY.getBytes(UTF_8));
  private static final Pattern GROUPED_KEY = Pattern.compile("(" + KEY + "|" + HEX_KEY + ")\\w+");

  private final Map<String, Message> names = new HashMap<>();
  private Message last = Message.OTHER;
  private int groupSize;

  static boolean mayWrite(String sent) {
    return WRITE.matcher(sent).find();
  }

  Message read(String sent) {
    if (last != Message.OTHER) {
      groupSize = 0;
    }
    last = classify(sent);
    // Each grouped call has one key, so a statement with several can only be a group's.
    if (sent.contains(KEY) || sent.contains(HEX_KEY)) {
      long keys = GROUPED_KEY.matcher(sent).results().map(MatchResult::group).distinct().count();
      groupSize = keys > 1 ? Math.max(groupSize, (int) keys) : groupSize;
    }
    return last;
  }

  /** How many calls share the transaction of the latest message, or 0 if it is no group's. */
  int groupSize() {
    return groupSize;
  }

  private Message classify(String sent) {
    // The length keeps the search off the long statements.
    if (sent.length() > 100) {
      return Message.OTHER;
    }
    Matcher end = END.matcher(sent);
    if (end.find()) {
      Message message = Message.valueOf(end.group(2).toUpperCase(Locale.ROOT));
      if (end.group(1) != null) {
        names.put(end.group(1), message);
      }
      return message;
    }
    for (Map.Entry<String, Message> name : names.entrySet()) {
      if (sent.contains(name.getKey())) {
        return name.getValue();
      }
    }
    return Message.OTHER;
  }
}
