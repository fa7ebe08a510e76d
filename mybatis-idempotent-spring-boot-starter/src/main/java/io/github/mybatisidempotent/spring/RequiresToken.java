package io.github.mybatisidempotent.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Spends a token from {@link OneTimeTokens} before the method runs, or throws {@link
 * InvalidTokenException}. Needs {@code mybatis-idempotent-redis}.
 *
 * <p>The token is good again if the transaction that the method ran in rolls back. It stays spent
 * if the commit fails, or if the method has no transaction or leaves it, as for a {@code
 * REQUIRES_NEW} call, because the work may have been applied.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface RequiresToken {
  /** The scope that the token was issued for. */
  String scope();

  /** A SpEL expression for the token, such as {@code "#form.token"}. */
  String token();

  /** A SpEL expression for the owner that the token was issued to. By default it has none. */
  String owner() default "";
}
