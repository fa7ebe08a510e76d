package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.apache.ibatis.scripting.xmltags.DynamicContext;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.TypeHandler;
import org.apache.ibatis.type.UnknownTypeHandler;
import org.jspecify.annotations.Nullable;

/**
 * A statement's SQL for one element. MyBatis chose its type handlers with a collection in mind;
 * this gives each placeholder the handler that it would have in a method for one element.
 * Thread-safe.
 */
final class ElementSql implements SqlSource {
  private static final int MAX_CACHED = 2048;

  private record Placeholder(Class<?> owner, String property, @Nullable JdbcType jdbcType) {}

  private record Retyped(
      List<ParameterMapping> from, Class<?> type, boolean own, List<ParameterMapping> to) {}

  final MappedStatement original;

  private final Configuration configuration;
  private final EachRule rule;
  private final BareElement bare;
  private final Map<Placeholder, ParameterMapping> samples = new ConcurrentHashMap<>();

  /** Static SQL gives the same list of mappings each time. */
  private volatile @Nullable Retyped latest;

  ElementSql(MappedStatement original, EachRule rule) {
    this.original = original;
    this.configuration = original.getConfiguration();
    this.rule = rule;
    bare = new BareElement(original);
  }

  @Override
  public BoundSql getBoundSql(@Nullable Object parameter) {
    ElementArguments arguments = rule.argumentsOf(parameter);
    if (arguments == null) {
      return original.getBoundSql(parameter);
    }
    BoundSql bound =
        rule.passesBare(arguments.element) && !arguments.hasProperty(rule.name())
            ? bare.render(arguments.element, arguments)
            : original.getBoundSql(arguments);
    requireClearNames(bound, arguments);
    List<ParameterMapping> mappings = bound.getParameterMappings();
    Class<?> type = arguments.element.getClass();
    boolean own = parameter == arguments;
    Retyped known = latest;
    if (known == null || known.from != mappings || known.type != type || known.own != own) {
      known =
          new Retyped(
              mappings,
              type,
              own,
              mappings.stream().map(each -> retype(each, bound, arguments, own)).toList());
      // Dynamic SQL never repeats its list, whose mappings may hold the caller's values.
      if (MyBatisInternals.additionalParameters(bound).isEmpty()) {
        latest = known;
      }
    }
    // A plugin may add to the list that it is given.
    BoundSql result =
        new BoundSql(configuration, bound.getSql(), new ArrayList<>(known.to), parameter);
    MyBatisInternals.additionalParameters(result)
        .putAll(MyBatisInternals.additionalParameters(bound));
    if (rule.bare && !own) {
      nameBareElement(result, arguments);
    }
    return result;
  }

  /** For a placeholder that takes the whole element, as one with a JSON type handler does. */
  private void nameBareElement(BoundSql bound, ElementArguments arguments) {
    MyBatisInternals.additionalParameters(bound)
        .replace(DynamicContext.PARAMETER_OBJECT_KEY, arguments.element);
    for (ParameterMapping mapping : bound.getParameterMappings()) {
      String name = mapping.getProperty();
      if (rule.namesElement(name) && !arguments.isValue() && !arguments.hasProperty(name)) {
        MyBatisInternals.additionalParameters(bound).putIfAbsent(name, arguments.element);
      }
    }
  }

  /**
   * In SQL that calls the element's properties by their bare names, a parameter of the same name
   * would take the place of one without a word.
   */
  private void requireClearNames(BoundSql bound, ElementArguments arguments) {
    for (String name : rule.otherNames) {
      if (arguments.hasProperty(name)) {
        List<String> paths =
            bound.getParameterMappings().stream().map(ParameterMapping::getProperty).toList();
        if (!paths.contains(rule.name() + "." + name)
            && paths.stream().anyMatch(path -> isBareProperty(path, bound, arguments))) {
          throw new InvalidGuardException(
              "%s: '%s' is both a parameter and a property of the elements, so it could mean either. Rename the parameter, or put '%s.' before every property of the element."
                  .formatted(rule.method, name, rule.name()));
        }
      }
    }
  }

  private static boolean isBareProperty(String path, BoundSql bound, ElementArguments arguments) {
    String head = path.split("[.\\[]", 2)[0];
    return !bound.hasAdditionalParameter(head)
        && !arguments.containsKey(head)
        && arguments.hasProperty(head);
  }

