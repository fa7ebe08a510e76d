package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.InvalidGuardException;
import org.apache.ibatis.session.Configuration;

/** The oldest MyBatis that the plugin runs on. */
public final class MyBatisVersion {
  private MyBatisVersion() {}

  /** Goes by a method that came with the minimum, because a shaded jar states no version. */
  public static void check() {
    try {
      Configuration.class.getMethod("isNullableOnForEach");
    } catch (NoSuchMethodException e) {
      throw new InvalidGuardException(
          "mybatis-idempotent needs MyBatis 3.5.9 or later, and the class path has an older one."
              + " Upgrade org.mybatis:mybatis, or the starter that brings it.",
          e);
    }
  }
}
