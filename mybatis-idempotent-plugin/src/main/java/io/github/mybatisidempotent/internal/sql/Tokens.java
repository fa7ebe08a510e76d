package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * The tokens of some SQL, without comments and white space, at eight bytes each. A token is known
 * by its index. Brackets are balanced, and {@link #next} steps over a pair in constant time, so a
 * clause is read in one pass over its own level.
 */
final class Tokens {
  private static final int OFFSET_BITS = 24;

  /** The longest SQL, in characters: an offset and a kind share one int. */
  static final int MAX_LENGTH = 1 << OFFSET_BITS;

  private static final Kind[] KINDS = Kind.values();
  private static final List<String> BEFORE_OPERAND =
      List.of(
          ("AND OR XOR NOT WHERE SET CASE WHEN THEN ELSE LIKE ILIKE BETWEEN FROM ESCAPE "
                  + "DIV MOD REGEXP RLIKE INTERVAL BINARY BY ON")
              .split(" "));

  final String sql;
  final Syntax syntax;
  final Escapes escapes;
  final ExecutableComments executable = new ExecutableComments(this);

  private final IntList heads;
  // A token's end offset. An opening bracket is one character, so it keeps its partner here.
  private final IntList tails;
  private final IntList placeholderOffsets = new IntList(8);
  private boolean endsInLineComment;

  Tokens(String sql, Syntax syntax, Escapes escapes) {
    this.sql = sql;
    this.syntax = syntax;
    this.escapes = escapes;
    int guess = Math.min(sql.length() / 3, 4096);
    heads = new IntList(guess);
    tails = new IntList(guess);
  }

  @SuppressWarnings("EnumOrdinal") // The ordinal never leaves this object.
  void add(Kind kind, int start, int tail) {
    heads.add(kind.ordinal() << OFFSET_BITS | start);
    tails.add(tail);
    if (kind == Kind.PLACEHOLDER) {
      placeholderOffsets.add(start);
    }
    endsInLineComment = endsInLineComment && sql.charAt(start) == ';';
  }

  void setPartner(int open, int partner) {
    tails.set(open, partner);
  }

  void setEndsInLineComment(boolean value) {
    endsInLineComment = value;
  }

  /** Whether the last thing in the SQL, white space and semicolons aside, is a line comment. */
  boolean endsInLineComment() {
    return endsInLineComment;
  }

  int size() {
    return heads.size();
  }

  Kind kind(int i) {
    return i < 0 || i >= size() ? Kind.NONE : KINDS[heads.get(i) >>> OFFSET_BITS];
  }

  int start(int i) {
    return i < size() ? heads.get(i) & (MAX_LENGTH - 1) : sql.length();
  }

  int end(int i) {
    return kind(i) == Kind.OPEN ? start(i) + 1 : tails.get(i);
  }

  String text(int i) {
    return sql.substring(start(i), end(i));
  }

  /** The bracket that closes the one at {@code open}. */
  int partner(int open) {
    return tails.get(open);
  }

  /** The next token at the same depth. */
  int next(int i) {
    return kind(i) == Kind.OPEN ? partner(i) + 1 : i + 1;
  }

  /** What the bracket at {@code open} holds. */
  Span inside(int open) {
    return new Span(open + 1, partner(open));
  }

  /** Whether the span is one pair of round brackets with its content. */
  boolean isBracketed(Span span) {
    return is(span.from(), '(') && next(span.from()) == span.to();
  }

  /** The first token at the depth of {@code from} that passes the test, or else {@code to}. */
  int find(int from, int to, IntPredicate test) {
    for (int i = from; i < to; i = next(i)) {
      if (test.test(i)) {
        return i;
      }
    }
    return to;
  }

  /** The parts of a list, split at the commas of its own level. */
  List<Span> items(Span list) {
    List<Span> items = new ArrayList<>();
    for (int from = list.from(); from <= list.to(); ) {
      int to = find(from, list.to(), i -> is(i, ','));
      items.add(new Span(from, to));
      from = to + 1;
    }
    return items;
  }

  /** Whether the token is this keyword, given in upper case. Servers fold only ASCII in them. */
  boolean is(int i, String keyword) {
    if (kind(i) != Kind.WORD) {
      return false;
    }
    int start = start(i);
    if (tails.get(i) - start != keyword.length()) {
      return false;
    }
    for (int k = 0; k < keyword.length(); k++) {
      char c = sql.charAt(start + k);
      if ((c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c) != keyword.charAt(k)) {
        return false;
      }
    }
    return true;
  }

  /** Whether the token is this symbol or bracket. */
  boolean is(int i, char symbol) {
    Kind kind = kind(i);
    return (kind == Kind.SYMBOL || kind == Kind.OPEN || kind == Kind.CLOSE)
        && sql.charAt(start(i)) == symbol;
  }

  boolean isAny(int i, List<String> keywords) {
    for (int k = 0; k < keywords.size(); k++) {
      if (is(i, keywords.get(k))) {
        return true;
      }
    }
    return false;
  }

  boolean isName(int i) {
    Kind kind = kind(i);
    return kind == Kind.WORD || kind == Kind.MEMBER || kind == Kind.QUOTED;
  }

  /** The token after the dotted name that starts at {@code i}; {@code i} if none does. */
  int nameEnd(int i) {
    if (!isName(i)) {
      return i;
    }
    int end = i + 1;
    while (is(end, '.') && isName(end + 1)) {
      end += 2;
    }
    return end;
  }

  /** Whether a query starts at the token. */
  boolean startsQuery(int i) {
    return is(i, "SELECT") || is(i, "WITH") || is(i, "VALUES") || is(i, "TABLE");
  }

  /** Tells a word that is not reserved, used as a keyword, from a column of the same name. */
  boolean followsOperand(int i) {
    Kind previous = kind(i - 1);
    return previous != Kind.SYMBOL && previous != Kind.OPEN && !isAny(i - 1, BEFORE_OPERAND);
  }

  int placeholders() {
    return placeholderOffsets.size();
  }

  /** How many placeholders lie before a character offset. */
  int placeholdersBefore(int offset) {
    return placeholderOffsets.countBelow(offset);
  }

  /** The index, among the placeholders, of the first one at or after the token. */
  int placeholderAt(int i) {
    return placeholdersBefore(start(i));
  }

  UnsafeSqlException refuse(int i, String seen, String fix) {
    return UnsafeSqlException.at(sql, start(i), seen, fix);
  }
}
