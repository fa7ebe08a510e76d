package io.github.mybatisidempotent.example.tour;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.example.order.Order;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Clients send each order several times. */
record OrderResends(TourMapper mapper, SqlRecorder recorder) {
  private static final int ORDERS = 50;
  private static final int SENDS = 4;

  static final String STORY =
      "Clients send "
          + ORDERS
          + " orders, each "
          + SENDS
          + " times at once with the same request id.";

  Outcome run(Consumer<Order> create) throws InterruptedException, ExecutionException {
    String item = "tour-" + UUID.randomUUID(); // Tells this run's rows from those of other runs.
    AtomicInteger refused = new AtomicInteger();

    recorder.take();
    for (int i = 0; i < ORDERS; i++) {
      String requestId = UUID.randomUUID().toString();
      Threads.run(
          SENDS, () -> refused.addAndGet(isRefused(create, Order.of(requestId, item, 1)) ? 1 : 0));
    }
    Map<String, Integer> sql = recorder.take();

    List<String> rows = mapper.requestIds(item);
    int distinct = Set.copyOf(rows).size();
    int duplicates = rows.size() - distinct;
    int lost = ORDERS - distinct;
    String counts =
        rows.size()
            + " rows for "
            + ORDERS
            + " orders: "
            + duplicates
            + " duplicated, "
            + lost
            + " lost, "
            + refused
            + " resends refused.";
    return new Outcome(sql, counts, duplicates == 0 && lost == 0);
  }

  private static boolean isRefused(Consumer<Order> create, Order order) {
    try {
      create.accept(order);
      return false;
    } catch (DuplicateRequestException e) {
      return true;
    }
  }
}
