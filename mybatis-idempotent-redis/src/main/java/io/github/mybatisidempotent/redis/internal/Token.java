package io.github.mybatisidempotent.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Pattern;

/**
 * The form of a token: its expiry in 6 bytes and 24 random bytes, in URL-safe Base64.
 *
 * <p>Redis alone decides whether a token is good. The expiry in it only tells EXPIRED from UNKNOWN
 * once Redis has dropped the entry.
 */
final class Token {
  private static final int TIME_BYTES = 6;
  private static final int RANDOM_BYTES = 24;
  private static final Pattern FORM = Pattern.compile("[A-Za-z0-9_-]{40}");

  private Token() {}

  static String create(SecureRandom random, long expiryMillis) {
    byte[] bytes = new byte[TIME_BYTES + RANDOM_BYTES];
    random.nextBytes(bytes);
    System.arraycopy(
        ByteBuffer.allocate(Long.BYTES).putLong(expiryMillis).array(),
        Long.BYTES - TIME_BYTES,
        bytes,
        0,
        TIME_BYTES);
    return Base64.getUrlEncoder().encodeToString(bytes);
  }

  static boolean isWellFormed(String token) {
    return FORM.matcher(token).matches();
  }

  static long expiryMillis(String token) {
    return new BigInteger(1, Base64.getUrlDecoder().decode(token), 0, TIME_BYTES).longValueExact();
  }

  /** Redis holds only this, so whoever can read its keys learns no token. */
  static String digest(String token, String owner) {
    try {
      byte[] text = (token + ":" + owner).getBytes(UTF_8);
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }
}
