package io.github.mybatisidempotent.example.tour;

import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.example.account.Account;
import io.github.mybatisidempotent.example.account.AccountMapper;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Threads read one account, add a point and save it. */
record PointsRace(AccountMapper accounts, SqlRecorder recorder) {
  private static final int THREADS = 8;
  private static final int ROUNDS = 25;
  private static final int ADDED = THREADS * ROUNDS;

  static final String STORY =
      THREADS
          + " threads read one account at the same moment, add 1 point and save it, "
          + ROUNDS
          + " times over.";

  Outcome run(Consumer<Account> save) throws InterruptedException, ExecutionException {
    Account account = new Account();
    account.owner = "tour";
    accounts.create(account);
    AtomicInteger retries = new AtomicInteger();

    recorder.take();
    for (int round = 0; round < ROUNDS; round++) {
      CountDownLatch allHaveRead = new CountDownLatch(THREADS);
      Threads.run(THREADS, () -> retries.addAndGet(addPoint(account.id, allHaveRead, save)));
    }
    Map<String, Integer> sql = recorder.take();

    long points = accounts.find(account.id).orElseThrow().points;
    String counts =
        points
            + " of "
            + ADDED
            + " points arrived: "
            + (ADDED - points)
            + " lost, "
            + retries
            + " stale writes retried.";
    return new Outcome(sql, counts, points == ADDED);
  }

  /** Returns the number of retries. */
  private int addPoint(long id, CountDownLatch allHaveRead, Consumer<Account> save)
      throws InterruptedException {
    return StaleRetry.defaults()
        .call(
            attempt -> {
              Account account;
              try {
                account = accounts.find(id).orElseThrow();
              } finally {
                allHaveRead.countDown();
              }
              allHaveRead.await(); // Makes the race happen on any machine.
              account.points++;
              save.accept(account);
              return attempt - 1;
            });
  }
}
