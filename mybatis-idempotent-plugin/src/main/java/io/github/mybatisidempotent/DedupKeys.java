package io.github.mybatisidempotent;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.plugin.KeyCommands;
import io.github.mybatisidempotent.internal.plugin.Once;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.ibatis.session.SqlSession;
import org.jspecify.annotations.NonNull;
import org.jspecify.annotations.Nullable;

/**
 * The dedup table, for code. Every call runs on the session's connection, in its transaction. It is
 * as thread-safe as that session: one made from Spring's {@code SqlSessionTemplate} can be shared.
 */
public final class DedupKeys {
  private final KeyCommands commands;

  private DedupKeys(KeyCommands commands) {
    this.commands = commands;
  }

  /**
   * Returns the keys that this session sees.
   *
   * @throws InvalidGuardException if its configuration has no {@link IdempotentInterceptor}
   */
  public static DedupKeys of(SqlSession session) {
    return new DedupKeys(new KeyCommands(session));
  }

  /**
   * Runs work once for a key, and gives every later call the first one's result. The key, the
   * work's writes on this session and the result commit together. It joins the session's
   * transaction, or opens one. If the work throws anything, its writes are undone and the key is
   * free again, also in a transaction that goes on to commit.
   *
   * @return the work's result, or an equal one from the table; it may be null
   * @throws KeyReusedException if the key is known with another fingerprint
   * @throws RequestInProgressException if an earlier call is still running after {@link
   *     DedupKey#waitSeconds}
   * @throws DuplicateRequestException if the key was claimed by a call that stored no result
   * @throws InvalidGuardException if the result would not come back equal or is larger than {@link
   *     ResultCodec#MAX_BYTES}, or the table lacks the columns for results
   */
  @SuppressWarnings("NullAway") // The result is null only if the work's was.
  public <T extends @Nullable Object, E extends Exception> T once(
      DedupKey key, ResultCodec<@NonNull T> codec, Work<T, E> work) throws E {
    return call(key, requireNonNull(codec)).<E>run(work::run).value();
  }

  /**
   * The same, for work with no result. It needs no columns for results, and any earlier claim of
   * the key counts.
   *
   * @return true if the work ran, false if the request was already applied
   */
  public <E extends Exception> boolean once(DedupKey key, Task<E> work) throws E {
    return !this.<Boolean>call(key, null)
        .<E>run(
            () -> {
              work.run();
              return true;
            })
        .replayed();
  }

  private <T> Once<T> call(DedupKey key, @Nullable ResultCodec<T> codec) {
    return new Once<>(
        commands, new Once.Call<>("DedupKeys.once", key.encoded(), codec, key.newRace()), null);
  }

  /**
   * Claims a key for the rest of the transaction's work. If another transaction is claiming it,
   * this waits for that one to end.
   *
   * @return true if the key is new, false if the request was already applied
   * @throws KeyReusedException if the key is known with another fingerprint
   * @throws InvalidGuardException outside a transaction, where the key would commit before the work
   */
  public boolean claim(DedupKey key) {
    return !claimAll(List.of(key)).isEmpty();
  }

  /**
   * Claims many keys in few statements, as {@link #claim} does one. If it throws, it claims none.
   *
   * @return the new keys, each once, in the order given
   */
  public List<DedupKey> claimAll(Collection<DedupKey> keys) {
    Set<Key> won = commands.claim(keys.stream().map(DedupKey::encoded).toList());
    return keys.stream().filter(key -> won.contains(key.encoded())).distinct().toList();
  }

  /**
   * Looks up a key that has not expired. Like any read, it does not see a transaction that is still
   * running, so after a time-out "not found" means "send it again", not "it will never happen".
   */
  public Optional<Entry> find(DedupKey key) {
    return commands
        .find(key.encoded())
        .map(
            row ->
                new Entry(
                    row.firstSeen(), row.expiresAt(), row.generatedValues(), row.matchedNoRow()));
  }

  /**
   * Frees a key, so that it can be claimed again.
   *
   * @return false if it was not held
   */
  public boolean release(DedupKey key) {
    return commands.release(key.encoded());
  }

  /**
   * Deletes expired keys in small chunks, passing over any that another transaction has locked.
   * Under autocommit each chunk commits by itself.
   *
   * @return the number deleted
   */
  public long purge() {
    return commands.purge();
  }

  /**
   * Work with a result.
   *
   * @param <T> its result
   * @param <E> what it throws
   */
  @FunctionalInterface
  public interface Work<T extends @Nullable Object, E extends Exception> {
    /** Does the work. */
    T run() throws E;
  }

  /**
   * Work with no result.
   *
   * @param <E> what it throws
   */
  @FunctionalInterface
  public interface Task<E extends Exception> {
    /** Does the work. */
    void run() throws E;
  }

  /**
   * What the table holds about a key.
   *
   * @param firstSeen when it was claimed, by the database's clock
   * @param expiresAt when it is free again, or null for never
   * @param generatedKey the values of {@code keyProperty}, if a {@code REPLAY} method claimed it
   * @param matchedNoRow whether a {@code THROW} method claimed it and found no row to write
   */
  public record Entry(
      @JsonProperty Instant firstSeen,
      @JsonProperty @Nullable Instant expiresAt,
      @JsonProperty List<@Nullable Object> generatedKey,
      @JsonProperty boolean matchedNoRow) {}
}
