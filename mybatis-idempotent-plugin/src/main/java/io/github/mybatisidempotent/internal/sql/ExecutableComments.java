package io.github.mybatisidempotent.internal.sql;

/**
 * The comments whose content MySQL and MariaDB run, often only from a given server version on.
 * Their content is lexed as code. A splice must be right whether it runs or not, so nothing that
 * the guard depends on may be in one, and no text is put into one.
 */
final class ExecutableComments {
  private final Tokens tokens;
  private final IntList starts = new IntList(0);
  private final IntList ends = new IntList(0);

  ExecutableComments(Tokens tokens) {
    this.tokens = tokens;
  }

  void add(int start, int end) {
    starts.add(start);
    ends.add(end);
  }

  boolean holds(int token) {
    return around(token) >= 0;
  }

  /** Whether one comment holds both tokens. */
  boolean joins(int token, int other) {
    return holds(token) && around(token) == around(other);
  }

  /** The offset at which the SQL can be cut just before the token. */
  int before(int token) {
    if (joins(token, token - 1)) {
      throw refuse(token);
    }
    return holds(token) ? starts.get(around(token)) : tokens.start(token);
  }

  /** The offset at which the SQL can be cut just after the token. */
  int after(int token) {
    if (joins(token, token + 1)) {
      throw refuse(token + 1);
    }
    return holds(token) ? ends.get(around(token)) : tokens.end(token);
  }

  /** Whether all of the span lies outside these comments. */
  boolean avoid(Span span) {
    for (int i = span.from(); starts.size() > 0 && i < span.to(); i++) {
      if (holds(i)) {
        return false;
      }
    }
    return true;
  }

  void requireOutside(Span span) {
    for (int i = span.from(); starts.size() > 0 && i < span.to(); i++) {
      requireOutside(i);
    }
  }

  void requireOutside(int token) {
    if (holds(token)) {
      throw refuse(token);
    }
  }

  UnsafeSqlException refuse(int token) {
    return tokens.refuse(
        token,
        "An executable comment holds a part of the statement that the version depends on, and the"
            + " server may or may not run it",
        "Write that part outside the comment");
  }

  private int around(int token) {
    if (starts.size() == 0 || token < 0) {
      return -1;
    }
    int offset = tokens.start(token);
    int comment = starts.countBelow(offset) - 1;
    return comment >= 0 && offset < ends.get(comment) ? comment : -1;
  }
}
