package io.github.mybatisidempotent.spring.internal.expression;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.TypeLocator;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Finds the mistakes in an expression that show without a call. SpEL reads a typo as null. */
final class ExpressionCheck {
  private final String subject;
  private final Method method;
  private final BeanFactory beans;
  private final TypeLocator types;
  private final String @Nullable [] names;
  private final Map<String, Integer> used = new HashMap<>();

  ExpressionCheck(String subject, Method method, BeanFactory beans, TypeLocator types) {
    this.subject = subject;
    this.method = method;
    this.beans = beans;
    this.types = types;
    this.names = new DefaultParameterNameDiscoverer().getParameterNames(method);
  }

  /** Checks the expression, and returns the parameter that each of its variables stands for. */
  Map<String, Integer> variablesOf(SpelNode root, BiConsumer<String, Class<?>> typeCheck) {
    Class<?> type = visit(root, false);
    if (isExact(type)) {
      typeCheck.accept(subject, ClassUtils.resolvePrimitiveIfNecessary(type));
    }
    return Map.copyOf(used);
  }

  /**
   * Returns the node's type, or Object if only a call can tell.
   *
   * @param inElement whether a bare name is a property of a collection's element
   */
  private Class<?> visit(SpelNode node, boolean inElement) {
    String text = node.toStringAST();
    if (node instanceof VariableReference) {
      return inElement && text.equals("#this") ? Object.class : variable(text.substring(1));
    }
    if (node instanceof CompoundExpression) {
      return path(node, inElement);
    }
    if (node instanceof PropertyOrFieldReference && !inElement) {
      throw mistake(
          "has the bare name "
              + text
              + ". Write #"
              + text
              + " for a parameter, or '"
              + text
              + "' for text.");
    }
    if (node instanceof FunctionReference || (node instanceof MethodReference && !inElement)) {
      throw mistake(
          "calls " + text + " on nothing. Call it on a #parameter, a @bean or a T(type).");
    }
    if (node instanceof Assign) {
      throw mistake("assigns a value. Use == to compare.");
    }
    if (node instanceof BeanReference && !beans.containsBean(text.substring(1).replace("'", ""))) {
      throw mistake("names " + text + ", and there is no such bean. Correct the name.");
    }
    if (node instanceof TypeReference) {
      checkType(node.getChild(0).toStringAST());
    }
    // A map's keys are bare names too.
    visitChildren(node, inElement || node instanceof InlineMap);
    return node instanceof InlineList ? ArrayList.class : Object.class;
  }

  private void visitChildren(SpelNode node, boolean inElement) {
    for (int i = 0; i < node.getChildCount(); i++) {
      visit(node.getChild(i), inElement);
    }
  }

  private Class<?> path(SpelNode path, boolean inElement) {
    Class<?> type = visit(path.getChild(0), inElement);
    for (int i = 1; i < path.getChildCount(); i++) {
      SpelNode step = path.getChild(i);
      if (step instanceof PropertyOrFieldReference property) {
        type = isExact(type) && !type.isArray() ? property(type, property.getName()) : Object.class;
      } else {
        // Selections, projections and indexes give bare names a meaning.
        visitChildren(step, inElement || !(step instanceof MethodReference));
        type = Object.class;
      }
    }
    return type;
  }

  private Class<?> variable(String name) {
    int index = names == null ? -1 : Arrays.asList(names).indexOf(name);
    if (index < 0 && name.matches("[pa]\\d{1,3}")) {
      index = Integer.parseInt(name.substring(1));
    }
    if (index < 0 && names == null) {
      throw mistake(
          "names #"
              + name
              + ", but the class has no parameter names. Compile with -parameters, or write #p0 for the first parameter.");
    }
    if (index < 0 || index >= method.getParameterCount()) {
      throw mistake(
          "names #"
              + name
              + ", which is no parameter. Use one of "
              + (names == null
                  ? "its " + method.getParameterCount() + ", from #p0"
                  : Arrays.toString(names))
              + ".");
    }
    used.put(name, index);
    return method.getParameterTypes()[index];
  }

  private Class<?> property(Class<?> type, String name) {
    String suffix = StringUtils.capitalize(name);
    for (String getter : List.of("get" + suffix, "is" + suffix, "get" + name, name)) {
      Method found = ClassUtils.getMethodIfAvailable(type, getter, new Class<?>[0]);
      if (found != null) {
        return found.getReturnType();
      }
    }
    Field field = ReflectionUtils.findField(type, name);
    if (field == null || !Modifier.isPublic(field.getModifiers())) {
      throw mistake(
          "reads "
              + name
              + ", which is no public property of "
              + type.getTypeName()
              + ". Correct the name, or write ['"
              + name
              + "'] for a map.");
    }
    return field.getType();
  }

  private void checkType(String name) {
    try {
      if (ClassUtils.resolvePrimitiveClassName(name) == null) {
        types.findType(name);
      }
    } catch (EvaluationException e) {
      throw mistake("names the type " + name + ", which is not found. Give its full name.");
    }
  }

  /**
   * Whether the declared type says what a value can do. Primitives and arrays count as abstract.
   */
  private static boolean isExact(Class<?> type) {
    return type.isPrimitive()
        || type.isArray()
        || (type != Object.class
            && type != Class.class
            && !Modifier.isAbstract(type.getModifiers()));
  }

  private InvalidGuardException mistake(String problem) {
    return new InvalidGuardException(subject + " " + problem);
  }
}
