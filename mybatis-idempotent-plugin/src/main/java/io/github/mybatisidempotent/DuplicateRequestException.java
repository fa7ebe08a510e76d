package io.github.mybatisidempotent;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The request was already applied. This call wrote nothing, and its transaction is usable. */
public final class DuplicateRequestException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  private final Duplicate[] duplicates;

  /** Creates an exception for at least one duplicate. */
  public DuplicateRequestException(String message, List<Duplicate> duplicates) {
    super(message, null);
    if (duplicates.isEmpty()) {
      throw new IllegalArgumentException("duplicates is empty");
    }
    this.duplicates = duplicates.toArray(Duplicate[]::new);
  }

  /** For your tests: the request with this key came before, just now. */
  public static DuplicateRequestException of(String scope, Object... key) {
    return new DuplicateRequestException(
        "This request in scope '" + scope + "' came before.",
        List.of(new Duplicate(0, scope, List.of(key), Instant.now())));
  }

  /** Returns the scope of the first duplicate. */
  public String scope() {
    return duplicates[0].scope();
  }

  /** Returns the parts of the first duplicate's key. */
  public List<Object> key() {
    return duplicates[0].key();
  }

  /** Returns when the first duplicate's key was claimed, if the dedup table decided. */
  public Optional<Instant> firstSeen() {
    return Optional.ofNullable(duplicates[0].firstSeen());
  }

  /** Returns every duplicate element of a collection, in order. Never empty. */
  public List<Duplicate> duplicates() {
    return List.of(duplicates);
  }

  @JsonProperty
  private String getScope() {
    return scope();
  }

  @JsonProperty
  private List<Object> getKey() {
    return plain(key());
  }

  @JsonProperty
  private @Nullable String getFirstSeen() {
    return firstSeen().map(Instant::toString).orElse(null);
  }

  @JsonProperty
  private List<Map<String, Object>> getDuplicates() {
    return Stream.of(duplicates)
        .map(each -> Map.of("index", each.index(), "key", plain(each.key())))
        .toList();
  }

  /**
   * One duplicate call or element.
   *
   * @param index the element's position in its collection, or 0 for a single call
   * @param scope the scope of the key
   * @param key the parts of the key
   * @param firstSeen when the key was claimed, or null if the dedup table took no part
   */
  public record Duplicate(
      @JsonProperty int index,
      @JsonProperty String scope,
      @JsonProperty List<Object> key,
      @JsonProperty @Nullable Instant firstSeen)
      implements Serializable {}
}
