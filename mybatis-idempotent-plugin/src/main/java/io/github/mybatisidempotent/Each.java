package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a mapper's write for each element of a collection or an array, all or nothing. The SQL is
 * written for one element, and the other parameters are shared:
 *
 * <pre>
 * &#64;VersionGuarded
 * &#64;Update("UPDATE account SET point = #{point} WHERE id = #{id}")
 * int saveAll(&#64;Each List&lt;Account&gt; accounts);
 * </pre>
 *
 * <p>In the SQL and in the other annotations, this parameter's name means the element, and a name
 * that no parameter has is a property of the element. The method returns the sum of the row counts.
 *
 * <p>It works alone, and with {@link VersionGuarded}, {@link VersionBumped}, {@link ExpectRows} and
 * {@link DedupInsert}. A null collection or element is an {@link InvalidGuardException}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface Each {}
