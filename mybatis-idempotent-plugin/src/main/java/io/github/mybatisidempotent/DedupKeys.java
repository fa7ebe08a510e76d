package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.plugin.KeyCommands;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.ibatis.session.SqlSession;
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
   * What the table holds about a key.
   *
   * @param firstSeen when it was claimed, by the database's clock
   * @param expiresAt when it is free again, or null for never
   * @param generatedKey the values of {@code keyProperty}, if a {@code REPLAY} method claimed it
   * @param matchedNoRow whether a {@code THROW} method claimed it and found no row to write
   */
  public record Entry(
      Instant firstSeen,
      @Nullable Instant expiresAt,
      List<@Nullable Object> generatedKey,
      boolean matchedNoRow) {}
}
