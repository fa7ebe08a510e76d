package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import java.security.SecureRandom;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** What all sessions of one configuration share. Thread-safe. */
public final class Guards {
  final Configuration configuration;
  final String dedupTable;
  final SqlCache sqlCache = new SqlCache();
  final TableShapes tableShapes = new TableShapes();
  final ParameterMapping versionMapping;

  private final Map<String, Plan> plans = new ConcurrentHashMap<>();
  private final Set<Class<?>> planned = new HashSet<>();
  private final Set<String> mistakes = new TreeSet<>();
  private final AtomicLong claimIds = new AtomicLong(new SecureRandom().nextLong());

  /**
   * How many mappers there were when all were last found sound; -1 during a check or after a
   * mistake.
   */
  private volatile int soundMappers;

  private volatile Host host = Host.NONE;

  Guards(Configuration configuration, String dedupTable) {
    this.configuration = configuration;
    this.dedupTable = dedupTable;
    this.versionMapping = Call.versionMapping(configuration);
  }

  public static Guards of(Configuration configuration) {
    for (Interceptor interceptor : configuration.getInterceptors()) {
      if (interceptor instanceof ExecutorPlugin plugin) {
        return plugin.guards(configuration);
      }
    }
    throw new InvalidGuardException(
        "This MyBatis configuration has no IdempotentInterceptor. Add one with addInterceptor or <plugin>.");
  }

  /** The name of a method of the type, or of a supertype, that has one of our annotations. */
  public static Optional<String> firstAnnotatedMethod(Class<?> type) {
    return Stream.<Class<?>>iterate(
            type, each -> each != null && each != Object.class, Class::getSuperclass)
        .map(Declaration::firstAnnotatedMethod)
        .flatMap(Optional::stream)
        .findFirst();
  }

  public String dedupTable() {
    return dedupTable;
  }

  /** Whether a mapper method or a {@code DedupKeys} has need of the dedup table. */
  public boolean usesDedupTable() {
    return configuration.hasStatement(KeyCommands.ID, false) || !dedupMethods().isEmpty();
  }

  public Host host() {
    return host;
  }

  public void useHost(Host host) {
    this.host = host;
  }

  /** Plans the mappers that are new, and throws one report of all mistakes in all of them. */
  public void checkMappers() {
    if (configuration.getMapperRegistry().getMappers().size() != soundMappers) {
      planNewMappers();
    }
  }

  /** The methods that need the dedup table. */
  public List<String> dedupMethods() {
    return methods(plan -> plan.dedup != null);
  }

  /** It lies in the dedup table's schema. */
  public String lockTable() {
    return dedupTable.substring(0, dedupTable.indexOf('.') + 1) + "idempotent_lock";
  }

  /** The methods that need the lock table. */
  public List<String> lockMethods() {
    return methods(plan -> plan.scheme instanceof AbsenceRule);
  }

  private List<String> methods(Predicate<Plan> wanted) {
    checkMappers();
    return plans.values().stream().filter(wanted).map(plan -> plan.name).sorted().toList();
  }

  /** Returns null for a statement with no annotation. */
  @Nullable Plan plan(MappedStatement statement) {
    Plan known = plans.get(statement.getId());
    if (known != null && soundMappers >= 0) {
      return known;
    }
    checkMappers();
    return plans.get(statement.getId());
  }

  Collection<Plan> plans() {
    return plans.values();
  }

  /** Counts up from a random start, so two processes meet with a chance of about one in 2^64. */
  long nextClaimId() {
    return claimIds.incrementAndGet();
  }

  private synchronized void planNewMappers() {
    soundMappers = -1;
    List<Class<?>> mappers = List.copyOf(configuration.getMapperRegistry().getMappers());
    for (Class<?> mapper : mappers) {
      if (!planned.contains(mapper)) {
        Planner.plan(configuration, mapper, plans, mistakes);
        planned.add(mapper);
      }
    }
    if (!mistakes.isEmpty()) {
      throw new InvalidGuardException(
          "These mapper methods cannot be protected:\n  - " + String.join("\n  - ", mistakes));
    }
    soundMappers = mappers.size();
  }
}
