package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.faults.Request.Kind;
import io.github.mybatisidempotent.faults.Request.Style;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;

/** Makes one attempt at a request, as an application on plain MyBatis would. */
final class Teller {
  private final Class<? extends Ledger> mapper;
  private final SqlSessionFactory autocommit;
  private final SqlSessionFactory transactional;

  Teller(boolean guarded, DataSource autocommit, DataSource transactional) {
    this.mapper = guarded ? GuardedLedger.class : PlainLedger.class;
    this.autocommit = factory(autocommit, guarded);
    this.transactional = factory(transactional, guarded);
  }

  /**
   * @param retried is told each time that the plugin repeats the work
   */
  Answer attempt(Request request, Runnable retried) {
    try {
      return switch (request.style()) {
        case AUTOCOMMIT, GROUPED -> inAutocommit(request);
        case TRANSACTION, BATCH, CARELESS -> inTransaction(request);
        case IN_TURN -> inTurn(request, retried);
      };
    } catch (RowCountException soldOut) {
      return Answer.REFUSED;
    }
  }

  private Answer inAutocommit(Request request) {
    try (SqlSession session = autocommit.openSession(true)) {
      Postings postings = postings(request, session);
      return new Answer(postings.write(), postings.ids());
    }
  }

  private Answer inTransaction(Request request) {
    ExecutorType executor =
        request.style() == Style.BATCH ? ExecutorType.BATCH : ExecutorType.SIMPLE;
    try (SqlSession session = transactional.openSession(executor, false)) {
      Postings postings = postings(request, session);
      int applied;
      try {
        applied = postings.write();
      } catch (RuntimeException e) {
        endAfter(e, request, session);
        throw e;
      }
      if (request.kind() == Kind.CANCELLED) {
        session.rollback(true);
        return Answer.NOTHING;
      }
      session.commit(true);
      return new Answer(applied, postings.ids());
    }
  }

  private Answer inTurn(Request request, Runnable retried) {
    AtomicBoolean tried = new AtomicBoolean();
    return StaleRetry.defaults()
        .inTransaction(
            transactional,
            session -> {
              if (tried.getAndSet(true)) {
                retried.run();
              }
              return new Answer(postings(request, session).write(), List.of());
            });
  }

  private static void endAfter(RuntimeException failure, Request request, SqlSession session) {
    try {
      if (request.style() == Style.CARELESS) {
        session.commit(true);
      } else {
        session.rollback(true);
      }
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
    }
  }

  private Postings postings(Request request, SqlSession session) {
    Ledger ledger = session.getMapper(mapper);
    // A session that has read holds a connection, and its calls would join no group.
    Supplier<List<Ledger.Account>> changed =
        () -> request.style() == Style.GROUPED ? readApart(request) : ledger.changed(request);
    return new Postings(request, ledger, changed, DedupKeys.of(session));
  }

  private List<Ledger.Account> readApart(Request request) {
    try (SqlSession session = autocommit.openSession(true)) {
      return session.getMapper(mapper).changed(request);
    }
  }

  private SqlSessionFactory factory(DataSource dataSource, boolean guarded) {
    // Otherwise MyBatis would turn autocommit on at close, and so hide a changed connection.
    Properties properties = new Properties();
    properties.setProperty("skipSetAutoCommitOnClose", "true");
    JdbcTransactionFactory transactions = new JdbcTransactionFactory();
    transactions.setProperties(properties);
    Configuration configuration =
        new Configuration(new Environment("bank", transactions, dataSource));
    configuration.addInterceptor(
        guarded
            ? IdempotentInterceptor.builder().versionedTables("profile").build()
            : new IdempotentInterceptor());
    configuration.addMapper(mapper);
    return new SqlSessionFactoryBuilder().build(configuration);
  }
}
