package io.github.mybatisidempotent.spring.internal.tables;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Invocation;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.EncodedResource;
import org.springframework.jdbc.datasource.init.ScriptException;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.FileCopyUtils;

/**
 * Creates the plugin's tables at a configuration's first session, or else at the end of start-up.
 *
 * <p>Any earlier would be before Flyway, which refuses a schema that is not empty. Any later would
 * miss calls from {@code @PostConstruct}. It is an interceptor only to hear of that first session.
 */
final class SchemaInitializer implements Interceptor, PluginChain.Bystander {
  private static final Log LOG = LogFactory.getLog(SchemaInitializer.class);

  /** On PostgreSQL each IF NOT EXISTS can fail once, when two nodes run it at the same moment. */
  private static final int MAX_ATTEMPTS = 8;

  /** A table or index in the DDL. */
  private static final Pattern OWN_NAME = Pattern.compile("\\bidempotent_\\w+");

  private interface Done {
    boolean test() throws SQLException;
  }

  private final Plans plans;
  private final boolean embeddedOnly;
  private final Supplier<Set<KeyDatabase>> databases;
  private volatile boolean pending;
  private boolean resultsPending;

  SchemaInitializer(
      Plans plans, DatabaseInitializationMode mode, Supplier<Set<KeyDatabase>> databases) {
    this.embeddedOnly = mode == DatabaseInitializationMode.EMBEDDED;
    this.plans = plans;
    this.databases = databases;
    // H2 is the one embedded database with a schema. Without it there is no need to connect.
    this.pending =
        embeddedOnly
            ? ClassUtils.isPresent("org.h2.Driver", null)
            : mode == DatabaseInitializationMode.ALWAYS;
    this.resultsPending = pending;
  }

  boolean isPending() {
    return pending;
  }

  synchronized void run() {
    if (pending) {
      databases.get().forEach(database -> initialize(database, false));
      pending = false;
    }
  }

  /** A table that was there before is altered only for an application that needs it. */
  synchronized void addResultColumns() {
    run();
    if (resultsPending) {
      databases.get().forEach(database -> initialize(database, true));
      resultsPending = false;
    }
  }

  @Override
  public Object plugin(Object target) {
    if (pending) {
      run();
    }
    return target;
  }

  @Override
  public Object intercept(Invocation invocation) throws Throwable {
    return invocation.proceed();
  }

  private void initialize(KeyDatabase database, boolean forResults) {
    if (embeddedOnly && !EmbeddedDatabaseConnection.isEmbedded(database.source())) {
      return;
    }
    try {
      database.connectIfWritable(
          plans,
          (upkeep, connection) -> {
            String schema = upkeep.schemaResource();
            if (schema == null) {
              return;
            }
            boolean results = forResults || !upkeep.passes(false);
            if (!forResults) {
              create(connection, schema, database.table(), () -> false);
            }
            // MySQL has no ADD COLUMN IF NOT EXISTS, and another node may be adding them too.
            if (results && upkeep.passes(false)) {
              create(
                  connection,
                  upkeep.resultsResource(),
                  database.table(),
                  () -> upkeep.passes(true));
            }
          });
    } catch (SQLException e) {
      LOG.warn("Could not reach a database to create " + database.table() + " in it", e);
    } catch (ScriptException e) {
      throw new SetupException(
          "Could not create the table "
              + database.table()
              + ": "
              + e.getMostSpecificCause().getMessage(),
          "Create it in a migration, and set mybatis-idempotent.initialize-schema=never.",
          e);
    }
  }

  private static void create(Connection connection, String resource, String table, Done done)
      throws SQLException {
    EncodedResource script =
        new EncodedResource(
            new ByteArrayResource(ddl(resource, table).getBytes(UTF_8), resource), UTF_8);
    for (int attempt = 1; !done.test(); attempt++) {
      try {
        ScriptUtils.executeSqlScript(connection, script);
        return;
      } catch (ScriptException e) {
        if (attempt == MAX_ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private static String ddl(String resource, String table) {
    try {
      String script =
          new String(
              FileCopyUtils.copyToByteArray(
                  new ClassPathResource(resource, DedupTable.class.getClassLoader())
                      .getInputStream()),
              UTF_8);
      return OWN_NAME
          .matcher(script)
          .replaceAll(name -> Matcher.quoteReplacement(rename(name.group(), table)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Every table goes in the dedup table's schema. An index is named after its table. */
  private static String rename(String name, String dedupTable) {
    if (name.equals(DedupTable.DEFAULT_NAME)) {
      return dedupTable;
    }
    int dot = dedupTable.lastIndexOf('.');
    boolean index = name.startsWith(DedupTable.DEFAULT_NAME + "_");
    return index
        ? name.replace(DedupTable.DEFAULT_NAME, dedupTable.substring(dot + 1))
        : dedupTable.substring(0, dot + 1) + name;
  }
}
