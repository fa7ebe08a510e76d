package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.event.TransactionalEventListener;

/** Runs the code that docs/guide/run-once.md shows. */
class RunOnceGuideTest extends RunningApp {
  record Callback(String tradeNo, long accountId, int amount) {}

  record Receipt(String receiptNo, int balance) {}

  record PointsEarned(String eventId, long accountId, int points) {}

  record Refund(long userId, String requestId, int amount) {}

  record RefundMade(String refundNo) {}

  /** Another service, which itself runs once for each key. */
  static class Gateway {
    final Map<String, String> refunds = new HashMap<>();
    final List<String> mails = new ArrayList<>();

    String refund(String idempotencyKey, int amount) {
      return refunds.computeIfAbsent(idempotencyKey, key -> amount + "/" + UUID.randomUUID());
    }

    @TransactionalEventListener
    void mail(RefundMade made) {
      mails.add(made.refundNo());
    }
  }

  static class Payments {
    private final AccountMapper accounts;
    private final OrderMapper orders;
    private final Gateway gateway;
    private final ApplicationEventPublisher events;

    Payments(
        AccountMapper accounts,
        OrderMapper orders,
        Gateway gateway,
        ApplicationEventPublisher events) {
      this.accounts = accounts;
      this.orders = orders;
      this.gateway = gateway;
      this.events = events;
    }

    @Idempotent(scope = "pay", key = "#callback.tradeNo", fingerprint = "#callback.amount")
    @RetryOnStale
    public Receipt onPaid(Callback callback) {
      Account account = accounts.find(callback.accountId()).add(callback.amount());
      accounts.save(account);
      String receiptNo = UUID.randomUUID().toString();
      orders.createUnguarded(receiptNo);
      return new Receipt(receiptNo, account.points);
    }

    @Idempotent(scope = "earn", key = "#event.eventId", ttl = 14, ttlUnit = TimeUnit.DAYS)
    @RetryOnStale
    public void onMessage(PointsEarned event) {
      accounts.save(accounts.find(event.accountId()).add(event.points()));
    }

    @Idempotent(scope = "refund", owner = "#refund.userId", key = "#refund.requestId")
    public String refund(Refund refund) {
      String refundNo = gateway.refund(refund.userId() + "/" + refund.requestId(), refund.amount());
      accounts.save(accounts.find(refund.userId()).add(-refund.amount()));
      events.publishEvent(new RefundMade(refundNo));
      return refundNo;
    }
  }

  @Override
  Vendor vendor() {
    return Vendor.H2;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return app.sources(Payments.class, Gateway.class);
  }

  @Test
  void thePagesShowCodeThatRuns() {
    DocSnippets.of("docs/guide/run-once.md").assertAppearIn("java", "compatibility/src");
    DocSnippets.of("docs/reference/run-once.md").assertAppearIn("java", "compatibility/src");
  }

  @Test
  void aCallbackThatArrivesFourTimesIsAppliedOnceWithOneReceipt() {
    Set<Receipt> receipts = ConcurrentHashMap.newKeySet();
    Payments payments = context.getBean(Payments.class);

    Race.run(4, thread -> receipts.add(payments.onPaid(new Callback("t1", 1, 30))));

    assertThat(receipts).singleElement().extracting(Receipt::balance).isEqualTo(30);
    assertThat(List.of(points(1), rows("orders"))).containsExactly(30L, 1L);
  }

  @Test
  void eachRedeliveredMessageCountsOnce() {
    Payments payments = context.getBean(Payments.class);

    Race.run(6, thread -> payments.onMessage(new PointsEarned("e" + thread / 2, 1, 5)));

    assertThat(points(1)).isEqualTo(15);
  }

  @Test
  void aRefundThatIsRolledBackAndResentReachesTheGatewayAndTheMailOnce() {
    Payments payments = context.getBean(Payments.class);
    Gateway gateway = context.getBean(Gateway.class);
    Refund refund = new Refund(1, "r", 5);

    rolledBack(Propagation.REQUIRED, () -> payments.refund(refund));
    String refundNo = payments.refund(refund);

    assertThat(List.of(payments.refund(refund))).isEqualTo(gateway.mails).containsOnly(refundNo);
    assertThat(gateway.refunds).hasSize(1);
    assertThat(points(1)).isEqualTo(-5);
  }

  @Test
  void codeGetsTheFirstNumberToo() {
    DedupKeys keys = context.getBean(DedupKeys.class);
    Set<String> numbers = new HashSet<>();
    for (String requestId : List.of("a", "a")) {
      DedupKey key = DedupKey.of("place-order", requestId).ttl(Duration.ofDays(7));
      String orderNo = keys.once(key, ResultCodec.text(), () -> placeOrder(requestId));
      numbers.add(orderNo);
    }

    assertThat(numbers).hasSize(1);
    assertThat(rows("orders")).isOne();
  }

  private String placeOrder(String requestId) {
    orders.createUnguarded(requestId);
    return UUID.randomUUID().toString();
  }
}
