package io.github.mybatisidempotent.internal.sql;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Builds a {@link Splice} from stretches of the user's SQL and text of our own. */
final class Splicer {
  private final Tokens t;
  private final StringBuilder sql;
  private final IntList sources;
  private final NavigableMap<Integer, String> insertions = new TreeMap<>();
  private int position;
  private boolean endsInOurWord;

  Splicer(Tokens t) {
    this.t = t;
    sql = new StringBuilder(t.sql.length() + 64);
    sources = new IntList(t.placeholders() + 1);
  }

  /** Copies the user's SQL from the current position up to the offset. */
  Splicer copyTo(int offset) {
    if (position < offset) {
      char first = t.sql.charAt(position);
      if (endsInOurWord && first > ' ' && first != ',' && first != ')') {
        sql.append(' ');
      }
      int from = position;
      for (Map.Entry<Integer, String> insertion : insertions.subMap(position, offset).entrySet()) {
        sql.append(t.sql, from, insertion.getKey()).append(insertion.getValue());
        from = insertion.getKey();
      }
      sql.append(t.sql, from, offset);
      int end = t.placeholdersBefore(offset);
      for (int i = t.placeholdersBefore(position); i < end; i++) {
        sources.add(i);
      }
      endsInOurWord = false;
    }
    return skipTo(offset);
  }

  /** Has the text put before the character at the offset, whenever that is copied. */
  void insertAt(int offset, String text) {
    insertions.put(offset, text);
  }

  Splicer skipTo(int offset) {
    position = offset;
    return this;
  }

  Splicer copy(Span span) {
    return span.isEmpty()
        ? this
        : skipTo(t.executable.before(span.from())).copyTo(t.executable.after(span.last()));
  }

  /** Copies up to the span, and puts the text in its place. */
  Splicer replace(Span span, String text) {
    copyTo(t.start(span.from()));
    return word(text).skipTo(t.end(span.last()));
  }

  /** Adds text that must not run into a word of the user's before it. */
  Splicer word(String text) {
    char last = sql.isEmpty() ? ' ' : sql.charAt(sql.length() - 1);
    boolean apart = last <= ' ' || "(,=".indexOf(last) >= 0;
    return text(apart ? text : " " + text);
  }

  Splicer text(String text) {
    if (text.startsWith(" ")) {
      keepMinusSigns();
    }
    sql.append(text);
    endsInOurWord = " (.".indexOf(text.charAt(text.length() - 1)) < 0;
    return this;
  }

  /** MySQL would take two dangling minus signs for a comment once a space came after them. */
  private void keepMinusSigns() {
    int length = sql.length();
    if (length >= 2 && sql.charAt(length - 1) == '-' && sql.charAt(length - 2) == '-') {
      sql.append("/**/");
    }
  }

  Splicer expectedVersion() {
    sources.add(Splice.VERSION);
    return text("?");
  }

  /**
   * Copies the rest, without the semicolons from token {@code end} on, and closes a last line
   * comment. A driver that joins a batch into one text would trip over either.
   */
  Splice finish(int end) {
    for (int i = end; i < t.size(); i++) {
      copyTo(t.start(i)).skipTo(t.end(i));
      keepMinusSigns();
      // What stood on either side of the semicolon must not join into a comment.
      endsInOurWord = true;
    }
    copyTo(t.sql.length());
    int length = sql.length();
    while (sql.charAt(length - 1) <= ' ') {
      length--;
    }
    sql.setLength(length);
    return (t.endsInLineComment() ? text("\n") : this).build();
  }

  Splice build() {
    return new Splice(sql.toString(), sources.toArray());
  }
}
