package io.github.mybatisidempotent.internal.dedup;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Resends;
import io.github.mybatisidempotent.internal.transaction.Seata;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One call's bid for some keys. Each key ends up won or taken, and locked either way until the
 * transaction ends. A row belongs to this bid if it carries its random id.
 */
public final class Claim {
  /** Keeps a statement under 4,000 parameters and 1 MB. */
  private static final int CHUNK = 500;

  /**
   * From this many keys on, one trip to read the clock is cheaper than an expression in each row.
   */
  private static final int READ_CLOCK_FROM = 50;

  private static final int MAX_INSERT_ATTEMPTS = 10;

  private static final List<String> TAKEN_OVER =
      List.of("claim_id", "first_seen", "fingerprint", "generated_key", "expires_at");

  private final DedupTable table;
  private final long id;
  private final List<Key> won = new ArrayList<>();
  private final Map<Key, StoredKey> taken = new HashMap<>();
  private boolean inDoubt;

  private Claim(DedupTable table, long id) {
    this.table = table;
    this.id = id;
  }

  /**
   * Bids in key order, so that two bids do not deadlock. A repeated key counts once. The keys are
   * given back if the attempt fails, and its transaction must be open.
   *
   * @throws KeyReusedException if a key came before, in the table or the list, with another payload
   */
  public static Claim of(List<Key> keys, DedupTable table, Atomic attempt) throws SQLException {
    Claim claim = unchecked(keys, table, attempt);
    claim.taken.keySet().forEach(claim::checkPayload);
    return claim;
  }

  /** As {@link #of}, but leaves it to each key's caller to {@link #checkPayload}. */
  public static Claim unchecked(List<Key> keys, DedupTable table, Atomic attempt)
      throws SQLException {
    Claim claim = new Claim(table, table.connection.shared.nextClaimId());
    attempt.onFailure(claim::giveBack);
    try {
      for (Map.Entry<DedupTable, List<Key>> part :
          table.split(distinct(keys, table.caller)).entrySet()) {
        if (keys.size() == 1 && !attempt.ownsTransaction()) {
          claim.bidForOne(part.getKey(), keys.get(0));
        } else {
          claim.bid(part.getKey(), part.getValue());
        }
      }
    } catch (SQLException e) {
      table.explainMissing(e);
      throw e;
    }
    return claim;
  }

  /** Throws {@link KeyReusedException} if a key that is taken came with another payload. */
  public void checkPayload(Key key) {
    key.checkPayload(requireNonNull(taken.get(key)).fingerprint(), table.caller);
  }

  /** Frees some of the keys that were won, and keeps the others. */
  public void release(Set<Key> keys) throws SQLException {
    table.delete(won.stream().filter(keys::contains).toList());
    won.removeAll(keys);
  }

  /**
   * Inserts a key unless it is there, and then neither writes nor waits for other readers. It can
   * deadlock behind a purge, and gives nothing back: it is for a transaction that can start again.
   *
   * @return null if the key was not won
   */
  static @Nullable Claim ifAbsent(Key key, DedupTable part, Around skip) throws SQLException {
    Claim claim = new Claim(part, part.connection.shared.nextClaimId());
    Jdbc insert =
        claim.insert(part.sql("INSERT" + skip.before()), part, List.of(key), null, Map.of());
    return insert.sql(skip.after()).update() == 1 ? claim : null;
  }

  /** What the rows that it has won carry. */
  public long id() {
    return id;
  }

  public List<Key> won() {
    return won;
  }

  /** Returns the earlier request's row, or null if the key was won. */
  public @Nullable StoredKey earlier(Key key) {
    return taken.get(key);
  }

  /** Returns false if the bid broke off at a point where it may hold other keys too. */
  private boolean giveBack() throws SQLException {
    if (!won.isEmpty()) {
      table.delete(won);
    }
    return !inDoubt;
  }

  /**
   * Keeps the values of {@code keyProperty} for every key that was won. An upsert finds many rows
   * by their keys in one statement, and unlike an UPDATE with a list it is never run as a scan.
   */
  public void storeGenerated(Map<Key, List<@Nullable Object>> values) throws SQLException {
    for (Map.Entry<DedupTable, List<Key>> entry : table.split(won).entrySet()) {
      DedupTable part = entry.getKey();
      List<Key> keys = entry.getValue();
      String clause =
          keys.size() == 1 || part.isSeenBySeata()
              ? null
              : part.dialect.overwriteClause(part.rows().format(), "generated_key");
      if (clause == null) {
        part.storeGenerated(keys, values);
        continue;
      }
      for (int from = 0; from < keys.size(); from += CHUNK) {
        insert(
                part.sql("INSERT"),
                part,
                keys.subList(from, Math.min(from + CHUNK, keys.size())),
                0L,
                values)
            .sql(clause)
            .update();
      }
    }
  }