  /**
   * Gives a placeholder the path and the handler that it would have for one element.
   *
   * @param own whether it is bound from the arguments, and not from a bare element or a plugin's
   *     copy
   */
  private ParameterMapping retype(
      ParameterMapping mapping, BoundSql bound, ElementArguments arguments, boolean own) {
    String property = mapping.getProperty();
    if (bound.hasAdditionalParameter(property) || isOfLoop(mapping, bound, arguments)) {
      return mapping;
    }
    String[] steps = property.split("\\.", 2);
    String head = steps[0];
    boolean namesElement =
        rule.bare
            ? rule.namesElement(head)
                && (!arguments.hasProperty(head) || (steps.length == 2 && head.equals(rule.name())))
            : rule.elementNames.contains(head);
    if (!rule.bare && !namesElement && arguments.containsKey(head.split("\\[", 2)[0])) {
      return mapping;
    }
    String inElement = namesElement && steps.length == 2 ? steps[1] : property;
    ParameterMapping typed = mapping;
    if (property.indexOf('[') < 0 && isUntyped(mapping)) {
      Class<?> owner =
          arguments.element instanceof Enum<?> constant
              ? constant.getDeclaringClass()
              : arguments.element.getClass();
      boolean whole = namesElement && steps.length == 1;
      typed = sample(whole ? Object.class : owner, inElement, mapping.getJdbcType());
    }
    // MyBatis 3.6 picks the handler as it binds, by the declared type at the end of the path.
    boolean qualify =
        !namesElement
            && (!own || typed.getTypeHandler() == null)
            && isBareProperty(property, bound, arguments);
    String path = rule.bare && !own ? inElement : qualify ? rule.name() + "." + property : property;
    if (typed == mapping && path.equals(property)) {
      return mapping;
    }
    TypeHandler<?> handler =
        goesByValue(mapping, typed)
            ? new UnknownTypeHandler(configuration)
            : typed.getTypeHandler();
    return new ParameterMapping.Builder(configuration, path, handler)
        .javaType(typed.getJavaType())
        .jdbcType(mapping.getJdbcType())
        .numericScale(mapping.getNumericScale())
        .jdbcTypeName(mapping.getJdbcTypeName())
        .build();
  }

  /** In dynamic SQL, MyBatis 3.6 binds a property of a type such as Object by its value's class. */
  private boolean goesByValue(ParameterMapping mapping, ParameterMapping typed) {
    Object kept = MyBatisInternals.valueOr(mapping, () -> null);
    return kept != null
        && typed.getTypeHandler() == null
        && !MyBatisInternals.hasTypeHandler(configuration, typed.getJavaType())
        && MyBatisInternals.hasTypeHandler(configuration, kept.getClass());
  }

  /**
   * If a handler is registered for the collection's type, MyBatis gives it to every placeholder.
   */
  private boolean isUntyped(ParameterMapping mapping) {
    TypeHandler<?> handler = mapping.getTypeHandler();
    return handler == null
        || handler instanceof UnknownTypeHandler
        || handler == sample(rule.collectionType, "_", mapping.getJdbcType()).getTypeHandler();
  }

  /** MyBatis 3.6 keeps a loop's value in the mapping, under a name that means nothing outside. */
  private boolean isOfLoop(ParameterMapping mapping, BoundSql bound, ElementArguments arguments) {
    Object kept = MyBatisInternals.valueOr(mapping, () -> this);
    if (kept == this) {
      return false;
    }
    String property = mapping.getProperty();
    boolean known =
        !BoundValues.isOfLoopElement(configuration, bound, property)
            || configuration.newMetaObject(arguments.element).hasGetter(property);
    return !known
        || !Objects.equals(kept, configuration.newMetaObject(arguments).getValue(property));
  }

  /** Asks MyBatis itself, whose type handler registry differs between versions. */
  private ParameterMapping sample(Class<?> owner, String property, @Nullable JdbcType jdbcType) {
    Placeholder placeholder = new Placeholder(owner, property, jdbcType);
    ParameterMapping sample = samples.get(placeholder);
    if (sample == null) {
      String sql = "#{" + property + (jdbcType == null ? "" : ",jdbcType=" + jdbcType) + "}";
      sample =
          new RawSqlSource(configuration, sql, owner)
              .getBoundSql(null)
              .getParameterMappings()
              .get(0);
      if (samples.size() < MAX_CACHED) {
        samples.put(placeholder, sample);
      }
    }
    return sample;
  }
}
