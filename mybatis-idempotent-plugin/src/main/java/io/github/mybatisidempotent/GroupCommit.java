package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Lets calls of a mapper's write method that arrive together, outside a transaction, share one
 * transaction and few statements:
 *
 * <pre>
 * &#64;GroupCommit
 * &#64;ExpectRows
 * &#64;Update("UPDATE product SET stock = stock - #{n} WHERE id = #{id} AND stock &gt;= #{n}")
 * void take(long id, int n);
 * </pre>
 *
 * <p>Each caller gets what it would get if the calls ran one after the other, and none returns
 * before the commit. If the outcome of the commit is unknown, each gets an SQL error with the state
 * 08007. A call that meets no other goes at once.
 *
 * <p>A call runs as it would without this annotation if it is inside a transaction, or if sharing
 * one cannot be shown to give the same result. Generated ids come from {@code keyProperty}: a later
 * {@code LAST_INSERT_ID()} in the same session is refused.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface GroupCommit {}
