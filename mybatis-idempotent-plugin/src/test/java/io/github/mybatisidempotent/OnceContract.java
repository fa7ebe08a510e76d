package io.github.mybatisidempotent;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;

/**
 * The helpers of the suites for {@link DedupKeys#once}, on a table with the columns for results.
 */
abstract class OnceContract extends Contract {
  static final DedupKey A = DedupKey.of("create-order", "a");
  static final ResultCodec<String> TEXT = ResultCodec.text();

  final AtomicInteger runs = new AtomicInteger();

  @BeforeParameterizedClassInvocation
  void addResultColumns(Setup given) {
    db.runScript(given.vendor().resultsResource());
  }

  @BeforeEach
  void resetRuns() {
    runs.set(0);
  }

  /** Stores an order, and answers with the number of the run. */
  String order(SqlSession session) {
    mapper(session, Orders.class).createUnguarded(new Order("a", 1));
    return "run " + runs.incrementAndGet();
  }

  String once(SqlSession session, DedupKey key) {
    return DedupKeys.of(session).once(key, TEXT, () -> order(session));
  }

  String once(SqlSessionFactory process, DedupKey key) {
    try (SqlSession session = process.openSession(true)) {
      return once(session, key);
    }
  }

  String once(DedupKey key) {
    return once(factory, key);
  }

  /** It remembers nothing of the calls so far. */
  SqlSessionFactory anotherProcess() {
    return factory(new Configuration(), new IdempotentInterceptor());
  }

  long storedResults() {
    return db.number("SELECT COUNT(*) FROM idempotent_key WHERE result_value IS NOT NULL");
  }
}
