package io.github.mybatisidempotent.redis.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.InvalidTokenException.Reason;
import io.github.mybatisidempotent.spring.OneTimeTokens;
import io.github.mybatisidempotent.spring.RedisUnavailableException;
import io.github.mybatisidempotent.spring.internal.expression.KeyText;
import io.github.mybatisidempotent.spring.internal.lock.TokenStore;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.redisson.client.codec.StringCodec;

/**
 * One Redis string for each token: {@code ready}, or {@code used:} and the id of the call that
 * spent it. This is a stored format, described in docs/reference/locks-and-tokens.md.
 */
final class RedisTokens implements OneTimeTokens, TokenStore {
  private static final Log LOG = LogFactory.getLog(RedisTokens.class);
  private static final String ISSUER = "OneTimeTokens.issue";
  private static final String READY = "ready";
  private static final Duration MAX_TTL = Duration.ofDays(365);

  /**
   * Swaps one value for another, and returns the value that it leaves. If the client sends it again
   * after a lost reply, the answer is the same.
   */
  private static final String SWAP =
      """
      local value = redis.call('get', KEYS[1])
      if value ~= ARGV[1] then return value end
      redis.call('set', KEYS[1], ARGV[2], 'keepttl')
      return ARGV[2]
      """;

  private final SecureRandom random = new SecureRandom();
  private final Redis redis;

  RedisTokens(Redis redis) {
    this.redis = redis;
  }

  @Override
  public String issue(String scope, Duration ttl) {
    return store(scope, "", ttl);
  }

  @Override
  public String issue(String scope, Object owner, Duration ttl) {
    return store(scope, KeyText.part(ISSUER + ": the owner", owner), ttl);
  }

  private String store(String scope, String owner, Duration ttl) {
    if (ttl.compareTo(Duration.ofMillis(1)) < 0 || ttl.compareTo(MAX_TTL) > 0) {
      throw new InvalidGuardException(
          ISSUER + ": the ttl is " + ttl + ". Give one from 1 ms to 365 days.");
    }
    String token = Token.create(random, System.currentTimeMillis() + ttl.toMillis());
    String name = name(ISSUER, scope, owner, token);
    redis.call(
        ISSUER,
        () ->
            redis
                .client(ISSUER)
                .<String>getBucket(name, StringCodec.INSTANCE)
                .setAsync(READY, ttl));
    return token;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // If the late swap fails, the token stays spent.
  public Runnable spend(String caller, String scope, String owner, @Nullable String token) {
    if (token == null || token.isBlank()) {
      throw refusal(caller, scope, Reason.MISSING);
    }
    if (!Token.isWellFormed(token)) {
      throw refusal(caller, scope, Reason.UNKNOWN);
    }
    String name = name(caller, scope, owner, token);
    String mark = "used:" + UUID.randomUUID();
    CompletableFuture<String> answer = swap(name, READY, mark);
    String value;
    try {
      value = redis.await(caller, answer);
    } catch (RedisUnavailableException e) {
      // The method will not run, and Redis may still carry the command out.
      answer.whenCompleteAsync((late, failure) -> swap(name, mark, READY));
      throw e;
    }
    if (value == null) {
      boolean expired = Token.expiryMillis(token) <= System.currentTimeMillis();
      throw refusal(caller, scope, expired ? Reason.EXPIRED : Reason.UNKNOWN);
    }
    if (!value.equals(mark)) {
      throw refusal(caller, scope, Reason.USED);
    }
    return () -> giveBack(caller, name, mark);
  }

  private void giveBack(String caller, String name, String mark) {
    try {
      redis.await(caller, swap(name, mark, READY));
    } catch (RedisUnavailableException e) {
      LOG.warn(caller + ": the work was undone, but its token may stay spent.", e.getCause());
    }
  }

  private CompletableFuture<String> swap(String name, String from, String to) {
    return redis.eval(SWAP, name, from, to);
  }

  private String name(String caller, String scope, String owner, String token) {
    return redis.prefix
        + ":token:"
        + KeyText.part(caller + ": the scope", scope)
        + ":"
        + Token.digest(token, owner);
  }

  private static InvalidTokenException refusal(String caller, String scope, Reason reason) {
    String seen =
        switch (reason) {
          case MISSING -> "is missing. Send the one that was issued with the form.";
          case USED -> "has been used. Look for the result of the first request.";
          case EXPIRED -> "has expired. Issue a new one.";
          case UNKNOWN -> "is unknown. Issue a new one, for the same scope and owner.";
        };
    return new InvalidTokenException(
        caller + " did not run: the token for scope '" + scope + "' " + seen, scope, reason);
  }
}
