package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.InvalidGuardException;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;

/** The releases of H2 whose SQL differs. Spring Boot 2 and 3.0 to 3.1 manage the older two. */
enum H2Version {
  /** It has another catalog, and no DECFLOAT. */
  V1_4,
  /** 2.0 and 2.1, which have neither SKIP LOCKED nor NULLS DISTINCT. */
  V2_1,
  CURRENT;

  static H2Version of(DatabaseMetaData database) throws SQLException {
    int major = database.getDatabaseMajorVersion();
    if (major >= 2) {
      return major == 2 && database.getDatabaseMinorVersion() < 2 ? V2_1 : CURRENT;
    }
    String version = database.getDatabaseProductVersion();
    if (!version.startsWith("1.4.200")) {
      throw new InvalidGuardException(
          "mybatis-idempotent needs H2 1.4.200 or later, and this is " + version + ". Upgrade H2.");
    }
    return V1_4;
  }
}
