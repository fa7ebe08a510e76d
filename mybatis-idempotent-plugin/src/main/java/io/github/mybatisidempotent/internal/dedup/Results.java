package io.github.mybatisidempotent.internal.dedup;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.ResultCodec;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A codec, with the checks that make sure that a resend gets what the first caller got. */
public record Results<T>(ResultCodec<T> codec, String caller) {
  /** Null stays null. */
  public byte @Nullable [] encode(@Nullable T result) {
    if (result == null) {
      return null;
    }
    byte[] bytes;
    String difference = null;
    try {
      bytes = requireNonNull(codec.encode(result));
      if (bytes.length <= ResultCodec.MAX_BYTES && !codec.isExact()) {
        difference = Difference.between(result, codec.decode(bytes));
      }
    } catch (IOException | RuntimeException | StackOverflowError e) {
      throw refusal(
          "is a " + result.getClass().getTypeName() + " that its codec cannot write and read back",
          "See the cause. Return a record or a plain bean, or use another codec",
          e);
    }
    if (bytes.length > ResultCodec.MAX_BYTES) {
      throw refusal(
          "takes " + bytes.length + " bytes, and at most " + ResultCodec.MAX_BYTES + " are stored",
          "Return less, such as an id",
          null);
    }
    if (difference != null) {
      throw refusal(
          "would not come back equal: " + difference,
          "Declare the exact type, make a field transient if it may be lost, or use another codec",
          null);
    }
    return bytes;
  }

  /** The result of the request that claimed the key. */
  public @Nullable T decode(Key key, StoredKey row) {
    if (!row.hasResult()) {
      throw new DuplicateRequestException(
          caller
              + ": this key of scope '"
              + key.scope()
              + "' was claimed by a call that stored no result, so there is none to give back, and the work did not run."
              + " Answer as for the first request, or use a scope of its own.",
          List.of(
              new DuplicateRequestException.Duplicate(
                  0, key.scope(), key.parts(), row.firstSeen())));
    }
    byte[] bytes = row.result();
    try {
      return bytes == null ? null : codec.decode(bytes);
    } catch (IOException | RuntimeException e) {
      throw new InvalidGuardException(
          caller
              + ": The request was already applied, and its stored result cannot be read. The work did not run again."
              + " Keep the result's type and its codec able to read what scope '"
              + key.scope()
              + "' has stored.",
          e);
    }
  }

  private InvalidGuardException refusal(String what, String fix, @Nullable Throwable cause) {
    return new InvalidGuardException(
        caller + ": The result " + what + ". The work is undone. " + fix + ".", cause);
  }
}
