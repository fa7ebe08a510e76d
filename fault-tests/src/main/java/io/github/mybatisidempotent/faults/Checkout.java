package io.github.mybatisidempotent.faults;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.spring.IdempotentAutoConfiguration;
import java.util.List;
import java.util.function.Function;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** Makes one attempt at a payment, as an application with the starter would. */
final class Checkout implements AutoCloseable {
  // No SpringApplication, whose start-up each killed client would pay for again.
  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();

  private final PlatformTransactionManager manager;
  private final Function<Request, Payments.Confirmation> pay;

  Checkout(boolean guarded, DataSource pool) {
    Configuration configuration =
        new Configuration(new Environment("checkout", new SpringManagedTransactionFactory(), pool));
    configuration.addMapper(GuardedLedger.class);
    context.registerBean(
        SqlSessionFactory.class, () -> new SqlSessionFactoryBuilder().build(configuration));
    context.registerBean(
        SqlSessionTemplate.class,
        () -> new SqlSessionTemplate(context.getBean(SqlSessionFactory.class)));
    context.registerBean(
        DataSourceTransactionManager.class, () -> new DataSourceTransactionManager(pool));
    context.registerBean(
        Payments.class,
        () ->
            new Payments(context.getBean(SqlSessionTemplate.class).getMapper(GuardedLedger.class)));
    context.register(IdempotentAutoConfiguration.class);
    context.refresh();
    manager = context.getBean(PlatformTransactionManager.class);
    Payments payments = context.getBean(Payments.class);
    pay = guarded ? payments::pay : payments::payWithoutKey;
  }

  Answer attempt(Request request) {
    Payments.Confirmation confirmation =
        switch (request.style()) {
          case TRANSACTION ->
              requireNonNull(
                  new TransactionTemplate(manager).execute(status -> pay.apply(request)));
          case CARELESS -> payAndCommitAnyway(request);
          default -> pay.apply(request);
        };
    return new Answer(0, List.of(confirmation.paymentId(), confirmation.balance()));
  }

  @Override
  public void close() {
    context.close();
  }

  private Payments.Confirmation payAndCommitAnyway(Request request) {
    TransactionStatus transaction = manager.getTransaction(null);
    Payments.Confirmation confirmation;
    try {
      confirmation = pay.apply(request);
    } catch (RuntimeException failure) {
      try {
        manager.commit(transaction);
      } catch (RuntimeException e) {
        failure.addSuppressed(e);
      }
      throw failure;
    }
    manager.commit(transaction);
    return confirmation;
  }
}
