package io.github.mybatisidempotent.spring.internal.transaction;

import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.ClassUtils;

/** Puts hooks into transaction managers, in the way that this version of Spring allows. */
public final class TransactionManagers {
  private static final boolean HAVE_LISTENERS =
      ClassUtils.isPresent(
          "org.springframework.transaction.TransactionExecutionListener",
          PlatformTransactionManager.class.getClassLoader());

  private TransactionManagers() {}

  /** Returns the manager to use from now on, which before Spring 6.1 may be a copy. */
  public static PlatformTransactionManager withHook(
      PlatformTransactionManager manager, TransactionHook hook) {
    if (hooks(manager).contains(hook)) {
      return manager;
    }
    return HAVE_LISTENERS ? ListenerHooks.add(manager, hook) : SubclassHooks.add(manager, hook);
  }

  static @Nullable DataSource dataSourceOf(PlatformTransactionManager manager) {
    if (manager instanceof DataSourceTransactionManager jdbc) {
      return jdbc.getDataSource();
    }
    // The JDBC, JPA and Hibernate managers all have this property, and no type in common.
    BeanWrapper properties = PropertyAccessorFactory.forBeanPropertyAccess(manager);
    return properties.isReadableProperty("dataSource")
            && properties.getPropertyValue("dataSource") instanceof DataSource source
        ? source
        : null;
  }

  static List<TransactionHook> hooks(PlatformTransactionManager manager) {
    return HAVE_LISTENERS ? ListenerHooks.of(manager) : SubclassHooks.of(manager);
  }
}
