package io.github.mybatisidempotent;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/**
 * An earlier request with this key was still running when the wait for it ended. The work did not
 * run for this call. Send the request again later, with the same key.
 */
public final class RequestInProgressException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  @JsonProperty private final String scope;

  @SuppressWarnings("serial") // Every type that a key part can have is serializable.
  private final List<Object> key;

  /** Creates an exception for one key. */
  public RequestInProgressException(String message, String scope, List<Object> key) {
    super(message, null);
    this.scope = scope;
    this.key = List.copyOf(key);
  }

  /** For your tests: the first request with this key is still running. */
  public static RequestInProgressException of(String scope, Object... key) {
    return new RequestInProgressException(
        "An earlier request with this key of scope '" + scope + "' is still running.",
        scope,
        List.of(key));
  }

  /** Returns the scope of the key. */
  public String scope() {
    return scope;
  }

  /** Returns the parts of the key. */
  public List<Object> key() {
    return key;
  }

  @JsonProperty
  private List<Object> getKey() {
    return plain(key);
  }
}