  private static List<Key> distinct(List<Key> keys, String caller) {
    List<Key> sorted = new ArrayList<>(keys);
    Collections.sort(sorted);
    List<Key> distinct = new ArrayList<>(sorted.size());
    Key first = null;
    for (Key key : sorted) {
      if (first != null && first.equals(key)) {
        key.checkPayload(first.fingerprint(), caller);
      } else {
        distinct.add(key);
        first = key;
      }
    }
    return distinct;
  }

  /**
   * The caller is going to commit, which waits for the disk if a known key's row has been written.
   */
  private void bidForOne(DedupTable part, Key key) throws SQLException {
    Resends resends = part.connection.shared.resends;
    String quiet =
        resends.areLikely(key.scope())
                && part.connection.seata() == Seata.Role.NONE
                && part.isAsShipped()
            ? part.dialect.quietClaimClause(part.rows().format())
            : null;
    if (quiet == null || !bidQuietly(part, key, quiet)) {
      bid(part, List.of(key));
    }
    resends.note(key.scope(), won.isEmpty());
  }

  /**
   * Returns false if the row has to be written after all: it has expired, or this transaction's
   * snapshot lacks it.
   */
  private boolean bidQuietly(DedupTable part, Key key, String clause) throws SQLException {
    if (insert(part.sql("INSERT"), part, List.of(key, key), null, Map.of()).sql(clause).update()
        == 3) {
      won.add(key);
      return true;
    }
    inDoubt = true;
    StoredKey row = part.findLockedIfVisible(key);
    inDoubt = false;
    if (row != null) {
      settle(key, row);
    }
    return row != null;
  }

  private void bid(DedupTable part, List<Key> sorted) throws SQLException {
    String lock = claimClause(part, List.of());
    if (lock == null) {
      for (Key key : sorted) {
        insertOrLock(part, key);
      }
      return;
    }
    boolean seata = part.isSeenBySeata();
    Long now = sorted.size() < READ_CLOCK_FROM && !seata ? null : part.readClock();
    for (int from = 0; from < sorted.size(); from += CHUNK) {
      List<Key> keys = sorted.subList(from, Math.min(from + CHUNK, sorted.size()));
      if (seata) {
        bidUndoably(part, keys, requireNonNull(now), lock);
        continue;
      }
      // The takeover is a quarter of a claim's time on MySQL, and keys with no ttl seldom need it.
      if (keys.stream().allMatch(key -> key.ttlMicros() == 0)) {
        upsert(part, keys, now, lock);
        keys = keys.stream().filter(this::mayHaveExpired).toList();
        keys.forEach(taken::remove);
      }
      if (!keys.isEmpty()) {

        upsert(part, keys, now, requireNonNull(claimClause(part, takenOver(part, keys))));
      }
    }
  }

  /**
   * Seata takes a row that an upsert met for one that it made, or locks the gap around a new key.
   * So the upsert only takes the locks, unseen, and plain statements then make every change.
   */
  private void bidUndoably(DedupTable part, List<Key> keys, long now, String lock)
      throws SQLException {
    int wonBefore = won.size();
    upsert(part, keys, now, lock);
    // A row that this transaction has made and deleted still holds rivals off.
    inDoubt = true;
    List<Key> fresh = new ArrayList<>(won.subList(wonBefore, won.size()));
    won.subList(wonBefore, won.size()).clear();
    KeyRows rows = part.rows();
    part.sql("DELETE FROM " + part.name + rows.where())
        .batch(fresh.stream().map(rows::values).toList());
    inDoubt = false;
    for (Key key : keys) {
      StoredKey row = taken.get(key);
      if (row != null) {
        // Seata fails this while another global transaction may yet take the key back.
        rows.where(part.undoable("SELECT key_id FROM " + part.name), key)
            .sql(" FOR UPDATE")
            .exists();
        if (row.hasExpired(now)) {
          part.delete(List.of(key));
          taken.remove(key);
          fresh.add(key);
        }
      }
    }
    if (!fresh.isEmpty()) {
      inDoubt = true;
      insert(part.undoable("INSERT"), part, fresh, now, Map.of()).update();
      won.addAll(fresh);
      inDoubt = false;
    }
  }

  private static List<String> takenOver(DedupTable part, List<Key> keys) {
    List<String> columns = new ArrayList<>();
    if (keys.stream().anyMatch(key -> key.shard() != null)) {
      columns.add("shard_value");
    }
    if (part.hasResultColumns()) {
      columns.addAll(List.of(ResultColumns.VALUE, ResultColumns.EXPIRY));
    }
    columns.addAll(TAKEN_OVER);
    return columns;
  }

  private boolean mayHaveExpired(Key key) {
    StoredKey row = taken.get(key);
    return row != null && row.expiresAt() != null;
  }

  private static @Nullable String claimClause(DedupTable part, List<String> takenOver) {
    return part.dialect.claimClause(
        part.name.substring(part.name.indexOf('.') + 1), part.rows().format(), takenOver);
  }

