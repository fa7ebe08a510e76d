package io.github.mybatisidempotent.internal.mapper;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.reflection.Reflector;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** Finds a property path in the parameter of a call. Thread-safe. */
public final class PropertyPath {
  /** A property of one object. With no property, the object is the value, and cannot be changed. */
  public record Slot(Object holder, @Nullable Property property) {
    public @Nullable Object get() {
      return property == null ? holder : property.get(holder);
    }
  }

  /** Arguments that stand for the parameter that MyBatis would pass. */
  public interface StandIn {
    Object parameter();
  }

  private record Found(Class<?> type, Property property) {}

  public final String text;
  public final List<Step> steps;
  final boolean namesBareArgument;
  private final Configuration configuration;

  /** Whether a plain map stands for the method's arguments, as in a call by statement id. */
  private final boolean namedArguments;

  /** Most paths name a property of the parameter itself, whose class is the same at every call. */
  private volatile @Nullable Found ofParameter;

  PropertyPath(
      String text,
      Configuration configuration,
      boolean namedArguments,
      Predicate<String> namesBareArgument) {
    this.namedArguments = namedArguments;
    this.text = text.strip();
    this.configuration = configuration;
    this.steps = Stream.of(this.text.split("\\.", -1)).map(Step::new).toList();
    this.namesBareArgument = namesBareArgument.test(steps.get(0).name);
  }

  /** A path as a placeholder writes it. */
  public static PropertyPath of(String text, Configuration configuration) {
    return new PropertyPath(text, configuration, false, head -> false);
  }

  /** A property that the map or the bean is known to have. */
  public static Property property(Configuration configuration, Object holder, String name) {
    return holder instanceof Map
        ? new Property.OfMap(name)
        : Property.ofBean(MyBatisInternals.reflector(configuration, holder.getClass()), name);
  }

  /** Whether objects of the class are plain values, whose private fields are not properties. */
  public static boolean isValue(Class<?> type) {
    return type.isPrimitive()
        || type.isArray()
        || type.isEnum()
        || (type.getName().startsWith("java.")
            && type != Object.class
            && !Map.class.isAssignableFrom(type));
  }

  public String lastName() {
    return steps.get(steps.size() - 1).name;
  }

  /** Whether the path leads through a map that has no such entry, which reads as null. */
  public boolean isMissingFromMap(@Nullable Object parameter) {
    Slot slot = locate(parameter);
    if (slot != null) {
      return slot.property() != null
          && slot.holder() instanceof Map<?, ?> map
          && !map.containsKey(lastName());
    }
    int dot = text.lastIndexOf('.');
    return dot > 0
        && new PropertyPath(
                text.substring(0, dot), configuration, namedArguments, head -> namesBareArgument)
            .isMissingFromMap(parameter);
  }

  public @Nullable Object read(@Nullable Object parameter) {
    Slot slot = locate(parameter);
    return slot == null ? null : slot.get();
  }

  /** Returns null if the way there leads through a null. */
  public @Nullable Slot locate(@Nullable Object arguments) {
    Found usual = ofParameter;
    if (usual != null && arguments != null && arguments.getClass() == usual.type) {
      return new Slot(arguments, usual.property);
    }
    Object parameter = arguments instanceof StandIn standIn ? standIn.parameter() : arguments;
    if (parameter == null) {
      return null;
    }
    Step head = steps.get(0);
    Object holder = parameter;
    int first = 0;
    if (!head.isOn(parameter)) {
      if (namesBareArgument && !(parameter instanceof ParamMap)) {
        first = 1;
      } else if (parameter instanceof Map<?, ?> named
          && (namedArguments || named instanceof ParamMap)) {
        holder = argumentWith(head, named);
      }
    }
    for (int i = first; holder != null && i < steps.size(); i++) {
      Step step = steps.get(i);
      Property property = step.on(holder);
      if (property == null) {
        throw missing(
            holder.getClass().getSimpleName() + " has no '" + step.name + "'",
            holder instanceof Collection);
      }
      if (i == steps.size() - 1 && step.index == null) {
        if (usual == null && i == 0 && holder == arguments && !(holder instanceof Map)) {
          ofParameter = new Found(holder.getClass(), property);
        }
        return new Slot(holder, property);
      }
      holder =
          step.index == null
              ? property.get(holder)
              : configuration.newMetaObject(holder).getValue(step.name + step.index);
    }
    return holder == null ? null : new Slot(holder, null);
  }

  /** As {@link #locate}, for a path that it is MyBatis's job to complain about. */
  public @Nullable Slot locateIfThere(@Nullable Object arguments) {
    try {
      return locate(arguments);
    } catch (InvalidGuardException missing) {
      return null;
    }
  }

  private @Nullable Object argumentWith(Step head, Map<?, ?> arguments) {
    Object found = null;
    for (Object argument : arguments.values()) {
      if (argument != null && argument != found && head.isOn(argument)) {
        if (found != null) {
          throw ambiguous();
        }
        found = argument;
      }
    }
    if (found != null) {
      return found;
    }
    if (!(arguments instanceof ParamMap)) {
      return arguments;
    }
    if (arguments.containsValue(null)) {
      return null;
    }
    throw missing(
        "no parameter has that name, and no argument has that property",
        arguments.values().stream()
            .anyMatch(value -> value instanceof Collection || value instanceof Object[]));
  }

  InvalidGuardException missing(String why, boolean collection) {
    return new InvalidGuardException(
        "'"
            + text
            + "' does not exist: "
            + why
            + ". "
            + (collection
                ? "If each element of a collection has its own, write the SQL for one element and mark the parameter @Each."
                : "Correct the annotation, or name a parameter with @Param."));
  }

  InvalidGuardException ambiguous() {
    return new InvalidGuardException(
        "Two arguments have '"
            + text
            + "'. Put the parameter's name before it, as in 'account."
            + text
            + "'.");
  }

  /** One name of the path, with any [index] after it. */
  public final class Step {
    final String name;
    final @Nullable String index;
    private final Property ofMap;
    private final Map<Class<?>, Optional<Property>> ofBeans = new ConcurrentHashMap<>();

    /** Nearly every call brings the same class, and so skips the map. */
    private volatile @Nullable Found first;

    private Step(String text) {
      int bracket = text.indexOf('[');
      name = (bracket < 0 ? text : text.substring(0, bracket)).strip();
      index = bracket < 0 ? null : text.substring(bracket);
      ofMap = new Property.OfMap(name);
    }

    public @Nullable Property ofClass(Class<?> type) {
      Found known = first;
      if (known != null && known.type == type) {
        return known.property;
      }
      Optional<Property> cached = ofBeans.get(type);
      Property property =
          (cached != null ? cached : ofBeans.computeIfAbsent(type, this::reflect)).orElse(null);
      if (known == null && property != null) {
        first = new Found(type, property);
      }
      return property;
    }

    private boolean isOn(Object holder) {
      return holder instanceof Map<?, ?> map ? hasKey(map) : ofClass(holder.getClass()) != null;
    }

    private boolean hasKey(Map<?, ?> map) {
      try {
        return map.containsKey(name);
      } catch (ClassCastException keysAreNotText) {
        return false;
      }
    }

    private @Nullable Property on(Object holder) {
      return holder instanceof Map ? ofMap : ofClass(holder.getClass());
    }

    private Optional<Property> reflect(Class<?> type) {
      if (isValue(type)) {
        return Optional.empty();
      }
      Reflector bean = MyBatisInternals.reflector(configuration, type);
      return bean.hasGetter(name) ? Optional.of(Property.ofBean(bean, name)) : Optional.empty();
    }
  }
}
