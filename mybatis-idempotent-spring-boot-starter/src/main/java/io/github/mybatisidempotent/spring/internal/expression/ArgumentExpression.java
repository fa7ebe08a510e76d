package io.github.mybatisidempotent.spring.internal.expression;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.ParseException;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeConverter;
import org.springframework.expression.spel.support.StandardTypeLocator;

/** A SpEL expression over a method's arguments. */
public final class ArgumentExpression {
  private final String subject;
  private final SpelExpression expression;
  private final Map<String, Integer> variables;
  private final boolean joins;
  private final BeanFactoryResolver beanResolver;
  private final TypeConverter converter = new StableText();

  /** Holds what all calls share, such as the caches of the accessors. */
  private final StandardEvaluationContext shared = new StandardEvaluationContext();

  /**
   * Parses and checks the expression.
   *
   * @param role what the value is, such as "Shop.pay: the key"
   * @param declared the method whose parameter names the expression uses
   */
  public ArgumentExpression(String role, String text, Method declared, BeanFactory beans) {
    this(role, text, declared, beans, KeyText::checkType);
  }

  /** For a {@link #value}. The check is given the subject and the type, if that is known. */
  public ArgumentExpression(
      String role,
      String text,
      Method declared,
      BeanFactory beans,
      BiConsumer<String, Class<?>> typeCheck) {
    subject = role + " \"" + text + "\"";
    try {
      expression = new SpelExpressionParser().parseRaw(text);
    } catch (ParseException | IllegalArgumentException | IllegalStateException e) {
      throw new InvalidGuardException(
          subject + " is not SpEL (" + e.getMessage() + "). Write it as in \"#order.id\".", e);
    }
    beanResolver = new BeanFactoryResolver(beans);
    shared.setTypeLocator(new StandardTypeLocator(declared.getDeclaringClass().getClassLoader()));
    ExpressionCheck check = new ExpressionCheck(subject, declared, beans, shared.getTypeLocator());
    variables = check.variablesOf(expression.getAST(), typeCheck);
    joins = NullConcatenation.mayOccurIn(expression.getAST());
    // These lists are made at their first use, which must not be on several threads.
    shared.getPropertyAccessors();
    shared.getMethodResolvers();
    shared.getConstructorResolvers();
  }

  /** The value as one part of a key. */
  public String part(@Nullable Object[] arguments) {
    return KeyText.part(subject, value(arguments));
  }

  /** The value, which has to be text or null. */
  public @Nullable String text(@Nullable Object[] arguments) {
    Object value = value(arguments);
    if (value != null && !(value instanceof CharSequence)) {
      throw new InvalidGuardException(
          subject + " is a " + value.getClass().getTypeName() + ". Name a value that is text.");
    }
    return value == null ? null : value.toString();
  }

  /** The value as it is. */
  public @Nullable Object value(@Nullable Object[] arguments) {
    StandardEvaluationContext context = new StandardEvaluationContext();
    context.setPropertyAccessors(shared.getPropertyAccessors());
    context.setMethodResolvers(shared.getMethodResolvers());
    context.setConstructorResolvers(shared.getConstructorResolvers());
    context.setTypeLocator(shared.getTypeLocator());
    context.setBeanResolver(beanResolver);
    context.setTypeConverter(converter);
    variables.forEach((name, index) -> context.setVariable(name, arguments[index]));
    try {
      if (joins && NullConcatenation.occurIn(expression.getAST(), new ExpressionState(context))) {
        throw new InvalidGuardException(
            subject + " joins a value that is null. Pass a value that names one thing.");
      }
      return expression.getValue(context);
    } catch (EvaluationException e) {
      throw new InvalidGuardException(
          subject
              + " cannot be evaluated for this call. See the cause, and look for a null on its path.",
          e);
    }
  }

  /** Without this, {@code 'order-' + #x} would take an identity hash as part of a key. */
  private final class StableText implements TypeConverter {
    private final TypeConverter standard = new StandardTypeConverter();

    @Override
    public boolean canConvert(@Nullable TypeDescriptor from, TypeDescriptor to) {
      return to.getType() == String.class || standard.canConvert(from, to);
    }

    @Override
    public @Nullable Object convertValue(
        @Nullable Object value, @Nullable TypeDescriptor from, TypeDescriptor to) {
      return to.getType() == String.class && !(value instanceof String)
          ? KeyText.of(subject + " uses a value that", value)
          : standard.convertValue(value, from, to);
    }
  }
}
