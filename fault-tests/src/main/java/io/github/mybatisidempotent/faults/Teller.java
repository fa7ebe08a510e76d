package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.faults.Request.Kind;
import io.github.mybatisidempotent.faults.Request.Leg;
import io.github.mybatisidempotent.faults.Request.Style;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;

/** Makes one attempt at a request, as an application would. */
final class Teller {
  /**
   * @param applied how many legs this attempt applied; 0 for a duplicate
   * @param orderIds the generated or replayed keys of an order's rows
   */
  record Answer(int applied, List<Long> orderIds) {}

  private final Class<? extends Ledger> mapper;
  private final SqlSessionFactory autocommit;
  private final SqlSessionFactory transactional;

  Teller(Class<? extends Ledger> mapper, DataSource autocommit, DataSource transactional) {
    this.mapper = mapper;
    this.autocommit = factory(autocommit);
    this.transactional = factory(transactional);
  }

  Answer attempt(Request request) {
    boolean auto = request.style() == Style.AUTOCOMMIT;
    ExecutorType executor =
        request.style() == Style.BATCH ? ExecutorType.BATCH : ExecutorType.SIMPLE;
    try (SqlSession session = (auto ? autocommit : transactional).openSession(executor, auto)) {
      List<Ledger.Order> orders = new ArrayList<>();
      int applied;
      try {
        applied = write(request, session, orders);
      } catch (RuntimeException e) {
        if (!auto) {
          endAfter(e, request, session);
        }
        throw e;
      }
      if (request.kind() == Kind.CANCELLED) {
        session.rollback(true);
        return new Answer(0, List.of());
      }
      if (!auto) {
        session.commit(true);
      }
      // In a batch, a call that was queued returns a negative number.
      return new Answer(
          applied < 0 ? request.legs().size() : applied,
          orders.stream().map(order -> order.id).toList());
    }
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

  private int write(Request request, SqlSession session, List<Ledger.Order> orders) {
    Ledger ledger = session.getMapper(mapper);
    return switch (request.kind()) {
      case ORDER, CANCELLED -> order(request, ledger, orders);
      case DEPOSIT -> deposit(request, ledger);
      case TRANSFER -> transfer(request, ledger, session);
    };
  }

  private static int order(Request request, Ledger ledger, List<Ledger.Order> orders) {
    for (Leg leg : request.legs()) {
      Ledger.Order order = new Ledger.Order();
      order.requestId = request.itemId(orders.size());
      order.amount = leg.amount();
      orders.add(order);
    }
    return orders.size() == 1 ? ledger.order(orders.get(0)) : ledger.orderAll(orders);
  }

  private static int deposit(Request request, Ledger ledger) {
    List<Ledger.Account> accounts = changed(request, ledger);
    try {
      return accounts.size() == 1 ? ledger.deposit(accounts.get(0)) : ledger.depositAll(accounts);
    } catch (DuplicateRequestException e) {
      return 0;
    }
  }

  private static int transfer(Request request, Ledger ledger, SqlSession session) {
    if (request.legs().size() == 2) {
      if (ledger.receipt(request.id()) == 0) {
        return 0;
      }
      changed(request, ledger).forEach(ledger::save);
      return 2;
    }
    if (!DedupKeys.of(session).claim(DedupKey.of("transfer", request.id()))) {
      return 0;
    }
    ledger.claimedReceipt(request.id());
    return ledger.saveAll(changed(request, ledger));
  }

  /** In the request's own order, so that some transactions deadlock. */
  private static List<Ledger.Account> changed(Request request, Ledger ledger) {
    Map<Integer, Ledger.Account> read =
        ledger.accounts(request.legs().stream().map(Leg::account).toList());
    List<Ledger.Account> accounts = new ArrayList<>();
    for (Leg leg : request.legs()) {
      Ledger.Account account = Objects.requireNonNull(read.get(leg.account()));
      account.requestId = request.itemId(accounts.size());
      account.amount = leg.amount();
      account.balance += leg.amount();
      accounts.add(account);
    }
    return accounts;
  }

  private SqlSessionFactory factory(DataSource dataSource) {
    // Otherwise MyBatis would turn autocommit on at close, and so hide a changed connection.
    Properties properties = new Properties();
    properties.setProperty("skipSetAutoCommitOnClose", "true");
    JdbcTransactionFactory transactions = new JdbcTransactionFactory();
    transactions.setProperties(properties);
    Configuration configuration =
        new Configuration(new Environment("bank", transactions, dataSource));
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(mapper);
    return new SqlSessionFactoryBuilder().build(configuration);
  }
}
