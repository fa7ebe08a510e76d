package io.github.mybatisidempotent.faults;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** What a client wants done once. It is one line of text in the log. */
record Request(String id, Kind kind, Style style, List<Leg> legs) {
  /** Starts the id of each grouped request, so that the proxy can tell a group on the wire. */
  static final String GROUPED_PREFIX = "grp";

  enum Kind {
    /** Inserts a row for each leg, under a key for each. */
    ORDER,
    /** Changes each leg's account, under a key for each. */
    DEPOSIT,
    /** Changes the accounts by a sum of zero and inserts a receipt, under one key. */
    TRANSFER,
    /** An order whose caller rolls back. */
    CANCELLED,
    /** Inserts a row and changes an account, in a service method whose result is replayed. */
    PAYMENT,
    /** Adds to each leg's account with a statement that knows nothing of versions. */
    BONUS,
    /** Takes from each leg's product, or is refused if one has too little. */
    PURCHASE,
    /** Inserts or overwrites the profile of each leg's name. */
    UPSERT,
    /** Inserts each leg's name, unless a unique index has it. */
    SIGNUP,
    /** Inserts the leg's name, unless a row has it. No unique index helps. */
    BOOKING
  }

  enum Style {
    /** The plugin opens the transaction. */
    AUTOCOMMIT,
    TRANSACTION,
    /** A transaction on the BATCH executor. */
    BATCH,
    /** A transaction whose caller commits even after the write has thrown. */
    CARELESS,
    /** A call that may share its commit with others. */
    GROUPED,
    /** A transaction that the plugin repeats after a conflict. */
    IN_TURN
  }

  /**
   * @param row an account, a product or a name, according to the kind
   */
  record Leg(int row, long amount) {}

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
        .map(leg -> " " + leg.row + " " + leg.amount)
        .collect(Collectors.joining("", id + " " + kind + " " + style, ""));
  }

  /** The key of one leg. Public, for the expression in {@link Payments}. */
  public String itemId(int leg) {
    return id + "-" + leg;
  }
}
