package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.Idempotent;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;

class MethodSecurityTest {
  @EnableMethodSecurity
  static class Current {}

  @SuppressWarnings("deprecation")
  @org.springframework.security.config.annotation.method.configuration.EnableGlobalMethodSecurity(
      prePostEnabled = true)
  static class Old {}

  static class Payouts {
    @Idempotent(scope = "payout", key = "#id")
    @PreAuthorize("hasAuthority('pay')")
    @PostAuthorize("returnObject == authentication.name")
    public String pay(String id) {
      return SecurityContextHolder.getContext().getAuthentication().getName();
    }
  }

  private static void signIn(String user, String authority) {
    SecurityContextHolder.getContext()
        .setAuthentication(new TestingAuthenticationToken(user, "", authority));
  }

  @ParameterizedTest
  @ValueSource(classes = {Current.class, Old.class})
  void aCallerWhoMayNotRunTheMethodGetsNoReplay(Class<?> security) {
    try (TestDatabase db = Apps.database(Vendor.H2);
        ConfigurableApplicationContext context =
            Apps.app(db, security, Payouts.class)
                .run("--mybatis-idempotent.initialize-schema=always")) {
      Payouts payouts = context.getBean(Payouts.class);
      signIn("ann", "pay");
      assertThat(List.of(payouts.pay("a"), payouts.pay("a"))).containsOnly("ann");

      signIn("ann", "read");
      assertThatThrownBy(() -> payouts.pay("a")).isInstanceOf(AccessDeniedException.class);
      signIn("bob", "pay");
      assertThatThrownBy(() -> payouts.pay("a")).isInstanceOf(AccessDeniedException.class);
    } finally {
      SecurityContextHolder.clearContext();
    }
  }
}
