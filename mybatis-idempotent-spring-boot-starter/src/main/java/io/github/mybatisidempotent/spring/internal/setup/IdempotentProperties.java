package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.table.TableSettings;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.core.env.Environment;

/**
 * The settings under {@code mybatis-idempotent}.
 *
 * @param dedupTable Name of the dedup table, with or without a schema. The default is
 *     idempotent_key, or the table of a plugin that the application registered itself.
 * @param initializeSchema When to create the plugin's tables.
 * @param checkTable Whether start-up fails if a mapper method needs the dedup table and it is
 *     missing.
 * @param problemDetails Whether Spring MVC answers the exceptions of this library that the
 *     application does not handle with a problem detail.
 * @param versionedTables Tables whose writes are all guarded, with no annotation. Each is written
 *     as table, table:column or table:column:property.
 * @param versionedEntities Whether to declare the table of every entity that has the version
 *     annotation of MyBatis-Plus, MyBatis-Flex or tk.mybatis.
 * @param raiseOnNullVersion Declared tables, or * for all, where a write from an object whose
 *     version is null raises the row's version, and is not refused.
 * @param versionIgnored Full ids of statements whose versions are neither checked nor raised.
 */
@ConfigurationProperties(IdempotentProperties.PREFIX)
record IdempotentProperties(
    @Nullable String dedupTable,
    @DefaultValue("embedded") DatabaseInitializationMode initializeSchema,
    @DefaultValue("true") boolean checkTable,
    @DefaultValue("true") boolean problemDetails,
    @DefaultValue Purge purge,
    List<String> versionedTables,
    @DefaultValue("false") boolean versionedEntities,
    List<String> raiseOnNullVersion,
    List<String> versionIgnored) {
  static final String PREFIX = "mybatis-idempotent";

  IdempotentProperties {
    dedupTable = dedupTable == null ? null : DedupTable.checkName(dedupTable);
    // Spring Boot 2.5 has no default for an empty list.
    versionedTables = Objects.requireNonNullElse(versionedTables, List.of());
    raiseOnNullVersion = Objects.requireNonNullElse(raiseOnNullVersion, List.of());
    versionIgnored = Objects.requireNonNullElse(versionIgnored, List.of());
  }

  TableSettings tables() {
    return TableSettings.NONE
        .withTables(versionedTables.toArray(String[]::new))
        .withEntities(versionedEntities)
        .withRaiseOnNull(raiseOnNullVersion.toArray(String[]::new))
        .withIgnored(versionIgnored.toArray(String[]::new));
  }

  /** Binds without a bean, for a post-processor that has to exist before all other beans. */
  static IdempotentProperties of(Environment environment) {
    return Binder.get(environment).bindOrCreate(PREFIX, IdempotentProperties.class);
  }

  /**
   * The scheduled purge.
   *
   * @param enabled Whether to delete expired keys in the background.
   * @param interval Pause between purges. A number without a unit is in seconds.
   */
  record Purge(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("5m") @DurationUnit(ChronoUnit.SECONDS) Duration interval) {
    Purge {
      if (interval.toMillis() < 1) {
        throw new IllegalArgumentException(
            PREFIX
                + ".purge.interval is "
                + interval
                + ", and must be at least 1ms. To stop the purge, set "
                + PREFIX
                + ".purge.enabled=false.");
      }
    }
  }
}
