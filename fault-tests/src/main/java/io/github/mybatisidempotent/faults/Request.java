package io.github.mybatisidempotent.faults;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** What a client wants done once. It is drawn at random, and is one line of text in the log. */
record Request(String id, Kind kind, Style style, List<Leg> legs) {
  enum Kind {
    /** Inserts a row for each leg, under a key for each. */
    ORDER,
    /** Changes each leg's account, under a key for each. */
    DEPOSIT,
    /** Changes the accounts by a sum of zero and inserts a receipt, under one key. */
    TRANSFER,
    /** An order whose caller rolls back. */
    CANCELLED
  }

  enum Style {
    /** The plugin opens the transaction. */
    AUTOCOMMIT,
    TRANSACTION,
    /** A transaction on the BATCH executor. */
    BATCH,
    /** A transaction whose caller commits even after the write has thrown. */
    CARELESS
  }

  record Leg(int account, long amount) {}

  static Request draw(String id, Random random) {
    int dice = random.nextInt(100);
    Kind kind =
        dice < 40
            ? Kind.ORDER
            : dice < 68 ? Kind.DEPOSIT : dice < 98 ? Kind.TRANSFER : Kind.CANCELLED;
    List<Style> styles =
        switch (kind) {
          case ORDER, DEPOSIT ->
              List.of(
                  Style.AUTOCOMMIT,
                  Style.AUTOCOMMIT,
                  Style.TRANSACTION,
                  Style.BATCH,
                  Style.CARELESS);
          case TRANSFER -> List.of(Style.TRANSACTION, Style.TRANSACTION, Style.BATCH);
          case CANCELLED -> List.of(Style.TRANSACTION);
        };
    int size = random.nextInt(10) == 0 ? random.nextInt(3, 13) : kind == Kind.TRANSFER ? 2 : 1;
    List<Leg> legs = new ArrayList<>();
    long sum = 0;
    for (int account : random.ints(0, Bank.ACCOUNTS).distinct().limit(size).toArray()) {
      boolean balances = kind == Kind.TRANSFER && legs.size() == size - 1;
      long amount = balances ? -sum : random.nextInt(1, 1_000_000);
      legs.add(new Leg(account, amount));
      sum += amount;
    }
    return new Request(id, kind, styles.get(random.nextInt(styles.size())), legs);
  }

  static Request parse(String text) {
    String[] words = text.split(" ", -1);
    List<Leg> legs = new ArrayList<>();
    for (int i = 3; i < words.length; i += 2) {
      legs.add(new Leg(Integer.parseInt(words[i]), Long.parseLong(words[i + 1])));
    }
    return new Request(words[0], Kind.valueOf(words[1]), Style.valueOf(words[2]), legs);
  }

  String text() {
    return legs.stream()
        .map(leg -> " " + leg.account + " " + leg.amount)
        .collect(Collectors.joining("", id + " " + kind + " " + style, ""));
  }

  /** The key of one leg of an order or a deposit. */
  String itemId(int leg) {
    return id + "-" + leg;
  }
}
