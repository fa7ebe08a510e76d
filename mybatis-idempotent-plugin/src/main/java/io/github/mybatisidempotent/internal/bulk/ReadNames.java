package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.ibatis.builder.StaticSqlSource;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.reflection.property.PropertyNamer;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.apache.ibatis.scripting.xmltags.DynamicSqlSource;

/** The names in the property paths that a statement reads, in any of its branches. Thread-safe. */
final class ReadNames {
  private static final Pattern PLACEHOLDER = Pattern.compile("[#$]\\{([^}]*)}");

  /** A name, and what shows that its value is only passed through or tested for null. */
  private static final Pattern NAME =
      Pattern.compile(
          "(\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*)\\s*(\\.|[!=]=\\s*null\\b)?");

  private static final Pattern GETTER = Pattern.compile("^(get|is)(?=\\p{Lu})");

  private static final int MAX_TYPES = 256;

  private final Map<Class<?>, Boolean> computing = new ConcurrentHashMap<>();
  private final Set<String> all = new HashSet<>();
  private final Set<String> whole = new HashSet<>();

  /** As for a provider, whose SQL may read anything. */
  private boolean unknown;

  /** {@code paths} are those of the method's annotations. */
  ReadNames(MappedStatement statement, List<String> paths) {
    paths.forEach(this::addExpression);
    add(statement.getSqlSource());
    MappedStatement selectKey = KeyProperties.selectKey(statement);
    if (selectKey != null) {
      add(selectKey.getSqlSource());
    }
  }

  boolean has(String name) {
    return all.contains(name);
  }

  /** Whether a type handler, a loop or an index may read anything that the named value holds. */
  boolean takesWhole(String name) {
    return whole.contains(name);
  }

  /** Whether one of the names is of a method with no field behind it, which may read anything. */
  boolean isComputedBy(Class<?> type, Set<String> fields) {
    Boolean known = computing.get(type);
    if (known == null) {
      known = computes(type, fields);
      if (computing.size() < MAX_TYPES) {
        computing.put(type, known);
      }
    }
    return known;
  }

  private boolean computes(Class<?> type, Set<String> fields) {
    return unknown
        || whole.contains("_parameter")
        || Stream.<Class<?>>iterate(
                type, each -> each != null && each != Object.class, Class::getSuperclass)
            .flatMap(each -> Stream.of(each.getDeclaredMethods(), each.getMethods()))
            .flatMap(Stream::of)
            .filter(method -> method.getDeclaringClass() != Object.class)
            .map(Method::getName)
            .flatMap(name -> Stream.of(name, propertyOf(name)))
            .anyMatch(name -> has(name) && !fields.contains(name));
  }

  private static String propertyOf(String method) {
    return GETTER.matcher(method).find() ? PropertyNamer.methodToProperty(method) : method;
  }

  private void add(SqlSource source) {
    if (source instanceof RawSqlSource || source instanceof StaticSqlSource) {
      source.getBoundSql(null).getParameterMappings().forEach(m -> addExpression(m.getProperty()));
    } else if (source instanceof DynamicSqlSource) {
      MyBatisInternals.texts(source).forEach(this::addText);
    } else {
      unknown = true;
    }
  }

  /** Text with no placeholder may be a tag's expression. */
  private void addText(String text) {
    List<String> inside = PLACEHOLDER.matcher(text).results().map(m -> m.group(1)).toList();
    (inside.isEmpty() ? List.of(text) : inside).forEach(this::addExpression);
  }

  private void addExpression(String expression) {
    for (Matcher name = NAME.matcher(expression); name.find(); ) {
      all.add(name.group(1));
      if (name.group(2) == null) {
        whole.add(name.group(1));
      }
    }
  }
}
