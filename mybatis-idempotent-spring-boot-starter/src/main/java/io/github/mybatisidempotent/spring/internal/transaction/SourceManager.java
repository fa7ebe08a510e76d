package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.InvalidGuardException;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/** Pairs data sources with their transaction managers. */
public final class SourceManager {
  private SourceManager() {}

  /** Flex's manager and JTA's name no data source, and count for every one. */
  public static boolean covers(PlatformTransactionManager manager, DataSource source) {
    DataSource own = TransactionManagers.dataSourceOf(manager);
    return own == null
        || TransactionSynchronizationUtils.unwrapResourceIfNecessary(own)
            .equals(TransactionSynchronizationUtils.unwrapResourceIfNecessary(source));
  }

  /** The primary manager if it covers the source, or else the only one that does. */
  public static PlatformTransactionManager of(DataSource source, BeanFactory beans, String caller) {
    ObjectProvider<PlatformTransactionManager> managers =
        beans.getBeanProvider(PlatformTransactionManager.class);
    PlatformTransactionManager primary = managers.getIfUnique();
    if (primary != null && covers(primary, source)) {
      return primary;
    }
    List<PlatformTransactionManager> covering =
        managers.stream().filter(manager -> covers(manager, source)).toList();
    if (covering.size() != 1) {
      throw new InvalidGuardException(
          caller
              + ": It needs a transaction, and "
              + covering.size()
              + " transaction managers cover the data source of its dedup table."
              + " Define one, or name the right one in @Transactional.");
    }
    return covering.get(0);
  }
}
