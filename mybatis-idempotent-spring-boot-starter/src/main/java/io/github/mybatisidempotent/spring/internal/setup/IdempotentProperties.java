package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.internal.dedup.DedupTable;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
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
 */
@ConfigurationProperties(IdempotentProperties.PREFIX)
record IdempotentProperties(
    @Nullable String dedupTable,
    @DefaultValue("embedded") DatabaseInitializationMode initializeSchema,
    @DefaultValue("true") boolean checkTable,
    @DefaultValue Purge purge) {
  static final String PREFIX = "mybatis-idempotent";

  IdempotentProperties {
    dedupTable = dedupTable == null ? null : DedupTable.checkName(dedupTable);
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
