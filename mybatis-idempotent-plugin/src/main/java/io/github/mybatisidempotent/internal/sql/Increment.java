package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;

/** Makes a SET clause raise the version exactly once. */
final class Increment {
  private final Tokens t;
  private final Span set;
  private final List<Assignment> assignments;
  private final VersionColumn version;
  private final List<Assignment> ofVersion = new ArrayList<>(1);

  Increment(Tokens t, Span set, List<Assignment> assignments, VersionColumn version) {
    this.t = t;
    this.set = set;
    this.assignments = assignments;
    this.version = version;
    boolean valueChanged = false;
    for (Assignment assignment : assignments) {
      if (version.isNamedBy(assignment.column())) {
        requireReplaceable(assignment);
        valueChanged = !ofVersion.isEmpty() || !version.plusOneIs(assignment.value());
        ofVersion.add(assignment);
      } else if (valueChanged && t.syntax.isMySqlFamily()) {
        // MySQL assigns from left to right, so this would see our value and not the user's.
        requireNoRead(
            assignment,
            "An assignment reads the version after the SQL has assigned it, and that value is replaced by the increment",
            "Remove the assignment of the version: it is raised for you");
      }
    }
    if (ofVersion.isEmpty() || valueChanged) {
      for (Assignment assignment : assignments) {
        if (version.mayWriteAnotherTable(assignment) && !version.isNamedBy(assignment.column())) {
          requireNoRead(
              assignment,
              "An assignment that may be to another table reads the version, and the join order decides whether it sees the old or the raised one",
              "Bind the version with #{...}, or qualify the assigned column if it is of the same table");
        }
      }
    }
  }

  boolean isAssigned() {
    return !ofVersion.isEmpty();
  }

  /** Whether a value is other than one number or the version itself, with at most 1 added. */
  boolean replacesOtherArithmetic() {
    for (Assignment assignment : ofVersion) {
      Span value = assignment.value();
      int sums = 0;
      boolean based = value.length() == 1 && !t.isName(value.from());
      for (int i = value.from(); i < value.to(); i++) {
        boolean plusOne =
            t.is(i, '+')
                && i + 1 < value.to()
                && (t.text(i + 1).equals("1") || t.text(i - 1).equals("1"));
        sums += plusOne ? 1 : PlainValues.isSymbol(t, i, "+-*/%|&^") || t.startsQuery(i) ? 2 : 0;
        based |= t.kind(i) == Kind.PLACEHOLDER || version.isNamedBy(new Span(i, t.nameEnd(i)));
      }
      if (sums > 1 || !(based || t.is(value.from(), "NULL") || isLiteralPlusOne(value))) {
        return true;
      }
    }
    return false;
  }

  /** What <code>${version} + 1</code> gives. */
  private boolean isLiteralPlusOne(Span value) {
    return value.length() == 3
        && PlainValues.isLiteral(t, value.from())
        && t.is(value.from() + 1, '+');
  }

  /** The placeholder of the user's own {@code version = ?}, or -1. */
  int boundSource() {
    for (Assignment assignment : ofVersion) {
      Span value = assignment.value();
      if (value.length() == 1 && t.kind(value.from()) == Kind.PLACEHOLDER) {
        return t.placeholderAt(value.from());
      }
    }
    return -1;
  }

  /** The values that are replaced, as far as they are literals or bind something. */
  List<Fragment> replaced() {
    List<Fragment> values = new ArrayList<>();
    for (Assignment assignment : ofVersion) {
      Span value = assignment.value();
      Fragment whole = Fragment.of(t, value);
      if (whole.placeholders() > 0 || whole.form() == Fragment.Form.LITERAL) {
        values.add(whole);
      }
    }
    return values;
  }

  /**
   * Ours takes the place of the user's value. If there is none it goes last, where none reads it.
   */
  void splice(Splicer out) {
    String raised = version.reference() + " + 1";
    int seen = 0;
    for (Assignment assignment : assignments) {
      boolean ours = seen < ofVersion.size() && assignment.equals(ofVersion.get(seen));
      int first = assignment.column().from();
      if (ours && seen++ > 0) {
        out.copyTo(t.start(first - 1)).text(" ").skipTo(t.end(assignment.value().last()));
        continue;
      }
      if (version.mustQualify(assignment)) {
        t.executable.requireOutside(first);
        out.copyTo(t.start(first)).word(version.qualifier());
      }
      if (ours) {
        out.replace(assignment.value(), raised);
      }
    }
    if (ofVersion.isEmpty()) {
      out.copyTo(t.executable.after(set.last())).text(", " + version.target() + " = " + raised);
    }
  }

  private void requireReplaceable(Assignment assignment) {
    int column = assignment.column().from();
    boolean repeatedInRow = assignment.inRow() && !ofVersion.isEmpty();
    if (assignment.value().isEmpty() || repeatedInRow) {
      throw t.refuse(
          column,
          "A row assignment sets the version in a way that cannot be replaced",
          "Take the version out of the list: it is raised for you");
    }
    t.executable.requireOutside(new Span(column, assignment.value().to()));
  }

  private void requireNoRead(Assignment assignment, String seen, String fix) {
    Span value = assignment.value();
    for (int i = value.from(); i < value.to(); ) {
      int end = t.nameEnd(i);
      if (version.isNamedBy(new Span(i, end)) && !t.is(end, '(')) {
        throw t.refuse(i, seen, fix);
      }
      i = Math.max(end, i + 1);
    }
  }
}
