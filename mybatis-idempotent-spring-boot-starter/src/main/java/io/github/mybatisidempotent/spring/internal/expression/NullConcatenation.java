package io.github.mybatisidempotent.spring.internal.expression;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.Ternary;

/** Finds a null that {@code +} would turn into the text "null". SpEL has no hook for that. */
final class NullConcatenation {
  private NullConcatenation() {}

  static boolean mayOccurIn(SpelNode node) {
    return node instanceof OpPlus || children(node).anyMatch(NullConcatenation::mayOccurIn);
  }

  /** Evaluates the operands on the branches that the expression takes. */
  static boolean occurIn(SpelNode node, ExpressionState state) {
    if (!mayOccurIn(node) || node instanceof Selection || node instanceof Projection) {
      return false;
    }
    if (node instanceof Ternary) {
      boolean first = Boolean.TRUE.equals(node.getChild(0).getValue(state));
      return occurIn(node.getChild(first ? 1 : 2), state);
    }
    if (node instanceof Elvis) {
      Object first = node.getChild(0).getValue(state);
      return occurIn(node.getChild(first == null || first.equals("") ? 1 : 0), state);
    }
    return children(node)
        .anyMatch(
            child ->
                occurIn(child, state)
                    || (node instanceof OpPlus
                        && !(child instanceof OpPlus)
                        && child.getValue(state) == null));
  }

  private static Stream<SpelNode> children(SpelNode node) {
    return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild);
  }
}
