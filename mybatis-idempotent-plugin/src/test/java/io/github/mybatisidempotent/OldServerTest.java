package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Connection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The real server, behind a wrapper that gives it an older version. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class OldServerTest extends Contract {
  private void pretendToBeOld(boolean whenAskedToo) {
    String version =
        switch (setup.vendor()) {
          case MYSQL -> "5.6.51";
          case MARIADB -> "10.6.1-MariaDB";
          case POSTGRESQL -> "11.2";
          case H2 -> "1.4.199";
        };
    factory =
        Wrappers.factory(
            Wrappers.around(
                db.dataSource(),
                (target, call) -> {
                  String name = call.method.getName();
                  if (whenAskedToo
                      && name.equals("prepareStatement")
                      && call.arguments[0]
                          .toString()
                          .matches("SELECT VERSION..|SHOW server_version")) {
                    return ((Connection) target).prepareStatement("SELECT '" + version + "'");
                  }
                  return name.equals("getDatabaseProductVersion") ? version : call.on(target);
                }));
  }

  @Test
  void serverBelowTheMinimumIsRefused() {
    pretendToBeOld(true);

    assertRefused(
        () -> write(Orders.class, m -> m.create(new Order("a", 1))),
        setup.vendor() == Vendor.H2 ? "H2 1.4.200" : "MySQL 5.7, MariaDB 10.11 or PostgreSQL 12");
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void oldGreetingOfAProxyDoesNotCount() {
    assumeTrue(setup.vendor() != Vendor.H2);
    pretendToBeOld(false);

    assertThat(write(Orders.class, m -> m.create(new Order("a", 1)))).isOne();
  }
}
