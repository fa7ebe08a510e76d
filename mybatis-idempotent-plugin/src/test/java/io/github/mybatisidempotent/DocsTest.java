package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.time.Duration;
import java.util.List;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the snippets of the pages on version guarding and on dedup. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class DocsTest extends Contract {
  @Test
  void snippetsAreTheCodeThatTestsRun() {
    for (String page : List.of("docs/reference/version-guarding.md", "docs/reference/dedup.md")) {
      DocSnippets.of(page).assertAppearIn("java", "mybatis-idempotent-plugin/src/test/java");
    }
  }

  @Test
  void retryCommitsTheChange() {
    factory.getConfiguration().addMapper(Accounts.class);
    StaleRetry.defaults()
        .inTransaction(
            factory,
            session -> {
              Accounts accounts = session.getMapper(Accounts.class);
              Account account = accounts.find(1);
              account.point += 20;
              return accounts.save(account);
            });
    assertAccount(1, 120, 8);
  }

  @Test
  void transferIsAppliedOnce() {
    for (String requestId : List.of("a", "a")) {
      try (SqlSession session = factory.openSession()) {
        Accounts accounts = mapper(session, Accounts.class);
        DedupKeys keys = DedupKeys.of(session);
        if (keys.claim(DedupKey.of("transfer", requestId).ttl(Duration.ofDays(7)))) {
          accounts.addPoints(1, -20, 7);
          accounts.addPoints(2, 20, 7);
        }
        session.commit();
      }
    }
    assertAccount(1, 80, 8);
    assertAccount(2, 220, 8);
  }

  @Test
  void shortKeyCanBeFoundByHand() {
    assumeTrue(setup.vendor() != Vendor.H2, "H2 compares no text with bytes");
    write(Orders.class, m -> m.create(new Order("its-id", 1)));
    assertThat(
            db.number(
                "SELECT COUNT(*) FROM idempotent_key WHERE key_scope = 'create-order' AND key_value = 's:its-id'"))
        .isEqualTo(1);
  }
}