  private void upsert(DedupTable part, List<Key> keys, @Nullable Long now, String clause)
      throws SQLException {
    int count = insert(part.sql("INSERT"), part, keys, now, Map.of()).sql(clause).update();
    String hint = part.dialect.uncountedClaimHint(part.rows().format());
    if (hint == null && count == keys.size()) {
      won.addAll(keys);
      return;
    }
    inDoubt = true;
    // Each taken key moves the count by one, so if that many are read, all the rest were won. On
    // MySQL a takeover moves it too, and then only a read of all keys can tell.
    Map<Key, StoredKey> rows =
        read(
            part,
            hint == null
                ? select(part, keys).sql(" AND claim_id <> ").value(id)
                : part.rows().where(part.select().sql(hint), keys).sql(" FOR UPDATE"));
    boolean complete = hint == null && rows.size() == Math.abs(count - keys.size());
    if (hint == null && !complete) {
      rows = read(part, select(part, keys));
    }
    for (Key key : keys) {
      StoredKey row = rows.get(key);
      if (row == null && complete) {
        won.add(key);
      } else {
        if (row == null) {
          throw new InvalidGuardException(
              table.caller
                  + ": A key that was just claimed is missing from "
                  + part.name
                  + ". Remove the trigger or the row policy that drops or hides it.");
        }
        settle(key, row);
      }
    }
    inDoubt = false;
  }

  /** For a database whose transactions survive a unique violation. */
  private void insertOrLock(DedupTable part, Key key) throws SQLException {
    for (int attempt = 0; attempt < MAX_INSERT_ATTEMPTS; attempt++) {
      long now = part.readClock();
      try {
        insert(part.sql("INSERT"), part, List.of(key), now, Map.of()).update();
        won.add(key);
        return;
      } catch (SQLException e) {
        if (part.dialect.classify(e) != Failure.DUPLICATE_KEY) {
          throw e;
        }
      }
      if (part.rows()
              .where(part.sql("DELETE FROM " + part.name), key)
              .sql(" AND expires_at <= ")
              .value(now)
              .update()
          == 0) {
        for (StoredKey row :
            part.rows().where(part.select(), key).sql(" FOR UPDATE").query(part::read)) {
          settle(key, row);
          return;
        }
      }
    }
    throw Failure.snapshotTooOld("The key was claimed after this transaction took its snapshot.");
  }

  private void settle(Key key, StoredKey row) {
    if (row.claimId() == id) {
      won.add(key);
    } else {
      taken.put(key, row);
    }
  }

  /** Leaves out the columns that no key needs: in bulk, each costs as much as the key itself. */
  private Jdbc insert(
      Jdbc verb,
      DedupTable part,
      List<Key> keys,
      @Nullable Long now,
      Map<Key, List<@Nullable Object>> generated) {
    boolean expiry = false;
    boolean fingerprint = false;
    boolean shard = false;
    for (Key key : keys) {
      expiry |= key.ttlMicros() != 0;
      fingerprint |= key.fingerprint() != null;
      shard |= key.shard() != null;
    }
    // Set now, so that storing the result changes no index. Such a bid is for one key.
    boolean resultExpiry = expiry && part.withResults;

    Jdbc insert =
        verb.sql(" INTO " + part.name + " (key_scope, key_value, claim_id, first_seen")
            .sql(expiry ? ", expires_at" : "")
            .sql(resultExpiry ? ", " + ResultColumns.EXPIRY : "")
            .sql(fingerprint ? ", fingerprint" : "")
            .sql(shard ? ", shard_value" : "")
            .sql(part.rows().byId() ? ", key_id" : "")
            .sql(generated.isEmpty() ? "" : ", generated_key");
    String before = ") VALUES (";
    for (Key key : keys) {
      insert.sql(before).value(key.scopeBytes()).sql(", ").value(key.bytes()).sql(", ").value(id);
      before = "), (";
      time(insert.sql(", "), now, 0);
      if (key.ttlMicros() != 0) {
        time(insert.sql(", "), now, key.ttlMicros());
      } else if (expiry) {
        insert.sql(", NULL");
      }
      if (resultExpiry) {
        time(insert.sql(", "), now, key.ttlMicros());
      }
      if (fingerprint) {
        insert.sql(", ").value(key.fingerprint());
      }
      if (shard) {
        insert.sql(", ").value(Objects.toString(key.shard(), null));
      }
      if (part.rows().byId()) {
        insert.sql(", ").value(KeyRows.id(key));
      }
      if (!generated.isEmpty()) {
        insert.sql(", ").value(GeneratedValues.encode(requireNonNull(generated.get(key))));
      }
    }
    return insert.sql(")");
  }

  private void time(Jdbc insert, @Nullable Long now, long plus) {
    if (now != null) {
      insert.value(now + plus);
    } else {
      insert.sql(requireNonNull(table.dialect.clock()));
      if (plus != 0) {
        insert.sql(" + ").value(plus);
      }
    }
  }

  /** A plain read is enough: the upsert has made these rows this transaction's latest. */
  private static Map<Key, StoredKey> read(DedupTable part, Jdbc select) throws SQLException {
    return select.query(part::read).stream()
        .collect(Collectors.toMap(row -> row.key(), row -> row));
  }

  private static Jdbc select(DedupTable part, List<Key> sorted) {
    return part.rows().where(part.select(), sorted);
  }
}
