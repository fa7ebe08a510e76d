package io.github.mybatisidempotent;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/** A known key came with a different fingerprint: this is another request, not a resend. */
public final class KeyReusedException extends IdempotencyException {
  private static final long serialVersionUID = 1L;

  @JsonProperty private final String scope;

  @SuppressWarnings("serial") // Every type that a key part can have is serializable.
  private final List<Object> key;

  /** Creates an exception for one key. */
  public KeyReusedException(String message, String scope, List<Object> key) {
    super(message, null);
    this.scope = scope;
    this.key = List.copyOf(key);
  }

  /** For your tests: this key came before with another fingerprint. */
  public static KeyReusedException of(String scope, Object... key) {
    return new KeyReusedException(
        "A key in scope '" + scope + "' came before with another payload.", scope, List.of(key));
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
