package io.github.mybatisidempotent.faults;

import static io.github.mybatisidempotent.faults.Request.Style.AUTOCOMMIT;
import static io.github.mybatisidempotent.faults.Request.Style.BATCH;
import static io.github.mybatisidempotent.faults.Request.Style.CARELESS;
import static io.github.mybatisidempotent.faults.Request.Style.GROUPED;
import static io.github.mybatisidempotent.faults.Request.Style.IN_TURN;
import static io.github.mybatisidempotent.faults.Request.Style.TRANSACTION;

import io.github.mybatisidempotent.faults.Request.Kind;
import io.github.mybatisidempotent.faults.Request.Leg;
import io.github.mybatisidempotent.faults.Request.Style;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Draws the requests of one thread at random. */
final class Workload {
  private static final int GROUPED_AT_ONCE = 12;
  private static final int IN_TURN_AT_ONCE = 4;

  private record Choice(Kind kind, List<Style> styles) {}

  private static final List<Choice> CHOICES =
      Stream.of(
              times(16, Kind.ORDER, AUTOCOMMIT, AUTOCOMMIT, TRANSACTION, BATCH, CARELESS),
              times(10, Kind.DEPOSIT, AUTOCOMMIT, AUTOCOMMIT, TRANSACTION, BATCH, CARELESS),
              times(10, Kind.TRANSFER, TRANSACTION, TRANSACTION, BATCH),
              times(1, Kind.CANCELLED, TRANSACTION),
              times(8, Kind.PAYMENT, AUTOCOMMIT, AUTOCOMMIT, TRANSACTION, CARELESS),
              times(4, Kind.BONUS, TRANSACTION, TRANSACTION, BATCH),
              times(5, Kind.PURCHASE, AUTOCOMMIT, AUTOCOMMIT, TRANSACTION, BATCH, CARELESS),
              times(5, Kind.UPSERT, AUTOCOMMIT, AUTOCOMMIT, TRANSACTION, BATCH, CARELESS),
              times(3, Kind.SIGNUP, AUTOCOMMIT, AUTOCOMMIT, TRANSACTION, BATCH, CARELESS),
              times(3, Kind.BOOKING, AUTOCOMMIT, AUTOCOMMIT, TRANSACTION, BATCH, CARELESS),
              times(1, Kind.ORDER, GROUPED),
              times(1, Kind.DEPOSIT, GROUPED),
              times(1, Kind.PURCHASE, GROUPED),
              times(1, Kind.DEPOSIT, IN_TURN))
          .flatMap(List::stream)
          .toList();

  private final String name;
  private final Random random;
  private final int names;
  private int drawn;

  /**
   * @param name makes the ids unique, and with the seed fixes the requests
   * @param requests the size of the whole run
   */
  Workload(String name, long seed, int requests) {
    this.name = name;
    this.random = new Random(seed * 1_000_003 + name.hashCode());
    this.names = Bank.names(requests);
  }

  /** The requests to send next, all at once. */
  List<Request> next() {
    Choice choice = CHOICES.get(random.nextInt(CHOICES.size()));
    return next(choice.kind, choice.styles.get(random.nextInt(choice.styles.size())));
  }

  /** One request, or as many as it takes for a group or a queue to form. */
  List<Request> next(Kind kind, Style style) {
    if (style != GROUPED && style != IN_TURN) {
      return List.of(new Request(name + "n" + drawn++, kind, style, legs(kind)));
    }
    // Calls for one row take turns, and a group merges its additions to one row.
    boolean oneRow = style == IN_TURN || kind == Kind.PURCHASE;
    int shared = random.nextInt(rows(kind));
    List<Request> requests = new ArrayList<>();
    while (requests.size() < (style == GROUPED ? GROUPED_AT_ONCE : IN_TURN_AT_ONCE)) {
      String id = (style == GROUPED ? Request.GROUPED_PREFIX : "") + name + "n" + drawn++;
      Leg leg = new Leg(oneRow ? shared : random.nextInt(rows(kind)), amount(kind));
      requests.add(new Request(id, kind, style, List.of(leg)));
    }
    return requests;
  }

  private List<Leg> legs(Kind kind) {
    boolean list = kind != Kind.PAYMENT && kind != Kind.BOOKING && random.nextInt(10) == 0;
    int size = list ? random.nextInt(3, 13) : kind == Kind.TRANSFER ? 2 : 1;
    List<Leg> legs = new ArrayList<>();
    long sum = 0;
    for (int row : random.ints(0, rows(kind)).distinct().limit(size).toArray()) {
      boolean balances = kind == Kind.TRANSFER && legs.size() == size - 1;
      long amount = balances ? -sum : amount(kind);
      legs.add(new Leg(row, amount));
      sum += amount;
    }
    return legs;
  }

  private int rows(Kind kind) {
    return switch (kind) {
      case PURCHASE -> Bank.PRODUCTS;
      case UPSERT, SIGNUP, BOOKING -> names;
      default -> Bank.ACCOUNTS;
    };
  }

  private long amount(Kind kind) {
    return random.nextInt(1, kind == Kind.PURCHASE ? 6 : 1_000_000);
  }

  private static List<Choice> times(int weight, Kind kind, Style... styles) {
    return Collections.nCopies(weight, new Choice(kind, List.of(styles)));
  }
}
