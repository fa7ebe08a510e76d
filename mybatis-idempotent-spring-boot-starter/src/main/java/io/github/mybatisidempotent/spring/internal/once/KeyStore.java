package io.github.mybatisidempotent.spring.internal.once;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.plugin.KeyCommands;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import io.github.mybatisidempotent.spring.internal.tables.KeyTables;
import io.github.mybatisidempotent.spring.internal.transaction.AttemptParticipant;
import io.github.mybatisidempotent.spring.internal.transaction.DsTransactional;
import io.github.mybatisidempotent.spring.internal.transaction.RoutedAttempt;
import io.github.mybatisidempotent.spring.internal.transaction.SourceManager;
import io.github.mybatisidempotent.spring.internal.transaction.Transactions;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.TransactionManagementConfigurer;
import org.springframework.transaction.interceptor.TransactionAttribute;

/**
 * Where one method keeps its keys: in the database of its transaction.
 *
 * @param transaction what {@code @Transactional} says, or null if the method has none
 */
record KeyStore(
    Configuration configuration,
    KeyCommands commands,
    Transactor transactor,
    @Nullable TransactionAttribute transaction) {
  static KeyStore of(String name, Method method, Class<?> type, BeanFactory beans) {
    TransactionAttribute transaction = AttemptParticipant.attribute(beans, method, type);
    if (transaction != null) {
      check(name, transaction);
    }
    Configuration configuration = configuration(name, transaction, beans);
    if (transaction == null && DsTransactional.propagation(method, type) == null) {
      RoutedAttempt.inPlaceOf(SourceManager.of(sourceOf(configuration), beans, name), name);
    }
    Plans plans = beans.getBean(KeyTables.class).install(configuration);
    SqlSessionTemplate session = template(configuration, beans);
    return new KeyStore(
        configuration,
        new KeyCommands(session),
        requireNonNull(plans.shared.framework().transactor(session, name)),
        transaction);
  }

  /**
   * Call outside all other advice. Whether a transaction that begins from here on is the call's.
   */
  boolean isOutsideTransaction() {
    if (transactor.state() == Transactor.State.NONE) {
      return true;
    }
    LocalTransaction local = Transactions.local();
    // Spring cannot suspend @DSTransactional.
    return transaction != null
        && transaction.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW
        && (local == null || local.library != LocalLibrary.DYNAMIC || RoutedAttempt.isCurrent());
  }

  private static void check(String name, TransactionAttribute transaction) {
    int propagation = transaction.getPropagationBehavior();
    if (transaction.isReadOnly()
        || propagation == TransactionDefinition.PROPAGATION_NOT_SUPPORTED
        || propagation == TransactionDefinition.PROPAGATION_NEVER) {
      throw new InvalidGuardException(
          name
              + ": @Idempotent writes its key in the method's transaction, and its @Transactional is read-only,"
              + " NOT_SUPPORTED or NEVER. Give the method a plain @Transactional.");
    }
  }

  private static Configuration configuration(
      String name, @Nullable TransactionAttribute transaction, BeanFactory beans) {
    PlatformTransactionManager manager = transaction == null ? null : manager(transaction, beans);
    ObjectProvider<SqlSessionFactory> factories = beans.getBeanProvider(SqlSessionFactory.class);
    List<Configuration> candidates =
        Stream.concat(Stream.ofNullable(factories.getIfUnique()), factories.stream())
            .map(SqlSessionFactory::getConfiguration)
            .filter(each -> manager == null || SourceManager.covers(manager, sourceOf(each)))
            .toList();
    if (candidates.isEmpty()) {
      throw new InvalidGuardException(
          name
              + ": No SqlSessionFactory bean works on the data source of its transaction, so its key could not commit with its work."
              + " Define one, or name another manager in @Transactional.");
    }
    if (candidates.stream().map(KeyStore::sourceOf).distinct().count() > 1) {
      throw new InvalidGuardException(
          name
              + ": The application has several data sources, and the key must commit in the one that the method writes."
              + " Add @Transactional, with that data source's transaction manager.");
    }
    return candidates.get(0);
  }

  /** The one that Spring's own advice would take, or null if it would find none. */
  private static @Nullable PlatformTransactionManager manager(
      TransactionAttribute transaction, BeanFactory beans) {
    String qualifier = transaction.getQualifier();
    if (qualifier != null && !qualifier.isEmpty()) {
      return BeanFactoryAnnotationUtils.qualifiedBeanOfType(
          beans, PlatformTransactionManager.class, qualifier);
    }
    TransactionManagementConfigurer configurer =
        beans.getBeanProvider(TransactionManagementConfigurer.class).getIfUnique();
    return configurer != null
            && configurer.annotationDrivenTransactionManager()
                instanceof PlatformTransactionManager configured
        ? configured
        : beans.getBeanProvider(PlatformTransactionManager.class).getIfUnique();
  }

  /** A transaction has one executor type, so this takes the template that the mappers use. */
  private static SqlSessionTemplate template(Configuration configuration, BeanFactory beans) {
    ObjectProvider<SqlSessionTemplate> templates = beans.getBeanProvider(SqlSessionTemplate.class);
    return Stream.concat(Stream.ofNullable(templates.getIfUnique()), templates.stream())
        .filter(template -> template.getConfiguration().equals(configuration))
        .findFirst()
        .orElseGet(
            () ->
                new SqlSessionTemplate(
                    beans.getBeanProvider(SqlSessionFactory.class).stream()
                        .filter(factory -> factory.getConfiguration().equals(configuration))
                        .findFirst()
                        .orElseThrow()));
  }

  private static DataSource sourceOf(Configuration configuration) {
    return configuration.getEnvironment().getDataSource();
  }
}
