package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.internal.dialect.Databases;
import io.github.mybatisidempotent.internal.jdbc.Libraries;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.sql.SqlCache;
import java.security.SecureRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** What all sessions of one configuration share. Thread-safe. */
public final class SharedState {
  public final Configuration configuration;
  public final String dedupTable;
  public final SqlCache sqlCache = new SqlCache();
  public final PluginChain plugins;
  public final Turns turns = new Turns();
  public final Resends resends = new Resends();
  public final DoubtfulRaises doubtfulRaises = new DoubtfulRaises();
  final Databases databases = new Databases();
  final Routing.Finder routings;
  final @Nullable Seata seata = Seata.find();

  /** The connection that runs Druid's filters, or null if the application has no Druid. */
  final @Nullable Class<?> druidFilters =
      Libraries.find("com.alibaba.druid.proxy.jdbc.ConnectionProxyImpl");

  private final AtomicLong claimIds = new AtomicLong(new SecureRandom().nextLong());
  private volatile Framework framework = Framework.NONE;

  /** The nanoseconds by which groups keep their time limits. Tests stop it. */
  public volatile LongSupplier clock = System::nanoTime;

  public SharedState(Configuration configuration, String dedupTable, Routing.Finder routings) {
    this.configuration = configuration;
    this.dedupTable = dedupTable;
    this.routings = routings;
    plugins = new PluginChain(configuration);
  }

  public Framework framework() {
    return framework;
  }

  public void useFramework(Framework framework) {
    this.framework = framework;
  }

  /** It lies in the dedup table's schema. */
  public String lockTable() {
    return dedupTable.substring(0, dedupTable.indexOf('.') + 1) + "idempotent_lock";
  }

  /** Counts up from a random start, so two processes meet with a chance of about one in 2^64. */
  public long nextClaimId() {
    return claimIds.incrementAndGet();
  }
}
