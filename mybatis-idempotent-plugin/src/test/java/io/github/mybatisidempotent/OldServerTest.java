package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Connection;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.annotations.Select;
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

  @Test
  void firstStatementIsRefusedThoughItHasNoAnnotation() {
    pretendToBeOld(true);

    assertRefused(() -> call(Accounts.class, m -> m.find(1)), "mybatis-idempotent needs");
    assertRefused(
        () -> write(Accounts.class, m -> m.renameUnguarded(1, "z")), "mybatis-idempotent needs");
    assertThat(db.number("SELECT COUNT(*) FROM account WHERE name = 'z'")).isZero();
  }

  interface Unannotated {
    @Select("SELECT point FROM account WHERE id = 1")
    int point();
  }

  @Test
  void configurationWithNoAnnotationMayUseAnyServer() {
    pretendToBeOld(true);

    assertThat(write(Unannotated.class, Unannotated::point)).isEqualTo(100);
  }

  @Test
  void laterSessionsAskNothing() {
    AtomicInteger questions = new AtomicInteger();
    factory =
        Wrappers.factory(
            Wrappers.around(
                db.dataSource(),
                (target, call) -> {
                  if (call.method.getName().equals("getDatabaseProductVersion")) {
                    questions.incrementAndGet();
                  }
                  return call.on(target);
                }));

    for (int i = 0; i < 3; i++) {
      call(Accounts.class, m -> m.find(1));
    }

    assertThat(questions).hasValue(1);
  }
}
