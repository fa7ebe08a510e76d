package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.InvalidGuardException;

/** The releases of H2 whose SQL differs. Spring Boot 2 and 3.0 to 3.1 manage the older two. */
enum H2Version {
  /** It has another catalog, and no DECFLOAT. */
  V1_4,
  /** 2.0 and 2.1, which have neither SKIP LOCKED nor NULLS DISTINCT. */
  V2_1,
  CURRENT;

  /** An unknown version is taken for the current one. */
  static H2Version of(ServerVersion version) {
    if (version.isAtLeast(2, 2, 0) || version.equals(ServerVersion.UNKNOWN)) {
      return CURRENT;
    }
    if (version.isAtLeast(2, 0, 0)) {
      return V2_1;
    }
    if (!version.isAtLeast(1, 4, 200)) {
      throw new InvalidGuardException(
          "mybatis-idempotent needs H2 1.4.200 or later, and this is " + version + ". Upgrade H2.");
    }
    return V1_4;
  }
}
