package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdbc.ParameterTypes;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.Fragment;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import org.apache.ibatis.executor.statement.RoutingStatementHandler;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.scripting.defaults.DefaultParameterHandler;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.TypeHandler;
import org.apache.ibatis.type.UnknownTypeHandler;
import org.jspecify.annotations.Nullable;

/** A statement as it would reach the driver, after every plugin and type handler. */
final class FinalSql {
  final String text;
  final List<JdbcCall> settings;

  /** What MyBatis rendered, with any changes that plugins made to it. */
  final BoundSql bound;

  private final StatementHandler handler;
  private final Configuration configuration;
  private final Connection connection;

  /** Set for an element of a list. */
  ParameterTypes.@Nullable Latest types;

  /** Null while the statement is a plain one that nothing has been derived from. */
  private @Nullable List<Setter> setters;

  /**
   * Takes a statement from its handler.
   *
   * @param recorded null if it {@link #isPlain}
   */
  FinalSql(
      StatementHandler handler,
      @Nullable Recorder recorded,
      Configuration configuration,
      Connection connection) {
    this.handler = handler;
    this.configuration = configuration;
    this.connection = connection;
    bound = handler.getBoundSql();
    text = recorded == null ? bound.getSql() : recorded.sql();
    settings = recorded == null ? List.of() : recorded.settings();
    setters = recorded == null ? null : recorded.setters();
  }

  /** With no other plugin: whether the arguments reach the driver as they are, every time. */
  static boolean isPlain(StatementHandler handler, Configuration configuration) {
    if (handler.getClass() != RoutingStatementHandler.class
        || handler.getParameterHandler().getClass() != DefaultParameterHandler.class) {
      return false;
    }
    BoundSql bound = handler.getBoundSql();
    List<ParameterMapping> mappings = bound.getParameterMappings();
    for (int i = 0; i < mappings.size(); i++) {
      Object value = BoundValues.read(configuration, bound, i);
      if (ownHandler(mappings.get(i)) != null
          || !isSimple(value)
          || mayFindOwnHandler(mappings.get(i), value, configuration)) {
        return false;
      }
    }
    return true;
  }

  /** Null for a type handler that comes with MyBatis. */
  static @Nullable Class<?> ownHandler(ParameterMapping mapping) {
    return ownHandler(mapping.getTypeHandler());
  }

  private static @Nullable Class<?> ownHandler(@Nullable TypeHandler<?> handler) {
    return handler == null || handler.getClass().getPackage() == TypeHandler.class.getPackage()
        ? null
        : handler.getClass();
  }

  /**
   * With no declared type, MyBatis picks the handler by the value and its JDBC type as it binds.
   */
  private static boolean mayFindOwnHandler(
      ParameterMapping mapping, @Nullable Object value, Configuration configuration) {
    TypeHandler<?> declared = mapping.getTypeHandler();
    return value != null
        && (declared == null || declared instanceof UnknownTypeHandler)
        && (mapping.getJdbcType() != null
            || ownHandler(MyBatisInternals.typeHandler(configuration, value.getClass())) != null);
  }

  static boolean isSimple(@Nullable Object value) {
    return value == null
        || value instanceof String
        || value instanceof Number
        || value instanceof Boolean
        || value instanceof Temporal
        || value instanceof Date
        || value instanceof Enum
        || value instanceof byte[];
  }

  /** Throws unless there is a value for each placeholder that our lexer sees. */
  void requireCount(int placeholders) {
    if (setters == null || setters.size() != placeholders) {
      BoundValues.requireCount(bound, placeholders, "Its SQL");
    }
  }

  /** What the driver gets. */
  @Nullable Object value(int placeholder) {
    return setters == null ? argument(placeholder) : setters.get(placeholder).value;
  }

  /** What the type handler was given, as far as that shows. */
  @Nullable Object argument(int placeholder) {
    return mapping(placeholder) == null
        ? value(placeholder)
        : BoundValues.read(configuration, bound, placeholder);
  }

  /** Null if a plugin has added placeholders that MyBatis does not know. */
  @Nullable ParameterMapping mapping(int placeholder) {
    List<ParameterMapping> mappings = bound.getParameterMappings();
    return setters == null || setters.size() == mappings.size() ? mappings.get(placeholder) : null;
  }

  /** The arguments behind some fragments. */
  List<Object> arguments(List<Fragment> fragments) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Fragment fragment : fragments) {
      for (int i = 0; i < fragment.placeholders(); i++) {
        values.add(argument(fragment.first() + i));
      }
    }
    return Collections.unmodifiableList(values);
  }

  List<Setter> setters() throws SQLException {
    if (setters == null) {
      setters = Recorder.setters(connection, text, types, this::bind);
    }
    return setters;
  }

  /** Binds all the values, in their order. */
  void bind(PreparedStatement target) throws SQLException {
    if (setters == null) {
      handler.getParameterHandler().setParameters(target);
      return;
    }
    for (int i = 0; i < setters.size(); i++) {
      setters.get(i).bind(target, i + 1);
    }
  }
}
