package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import java.lang.annotation.Annotation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * The entities of MyBatis-Plus, MyBatis-Flex and tk.mybatis, as those libraries describe them.
 * Thread-safe.
 */
final class Entities {

  private static final String PLUS = "com.baomidou.mybatisplus.core.";
  private static final String FLEX = "com.mybatisflex.core.";
  private static final String TK = "tk.mybatis.mapper.";

  /** A library's generic interface, and the class that a mapper gives it. */
  private record Use(Class<?> base, Class<?> entity) {}

  private final Map<Class<?>, Entity> byType = new ConcurrentHashMap<>();
  private final Map<String, Entity> byGeneratedStatement = new ConcurrentHashMap<>();
  private final Set<Class<?>> described = ConcurrentHashMap.newKeySet();

  /** Adds the mapper's entity, if it has one and its library has read it by now. */
  void add(Class<?> mapper, Configuration configuration) {
    Use use = described.contains(mapper) ? null : use(mapper, Map.of());
    Entity entity = use == null ? null : describe(use, configuration);
    if (use != null && entity != null) {
      described.add(mapper);
      byType.put(use.entity, entity);
      MapperMethodInfo.typesNearestFirst(mapper).stream()
          .filter(Entities::isLibrarys)
          .flatMap(type -> Stream.of(type.getDeclaredMethods()))
          .forEach(
              method ->
                  byGeneratedStatement.put(mapper.getName() + "." + method.getName(), entity));
    }
  }

  Collection<Entity> all() {
    return byType.values();
  }

  /** Also finds that of a subclass, such as a proxy. */
  @Nullable Entity of(@Nullable Class<?> type) {
    return type == null
        ? null
        : byType.containsKey(type) ? byType.get(type) : of(type.getSuperclass());
  }

  /** Null unless a library writes the statement's SQL. */
  @Nullable Entity behind(MappedStatement statement) {
    return byGeneratedStatement.get(statement.getId());
  }

  private static boolean isLibrarys(Class<?> type) {
    return Stream.of(PLUS, FLEX, TK).anyMatch(type.getName()::startsWith);
  }

  private static @Nullable Use use(Class<?> type, Map<Type, Type> arguments) {
    TypeVariable<?>[] variables = type.getTypeParameters();
    if (isLibrarys(type) && variables.length > 0) {
      return arguments.get(variables[0]) instanceof Class<?> entity ? new Use(type, entity) : null;
    }
    for (Type parent : type.getGenericInterfaces()) {
      Class<?> raw = MapperMethodInfo.erase(parent);
      Map<Type, Type> given = new HashMap<>();
      for (int i = 0;
          parent instanceof ParameterizedType generic && i < raw.getTypeParameters().length;
          i++) {
        Type argument = generic.getActualTypeArguments()[i];
        given.put(raw.getTypeParameters()[i], arguments.getOrDefault(argument, argument));
      }
      Use use = use(raw, given);
      if (use != null) {
        return use;
      }
    }
    return null;
  }

  private static @Nullable Entity describe(Use use, Configuration configuration) {
    String library = use.base.getName();
    Object found =
        library.startsWith(PLUS)
            ? ask(use, PLUS + "metadata.TableInfoHelper", "getTableInfo")
            : library.startsWith(FLEX)
                ? ask(use, FLEX + "table.TableInfoFactory", "ofEntityClass")
                : ask(use, TK + "mapperhelper.EntityHelper", "getEntityTable");
    if (found == null) {
      return null;
    }
    MetaObject info = configuration.newMetaObject(found);
    Map<String, String> properties = new HashMap<>();
    if (library.startsWith(FLEX)) {
      ((Map<?, ?>) info.getValue("propertyColumnMapping"))
          .forEach(
              (property, column) ->
                  properties.put(ColumnNames.bare(column.toString()), property.toString()));
      return entity(
          use,
          info.getValue("tableNameWithSchema"),
          properties,
          (String) info.getValue("versionColumn"),
          false);
    }
    boolean plus = library.startsWith(PLUS);
    String version = null;
    for (Object each : (Collection<?>) info.getValue(plus ? "fieldList" : "entityClassColumns")) {
      MetaObject field = configuration.newMetaObject(each);
      String column = (String) field.getValue("column");
      properties.put(ColumnNames.bare(column), (String) field.getValue("property"));
      version =
          (plus
                  ? (Boolean) field.getValue("version")
                  : hasTkVersion(use, field.getValue("entityField")))
              ? column
              : version;
    }
    if (!plus) {
      String schema = Objects.toString(info.getValue("prefix"), "");
      return entity(
          use,
          (schema.isEmpty() ? "" : schema + ".") + info.getValue("name"),
          properties,
          version,
          false);
    }
    if (info.getValue("keyColumn") instanceof String key) {
      properties.put(ColumnNames.bare(key), (String) info.getValue("keyProperty"));
    }
    return entity(
        use,
        info.getValue("tableName"),
        properties,
        version,
        (Boolean) info.getValue("withLogicDelete") && (Boolean) info.getValue("withUpdateFill"));
  }

  private static @Nullable Entity entity(
      Use use,
      Object table,
      Map<String, String> properties,
      @Nullable String version,
      boolean fillsDeletes) {
    try {
      return new Entity(
          use.entity,
          TableName.parse(table.toString()),
          properties,
          version == null || version.isBlank() ? null : version,
          fillsDeletes);
    } catch (UnsafeSqlException notATable) {
      // Some entities stand for a subquery.
      if (version == null) {
        return null;
      }
      throw new InvalidGuardException(
          use.entity.getName()
              + " has a version, and its table cannot be read: "
              + notATable.getMessage(),
          notATable);
    }
  }

  private static boolean hasTkVersion(Use use, Object field) {
    try {
      Class<? extends Annotation> version =
          load(use, TK + "annotation.Version").asSubclass(Annotation.class);
      return (Boolean)
          field.getClass().getMethod("isAnnotationPresent", Class.class).invoke(field, version);
    } catch (ReflectiveOperationException e) {
      throw unsupported(use, e);
    }
  }

  private static @Nullable Object ask(Use use, String type, String method) {
    try {
      return load(use, type).getMethod(method, Class.class).invoke(null, use.entity);
    } catch (InvocationTargetException notReadYet) {
      return null;
    } catch (ReflectiveOperationException e) {
      throw unsupported(use, e);
    }
  }

  private static Class<?> load(Use use, String type) throws ClassNotFoundException {
    return Class.forName(type, true, use.base.getClassLoader());
  }

  private static InvalidGuardException unsupported(Use use, Exception cause) {
    return new InvalidGuardException(
        "This release of the library of "
            + use.base.getName()
            + " does not tell an entity's table. Use a supported one.",
        cause);
  }
}
