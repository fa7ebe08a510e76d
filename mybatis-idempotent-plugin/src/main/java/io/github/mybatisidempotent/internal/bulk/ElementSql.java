package io.github.mybatisidempotent.internal.bulk;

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

  private record Retyped(List<ParameterMapping> from, Class<?> type, List<ParameterMapping> to) {}

  final MappedStatement original;

  private final Configuration configuration;
  private final EachRule rule;
  private final Map<Placeholder, ParameterMapping> samples = new ConcurrentHashMap<>();

  /** Static SQL gives the same list of mappings each time. */
  private volatile @Nullable Retyped latest;

  ElementSql(MappedStatement original, EachRule rule) {
    this.original = original;
    this.configuration = original.getConfiguration();
    this.rule = rule;
  }

  @Override
  public BoundSql getBoundSql(@Nullable Object parameter) {
    BoundSql bound = original.getBoundSql(parameter);
    if (!(parameter instanceof ElementArguments arguments)) {
      return bound;
    }
    List<ParameterMapping> own = bound.getParameterMappings();
    Retyped known = latest;
    if (known == null || known.from != own || known.type != arguments.element.getClass()) {
      List<ParameterMapping> mappings = new ArrayList<>(own.size());
      for (ParameterMapping mapping : own) {
        mappings.add(retype(mapping, bound, arguments));
      }
      known = new Retyped(own, arguments.element.getClass(), mappings);
      // Dynamic SQL never repeats its list, whose mappings may hold the caller's values.
      if (MyBatisInternals.additionalParameters(bound).isEmpty()) {
        latest = known;
      }
    }
    // A plugin may add to the list that it is given.
    return BoundValues.rebind(configuration, bound, bound.getSql(), new ArrayList<>(known.to));
  }

  private ParameterMapping retype(
      ParameterMapping mapping, BoundSql bound, ElementArguments arguments) {
    String property = mapping.getProperty();
    if (bound.hasAdditionalParameter(property)
        || property.indexOf('[') >= 0
        || !isUntyped(mapping)
        || isOfLoop(mapping, bound, arguments)) {
      return mapping;
    }
    int dot = property.indexOf('.');
    String head = dot < 0 ? property : property.substring(0, dot);
    boolean namesElement = rule.elementNames.contains(head);
    if (!namesElement && arguments.containsKey(head)) {
      return mapping;
    }
    Class<?> owner =
        arguments.element instanceof Enum<?> constant
            ? constant.getDeclaringClass()
            : arguments.element.getClass();
    ParameterMapping sample =
        namesElement && dot < 0
            ? sample(Object.class, property, mapping.getJdbcType())
            : sample(
                owner,
                namesElement ? property.substring(dot + 1) : property,
                mapping.getJdbcType());
    // MyBatis 3.6 picks the handler as it binds, by the declared type at the end of the path.
    boolean qualify =
        sample.getTypeHandler() == null && !namesElement && arguments.hasProperty(head);
    String path = qualify ? rule.elementNames.get(0) + "." + property : property;
    return new ParameterMapping.Builder(configuration, path, sample.getTypeHandler())
        .javaType(sample.getJavaType())
        .jdbcType(mapping.getJdbcType())
        .numericScale(mapping.getNumericScale())
        .jdbcTypeName(mapping.getJdbcTypeName())
        .build();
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
