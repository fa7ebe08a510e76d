package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.InvalidGuardException;
import java.time.Duration;

/**
 * Issues the tokens that {@link RequiresToken} spends. {@code mybatis-idempotent-redis} provides
 * the bean, which is thread-safe.
 */
public interface OneTimeTokens {
  /**
   * Returns a new token of 40 URL-safe characters that anyone may spend.
   *
   * @param ttl how long it is good for, from 1 ms to 365 days
   * @throws InvalidGuardException if the scope is blank or the ttl is out of range
   * @throws RedisUnavailableException if Redis does not answer
   */
  String issue(String scope, Duration ttl);

  /**
   * Like {@link #issue(String, Duration)}, but only a call with the same owner may spend the token.
   *
   * @param owner such as a user id; compared as text, like a part of a {@link KeyLocked} key
   */
  String issue(String scope, Object owner, Duration ttl);
}
